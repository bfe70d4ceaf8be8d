// A lesson as pages: one for each question, then the verdict.
import { type Answers, countRight, type Lesson } from '../../record/lesson';
import { type Html, html } from '../html';
import { outlineOf } from '../outline';
import { notice, preformatted } from '../page/controls';
import { verdictHtml } from '../page/findings';
import type { Page } from '../page/page';
import { inlineHtml, proseHtml } from '../page/prose';
import { RECORDING } from '../wording';
import { lessonButton } from './intents';
import { stageHtml } from './stage';

export interface LessonState {
  lesson: Lesson;
  answers: Answers;
}

function headerHtml({ title, symptom, record }: Lesson, isFirstPage: boolean): Html {
  const { subject } = record;
  return html`<header id="header">
    <h1>${inlineHtml(title)}</h1>
    ${notice('recording', html`<p>${RECORDING}</p>`)} ${isFirstPage && html`<div>${proseHtml(symptom)}</div>`}
    ${isFirstPage && subject.kind === 'statement' && preformatted(subject.sql, 'code')}
  </header>`;
}

function endingHtml(page: Page, { lesson, answers }: LessonState): Html {
  const { record, moral, stages } = lesson;
  const hasTwin = stages.some(({ twin }) => twin);
  return html`<section id="ending" class="body">
    <h2 id="focus" tabindex="-1">
      Case solved: ${countRight(lesson, answers)} of ${stages.length} answers right
    </h2>
    ${moral && html`<div>${proseHtml(moral)}</div>`}
    <p class="muted">On a server of your own, pgplumb runs these steps for you, and ends like this:</p>
    ${verdictHtml({ page, record, playbooks: {} }, outlineOf(record))}
    <div class="leads">
      ${lessonButton('open-recording', 'link', 'Open the whole investigation', { type: 'openRecording' })}
      ${hasTwin && lessonButton('compare', 'link', 'Compare it with the healthy twin', { type: 'compareWithTwin' })}
      ${lessonButton('restart', 'link', 'Start over', { type: 'restart' })}
    </div>
    ${record.recording && html`<div class="muted">${proseHtml(record.recording.note)}</div>`}
  </section>`;
}

function navigationHtml({ lesson: { stages }, answers }: LessonState, index: number): Html {
  const isEnding = index === stages.length;
  const choice = stages[index]?.question.choices[answers[index] ?? -1];
  const status = isEnding
    ? 'Case solved'
    : `Question ${index + 1} of ${stages.length}${choice ? (choice.right ? ': right' : ': not quite') : ''}`;
  const onward = index + 1 === stages.length ? 'See the verdict' : 'Continue';
  return html`<nav id="navigation" aria-label="Lesson">
    <div class="segments" aria-hidden="true">
      ${stages.map((_, at) => html`<span class="${at > index ? 'pending' : at === index && !choice && 'running'}"></span>`)}
    </div>
    <p role="status">${status}</p>
    ${index > 0 && lessonButton('back', 'action', 'Back', { type: 'turnTo', page: index - 1 })}
    ${choice && lessonButton('onward', 'action primary', onward, { type: 'turnTo', page: index + 1 })}
    ${isEnding && lessonButton('onward', 'action primary', 'Another case', { type: 'chooseCase' })}
  </nav>`;
}

/** `index` is a stage's, or one past the last for the verdict. */
export function lessonHtml(page: Page, state: LessonState, index: number): Html {
  const stage = state.lesson.stages[index];
  return html`${headerHtml(state.lesson, index === 0)}
  ${stage ? stageHtml(page, stage, index, state.answers[index]) : endingHtml(page, state)}
  ${navigationHtml(state, index)}`;
}
