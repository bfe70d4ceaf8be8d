// A step's commands, one line each, with the raw output one click away.
import type { Evidence, Step } from '../../record/investigation';
import { formatFigure } from '../../units';
import { type Html, html } from '../html';
import { type CommandRuns, commandsOf } from '../outline';
import { oneLine, printable } from '../../printable';
import { counted, joined } from '../wording';
import { copyButton, disclosure, preformatted } from './controls';
import { idOf, type Page } from './page';

const COMMANDS_SHOWN = 3;
/** A line this long fits the summary in the narrowest panel. */
const SHORT_COMMAND = 30;
export const SUMMARY_LENGTH = 200;
const OUTPUT_SHOWN = 200_000;
const PROMPTS: Record<Evidence['kind'], string> = { command: '$', sql: 'SQL', input: 'Input' };

function describeRun({ durationMs, exitCode, kind }: Evidence): string {
  return joined([
    kind !== 'input' && formatFigure(durationMs, 'ms'),
    !!exitCode && `exit status ${exitCode}`,
  ]);
}

function outputHtml({ output, errorOutput, truncated }: Evidence): Html {
  const streams = [output, errorOutput ?? ''];
  const [shown, errors] = streams.map(
    (text) => text.trim() && preformatted(printable(text.slice(0, OUTPUT_SHOWN)), 'output'),
  );
  const note = joined(
    [
      !shown && !errors && 'It printed nothing.',
      streams.some((text) => text.length > OUTPUT_SHOWN) &&
        'Only the start is shown here. The record holds the rest.',
      truncated && 'The output was too long, and only part of it was kept.',
    ],
    ' ',
  );
  return html`${shown}${
    errors &&
    html`<p class="muted">Standard error</p>
      ${errors}`
  }${note && html`<p class="muted">${note}</p>`}`;
}

function runsHtml(page: Page, id: string, { first, runs }: CommandRuns): Html {
  const outputs = runs.map((run, index) =>
    runs.length === 1
      ? outputHtml(run)
      : disclosure(page, {
          id: `${id}.run-${index}`,
          summary: joined([`Run ${index + 1}`, describeRun(run)]),
          body: () => outputHtml(run),
          openAtFirst: index === 0,
        }),
  );
  return html`${first.command.length > SHORT_COMMAND && preformatted(first.command, 'code')}${outputs}`;
}

function commandHtml(page: Page, step: Step, command: CommandRuns): Html {
  const { first, index, runs } = command;
  const id = `${idOf('step', step.id)}.command-${index}`;
  const summary = html`<span class="prompt muted">${PROMPTS[first.kind]}</span>
    <code>${oneLine(first.command).slice(0, SUMMARY_LENGTH)}</code>
    <span class="muted">${runs.length > 1 ? counted(runs.length, 'output') : 'output'}</span>`;
  return html`<div class="command">
    ${disclosure(page, { id, kind: 'runs', summary, body: () => runsHtml(page, id, command) })}
    ${first.kind !== 'input' && copyButton({ type: 'copyCommand', step: step.id, evidence: index }, 'Copy the command')}
  </div>`;
}

export function evidenceHtml(page: Page, step: Step): Html {
  const commands = commandsOf(step);
  if (commands.length === 0)
    return html`${step.status !== 'done' && step.runs && preformatted(step.runs, 'code')}`;
  const shown = commands.length > COMMANDS_SHOWN + 1 ? COMMANDS_SHOWN : commands.length;
  const rows = (some: CommandRuns[]): Html =>
    html`${some.map((command) => commandHtml(page, step, command))}`;
  const more =
    commands.length > shown &&
    disclosure(page, {
      id: `${idOf('step', step.id)}.more`,
      kind: 'more',
      summary: counted(commands.length - shown, 'more command'),
      body: () => rows(commands.slice(shown)),
    });
  return html`<div class="commands">${rows(commands.slice(0, shown))}${more}</div>`;
}
