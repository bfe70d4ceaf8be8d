// Bars and trees in Markdown, as the terminal draws them.
import { Terminal } from '../text/terminal';
import { fenced } from './syntax';

export function chart(draw: (terminal: Terminal) => string[]): string {
  return fenced(draw(new Terminal({ color: false, width: 110 })).join('\n'));
}
