// Tells a whole plan from a part of one, and says what is missing.
import { codeSpan } from '../../record/prose';
import { sum } from '../../statistics';
import { type ExplainNode, failAt, type Fields, groupsIn, MISSING, numberIn } from '../explain';
import { labelOf } from '../label';
import { hasTime, inputsOf } from '../nodes';
import { arityOf } from './arity';
import { isRemoteWork } from './citus';
import type { Line } from './lines';
import type { Gap, Reading } from './reading';

const LINES_QUOTED = 5;
const QUOTE_LENGTH = 120;
/** A remark such as `<-- slow` hides nothing. A figure, a field or a mark of omission may. */
const MAY_MATTER = /[\d:=(…]|->|\.\.\.|snip|omit|truncat|skip|more/i;

/** The node that stands in for a fragment's lost top. What the rest does not account for is its time. */
export function missingTop(
  summary: Fields,
  timed: boolean,
): Pick<ExplainNode, 'type' | 'heading' | 'fields'> {
  const wholeMs = timed ? numberIn(summary, 'Execution Time') : undefined;
  const triggersMs = sum(groupsIn(summary, 'Triggers').map((trigger) => numberIn(trigger, 'Time') ?? 0));
  return {
    type: MISSING,
    heading: 'Nodes missing from the paste',
    fields: wholeMs === undefined ? {} : { 'Actual Total Time': wholeMs - triggersMs, 'Actual Loops': 1 },
  };
}

/** For formats with no closing bracket, where a plan that is cut at the end of a line can look whole. */
export function gapsInTree(nodes: readonly ExplainNode[], lineOf: (node: ExplainNode) => number): Gap[] {
  const printed = nodes.filter((node) => node.type !== MISSING && !isRemoteWork(node));
  const figures = ['Total Cost', 'Actual Loops'].filter((key) => printed.some(({ fields }) => key in fields));
  const bare = printed.find(({ fields }) => figures.some((key) => !(key in fields)));
  // A node's cost includes its input's, so one that costs nothing is not missing any.
  const starved = printed.findLast(
    (node) => inputsOf(node).length < arityOf(node)[0] && node.fields['Total Cost'] !== 0,
  );
  return [
    bare ? { line: lineOf(bare), problem: "a node's figures are cut short or changed." } : [],
    starved
      ? {
          line: lineOf(starved),
          problem: `${codeSpan(labelOf(starved))} lacks an input, and is shown with that input's share.`,
        }
      : [],
  ].flat();
}

function quoted(unread: readonly Line[]): string {
  const quotes = unread.slice(0, LINES_QUOTED).map(({ number, text }) => {
    const words = text.length > QUOTE_LENGTH ? `${text.slice(0, QUOTE_LENGTH)}…` : text;
    // It may be a piece of someone's data, and redaction takes out whatever stands in double quotes.
    return `line ${number}, "${words.replace(/["`]/g, '”')}"`;
  });
  const rest = unread.length - quotes.length;
  return `Not understood: ${quotes.join('; ')}${rest > 0 ? `; and ${rest} more` : ''}.`;
}

/** `incomplete` is for the plan, and `notes` are for the reader. Refuses a part with nothing in it to show. */
export function describeGaps(reading: Reading): { incomplete?: string; notes: string[] } {
  const { explain, unread, end, closed } = reading;
  const { nodes, fields } = explain;
  const gaps = [...reading.gaps];
  const has = (key: string): boolean => nodes.some((node) => key in node.fields);
  if (gaps[0] && nodes.length === 1 && !has('Total Cost') && !has('Actual Loops')) {
    failAt(gaps[0].line, `${gaps[0].problem} Copy the plan again, whole.`);
  }
  if (gaps.length === 0 && has('Actual Total Time') && !nodes.every(hasTime)) {
    gaps.push({ line: end, problem: 'the plan ends without having given each node a time.' });
  }
  const doubtful = unread.find(({ text }) => MAY_MATTER.test(text));
  if (doubtful) gaps.push({ line: doubtful.number, problem: 'there is text that was not understood.' });
  if (
    gaps.length === 0 &&
    !closed &&
    has('Actual Loops') &&
    numberIn(fields, 'Execution Time') === undefined
  ) {
    gaps.push({ line: end, problem: 'the plan ends with no `Execution Time`, so it may be cut short.' });
  }
  gaps.sort((a, b) => a.line - b.line);
  const incomplete = gaps.map(({ line, problem }) => `At line ${line}, ${problem}`).join(' ') || undefined;
  const notes = [incomplete && `Partial plan. ${incomplete}`, unread.length > 0 && quoted(unread)];
  return { incomplete, notes: notes.filter((note) => typeof note === 'string') };
}
