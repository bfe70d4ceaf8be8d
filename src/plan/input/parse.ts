// From pasted text to EXPLAIN's tree, whatever its form.
import { Failure } from '../../errors';
import { type Explain, failAt, LIMITS } from '../explain';
import { completeRemoteWork } from './citus';
import { readParts } from './documents';
import { unframe } from './frames';
import { describeGaps, gapsInTree } from './gaps';
import { markupCells } from './grid';
import { jsonParts } from './json';
import { type Line, linesOf } from './lines';
import { type LogEntry, slowestEntry, withoutEnvelopes } from './logs';
import { phpParts, phpRows } from './php';
import { printedRows } from './prints';
import type { Reading } from './reading';
import { findRoot } from './root';
import { readText } from './text';
import { xmlParts } from './xml';
import { yamlParts } from './yaml';

/** The plan's detail that says when only a part of the input was used, or the plan is partial. */
export const INPUT_NOTE = 'Input';

const BARE_JSON = /^\[\n {1,4}\{\n {2,8}"Plan": \{\n/;

function refuse(lines: readonly Line[]): never {
  const broken = lines.find(({ text }) => /Node[ -]Type|"Plan" ?:|^\s{0,9}(?:<explain |- Plan:)/.test(text));
  if (broken) {
    failAt(
      broken.number,
      'this looks like a part of a JSON, YAML or XML plan, but no node can be read. Copy it again, whole.',
    );
  }
  const first = lines.find(({ text }) => text.trim() !== '' && text.trim() !== 'QUERY PLAN');
  if (!first)
    return failAt(
      lines[0]?.number ?? 1,
      'there is no plan here. Paste the output of `EXPLAIN (ANALYZE, BUFFERS)`.',
    );
  const start = first.text.trim();
  const next = /^(?:select|with|insert|update|delete|explain)\b/i.test(start)
    ? 'This looks like SQL: run it under `EXPLAIN (ANALYZE, BUFFERS)` and paste the output.'
    : 'Paste the output of `EXPLAIN (ANALYZE, BUFFERS)`, in any of its formats.';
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

function readDocument(lines: readonly Line[]): Reading | undefined {
  const bracketed =
    readParts(phpParts(lines), lines) ??
    readParts(jsonParts(lines), lines) ??
    readParts(xmlParts(lines), lines);
  const yaml = bracketed ? undefined : readParts(yamlParts(lines), lines);
  if (!yaml) return bracketed;
  return { ...yaml, closed: false, gaps: [...yaml.gaps, ...gapsInTree(yaml.explain.nodes, () => yaml.end)] };
}

/** Either kind of plan may quote the other in a literal, so the one that shows first is tried first. */
function read(lines: readonly Line[]): Reading {
  const mark = lines.find(({ text }) => /\(cost=|\(actual |Node[ -]Type/.test(text))?.text ?? '';
  const [first, second] = /Node[ -]Type/.test(mark) ? [readDocument, readText] : [readText, readDocument];
  return first(lines) ?? second(lines) ?? refuse(lines);
}

function unwrapped(pasted: Line[]): { lines: Line[]; entry?: LogEntry } {
  const logged = withoutEnvelopes(pasted);
  const entry = slowestEntry(logged);
  const rows = entry?.lines ?? markupCells(logged) ?? phpRows(logged) ?? printedRows(logged) ?? logged;
  return { lines: unframe(rows), entry };
}

export function parseExplain(text: string): Explain {
  if (text.length > LIMITS.characters) {
    const limit = LIMITS.characters.toLocaleString('en-US');
    throw new Failure('input', `The text is longer than ${limit} characters, which is the limit for a plan.`);
  }
  const pasted = linesOf(text);
  // A server's own JSON has no frame, and its literals must not be taken for one.
  const { lines, entry } = BARE_JSON.test(text) ? { lines: pasted } : unwrapped(pasted);
  const reading = read(lines);
  const { explain, more } = reading;
  const { fields } = explain;
  completeRemoteWork(explain.nodes);
  if (entry) {
    fields['Execution Time'] ??= entry.durationMs;
    fields['Query Text'] ??= queryTextIn(entry.lines);
  }
  const { incomplete, notes } = describeGaps(reading);
  if (entry && entry.count > 1) {
    notes.push(
      `The log holds ${entry.count} plans. This is the slowest, from line ${entry.lines[0]?.number}.`,
    );
  } else if (more !== undefined) {
    notes.push(`This is the first plan in the text. Another, from line ${more}, is not shown.`);
  }
  if (notes.length > 0) fields[INPUT_NOTE] = notes.join(' ');
  return incomplete === undefined ? explain : { ...explain, incomplete };
}
