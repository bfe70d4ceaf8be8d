// From pasted text to EXPLAIN's tree, whatever its form.
import { Failure } from '../../errors';
import { type Explain, failAt, LIMITS } from '../explain';
import { unframe } from './frames';
import { type Line, linesOf } from './lines';
import { withoutGrid } from './grid';
import { parseJsonPlan } from './json';
import { slowestEntry } from './logs';
import { parseTextPlan } from './text';
import { findRoot } from './unwrap';

/** The plan's detail that says when only a part of the input was used. */
export const INPUT_NOTE = 'Input';

function refuse(lines: readonly Line[]): never {
  const other = lines.find(({ text }) => /^\s{0,9}(?:<explain |- Plan:)/.test(text));
  if (other)
    failAt(
      other.number,
      'XML and YAML plans are not read. Use `EXPLAIN (ANALYZE, FORMAT JSON)`, or plain text.',
    );
  const first = lines.find(({ text }) => text.trim() !== '' && text.trim() !== 'QUERY PLAN');
  if (!first)
    return failAt(
      lines[0]?.number ?? 1,
      'there is no plan here. Paste the output of `EXPLAIN (ANALYZE, BUFFERS)`.',
    );
  const start = first.text.trim();
  const next = /^(?:select|with|insert|update|delete|explain)\b/i.test(start)
    ? 'This looks like SQL: run it under `EXPLAIN (ANALYZE, BUFFERS)` and paste the output.'
    : 'Paste the output of `EXPLAIN (ANALYZE, BUFFERS)`, as text or JSON.';
  return failAt(first.number, `no plan starts at ${JSON.stringify(start.slice(0, 40))} or after it. ${next}`);
}

/** In a log's text form, the statement stands above the plan. */
function queryTextIn(lines: readonly Line[]): string | undefined {
  const start = lines.findIndex(({ text }) => text.trimStart().startsWith('Query Text: '));
  const end = start < 0 ? -1 : findRoot(lines, start + 1);
  if (end < 0) return undefined;
  const text = lines.slice(start, end).map((line) => line.text);
  return text.join('\n').trim().slice('Query Text: '.length);
}

export function parseExplain(text: string): Explain {
  if (text.length > LIMITS.characters) {
    const limit = LIMITS.characters.toLocaleString('en-US');
    throw new Failure('input', `The text is longer than ${limit} characters, which is the limit for a plan.`);
  }
  const pasted = linesOf(text);
  const entry = slowestEntry(pasted);
  const lines = unframe(entry?.lines ?? withoutGrid(pasted));
  const { explain, more } = parseJsonPlan(lines) ?? parseTextPlan(lines) ?? refuse(lines);

  const { fields } = explain;
  if (entry) {
    fields['Execution Time'] ??= entry.durationMs;
    fields['Query Text'] ??= queryTextIn(entry.lines);
  }
  if (entry && entry.count > 1) {
    fields[INPUT_NOTE] =
      `The log holds ${entry.count} plans. This is the slowest, from line ${entry.lines[0]?.number}.`;
  } else if (more !== undefined) {
    fields[INPUT_NOTE] = `This is the first plan in the text. Another, from line ${more}, is not shown.`;
  }
  return explain;
}
