// The script of a lesson's page.
import type { LessonIntent } from '../view/lesson/intents';
import { lessonHtml, type LessonState } from '../view/lesson/lesson';
import { partOf } from './dom';
import { enableInteraction } from './interaction';
import type { FromLesson } from './lesson-messages';
import type { Intent } from './messages';
import { Screen } from './screen';
import { registerControls } from './toolkit';

declare function acquireVsCodeApi(): { postMessage(message: FromLesson): void };

const editor = acquireVsCodeApi();
const screen = new Screen(partOf(document, 'main'), 'panel');
let state: LessonState | undefined;
let pageIndex = 0;

function turnTo(index: number): void {
  pageIndex = index;
  screen.show((page) => lessonHtml(page, state as LessonState, pageIndex));
  scrollTo(0, 0);
  document.getElementById('focus')?.focus({ preventScroll: true });
}

function send(intent: Intent | LessonIntent): void {
  if (intent.type === 'turnTo') return turnTo(intent.page);
  editor.postMessage(intent);
  if (intent.type !== 'answer' || state?.answers.length !== intent.stage) return;
  state.answers.push(intent.choice);
  screen.redraw();
  // The button is always in view, so Enter goes on and the arrow keys still scroll.
  document.getElementById('onward')?.focus({ preventScroll: true });
}

registerControls();
enableInteraction(screen, { send, reveal: () => undefined });
addEventListener('keydown', ({ key, ctrlKey, metaKey, altKey }) => {
  if (!ctrlKey && !metaKey && !altKey) document.getElementById(`choice-${Number(key) - 1}`)?.click();
});
addEventListener('message', ({ data }: MessageEvent<LessonState>) => {
  state = data;
  screen.reset();
  turnTo(Math.min(data.answers.length, data.lesson.stages.length));
});
editor.postMessage({ type: 'ready' });
