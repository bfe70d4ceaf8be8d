// The script of an exported report, which carries its record or comparison with it.
import type { Comparison } from '../record/compare';
import type { Investigation } from '../record/investigation';
import type { Intent } from '../view/intents';
import { comparisonHtml } from '../view/page/comparison';
import { recordHtml } from '../view/page/record';
import { partOf } from './dom';
import { enableInteraction } from './interaction';
import { textToCopy } from './messages';
import { reveal } from './reveal';
import { Screen } from './screen';

const shown = JSON.parse(partOf(document, '#record').textContent) as Investigation | Comparison;
const screen = new Screen(partOf(document, 'main'), 'report');

async function copy(text: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // A page served over plain HTTP has no clipboard.
    prompt('Copy this:', text);
  }
}

function send(record: Investigation, intent: Intent): void {
  if (intent.type === 'toggleTeaching') {
    screen.teaching = !screen.teaching;
    screen.redraw();
  } else if (intent.type === 'copyCommand' || intent.type === 'copyRemedy' || intent.type === 'copyAdvice') {
    void copy(textToCopy(record, intent) ?? '');
  }
}

if ('steps' in shown) {
  enableInteraction(screen, {
    send: (intent) => send(shown, intent),
    reveal: (place) => reveal(screen, shown, place),
  });
  screen.show((page) => recordHtml(page, { record: shown, live: false, playbooks: {} }));
} else {
  // A comparison has no buttons, and no links to its parts.
  enableInteraction(screen, { send: () => undefined, reveal: () => undefined });
  screen.show((page) => comparisonHtml(page, shown));
}
