// The script of an exported report, which carries its record with it.
import type { Investigation } from '../record/investigation';
import type { Intent } from '../view/intents';
import { recordHtml } from '../view/page/record';
import { partOf } from './dom';
import { enableInteraction } from './interaction';
import { textToCopy } from './messages';
import { reveal } from './reveal';
import { Screen } from './screen';

const record = JSON.parse(partOf(document, '#record').textContent) as Investigation;
const screen = new Screen(partOf(document, 'main'), 'report');

async function copy(text: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // A page served over plain HTTP has no clipboard.
    prompt('Copy this:', text);
  }
}

function send(intent: Intent): void {
  if (intent.type === 'toggleTeaching') {
    screen.teaching = !screen.teaching;
    screen.redraw();
  } else if (intent.type === 'copyCommand' || intent.type === 'copyRemedy' || intent.type === 'copyAdvice') {
    void copy(textToCopy(record, intent) ?? '');
  }
}

enableInteraction(screen, { send, reveal: (place) => reveal(screen, record, place) });
screen.show((page) => recordHtml(page, { record, live: false, playbooks: {} }));
