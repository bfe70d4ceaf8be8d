// One question of a lesson and, once it is answered, what was really measured.
import type { Question, Step } from '../../record/investigation';
import type { Stage } from '../../record/lesson';
import { type Html, html } from '../html';
import { blocksHtml } from '../page/blocks';
import { evidenceHtml } from '../page/evidence';
import { icon } from '../page/icons';
import { idOf, type Page } from '../page/page';
import { planHtml } from '../page/plan';
import { type Explained, inlineHtml, proseHtml } from '../page/prose';
import { lessonButton } from './intents';

function choicesHtml({ choices }: Question, stage: number): Html {
  const items = choices.map(({ text }, choice) => {
    const label = html`<kbd>${choice + 1}</kbd><span>${inlineHtml(text)}</span>`;
    return html`<li>
      ${lessonButton(`choice-${choice}`, 'choice', label, { type: 'answer', stage, choice })}
    </li>`;
  });
  return html`<ol class="choices">
    ${items}
  </ol>`;
}

function explanationsHtml({ choices }: Question, answer: number, explained: Explained): Html {
  const items = choices.map(
    ({ text, right, because }, choice) =>
      html`<li class="choice ${right ? 'right' : 'wrong'} ${choice === answer && 'chosen'}">
        ${right ? icon('clear', 'Right') : icon(choice === answer ? 'error' : 'skipped', 'Wrong')}
        <div>
          <p>
            <b>${inlineHtml(text)}</b> ${choice === answer && html`<span class="muted">(your answer)</span>`}
          </p>
          ${proseHtml(because, explained)}
        </div>
      </li>`,
  );
  return html`<ol class="choices">
    ${items}
  </ol>`;
}

function sideHtml(page: Page, step: Step, title: string | undefined, explained: Explained): Html {
  return html`<div class="body">
    ${title && html`<h4>${title}</h4>`}
    ${step.reason && html`<div class="muted">${proseHtml(step.reason)}</div>`}
    ${step.status === 'done' && evidenceHtml(page, step)}
    ${blocksHtml(page, idOf('step', step.id), step.blocks, explained)}
    ${step.plan && planHtml(page, { plan: step.plan, step: step.id }, explained)}
  </div>`;
}

function resultHtml(page: Page, { step, twin }: Stage, explained: Explained): Html | undefined {
  return (
    step &&
    html`<h3>${inlineHtml(step.question)}</h3>
      <div class="sides">
        ${sideHtml(page, step, twin && 'This server', explained)}
        ${twin && sideHtml(page, twin, 'Its healthy twin', explained)}
      </div>`
  );
}

export function stageHtml(page: Page, stage: Stage, index: number, answer: number | undefined): Html {
  const { question, step, takeaway = step?.howToRead } = stage;
  const explained: Explained = new Set();
  return html`<section id="stage-${index}" class="body">
    <h2 id="focus" tabindex="-1">${inlineHtml(question.ask)}</h2>
    ${
      answer === undefined
        ? choicesHtml(question, index)
        : html`${explanationsHtml(question, answer, explained)} ${resultHtml(page, stage, explained)}
          ${takeaway && html`<div class="reading">${proseHtml(takeaway, explained)}</div>`}`
    }
  </section>`;
}
