// EXPLAIN's text format.
import { addNode, type ExplainNode } from '../explain';
import { Entries, type Entry } from './entries';
import { gapsInTree, missingTop } from './gaps';
import { ARROW, SUBPLAN, SUMMARY } from './labels';
import { indentOf, type Line } from './lines';
import { nestingOf } from './nesting';
import { CUT_SHORT, type Gap, NO_TOP, type Reading } from './reading';
import { TOP } from './rebuild';
import { isUnclosed, planLinesOf } from './unwrap';

/** How much deeper a node's own lines are than its arrow. */
const STEP = 6;
const CONDITION = /^\s*[\w -]{0,20}(?:Cond|Filter): /;
const GUESSED = 'the indentation is lost, so the tree is a guess from its costs and times.';

/** A selection that starts after a node's arrow shows by the lines under it, which are deeper than later ones. */
function lostIndentOf([first, second, ...later]: readonly Line[]): number | undefined {
  const indent = indentOf(second?.text ?? '') - STEP;
  const isShallower = ({ text }: Line): boolean =>
    indentOf(text) <= indent && (ARROW.test(text.trim()) || SUMMARY.test(text.trim()));
  return indent >= indentOf(first?.text ?? '') + 2 && later.some(isShallower) ? indent : undefined;
}

function cutIn(lines: readonly Line[], unread: readonly Line[]): Gap[] {
  const last = lines.at(-1);
  const cut = lines.find(({ text }) => CONDITION.test(text) && isUnclosed(text));
  if (cut && cut !== last) return [{ line: cut.number, problem: 'a condition is cut short.' }];
  if (!last) return [];
  const text = last.text.trim();
  // What is left of a last line is the start of a label, and a remark is seldom one.
  const isStub =
    unread.at(-1)?.text === text &&
    /^(?:-|[A-Z][\w/-]*(?: [A-Za-z]+){0,4}$)/.test(text) &&
    /^ {2}/.test(last.text);
  const isCut = (isUnclosed(text) && unread.at(-1)?.text !== text) || SUBPLAN.test(text) || isStub;
  return isCut ? [{ line: last.number, problem: CUT_SHORT }] : [];
}

/** Undefined when the lines hold no text plan. */
export function readText(all: readonly Line[]): Reading | undefined {
  const { lines = [], closed = false, more } = planLinesOf(all) ?? {};
  const { nodes: entries, summary, unread } = new Entries(lines);
  const [first] = entries;
  if (!first) return undefined;
  const lostIndent = lostIndentOf(lines);
  first.indent = lostIndent ?? first.indent;
  const hasRoot = lostIndent === undefined && !first.subplan && !ARROW.test(lines[0]?.text.trim() ?? '');
  const { places, guessedAt } = nestingOf(entries, hasRoot);

  const nodes: ExplainNode[] = [];
  const lacksTop = !hasRoot || places.some(({ parent }, at) => at > 0 && parent === TOP);
  const isTimed = entries.some(({ fields }) => 'Actual Total Time' in fields);
  const top = lacksTop ? addNode(nodes, missingTop(summary, isTimed), first.line) : undefined;
  const offset = nodes.length;
  entries.forEach(({ type, heading, fields, line }: Entry, at) => {
    const { parent = TOP, subplan } = places[at] ?? {};
    if (subplan) fields['Subplan Name'] = subplan;
    if (subplan) fields['Parent Relationship'] = subplan.startsWith('SubPlan') ? 'SubPlan' : 'InitPlan';
    addNode(nodes, { type, heading, fields, parent: parent === TOP ? top : nodes[parent + offset] }, line);
  });

  const gaps = [
    ...(lacksTop ? [{ line: first.line, problem: NO_TOP }] : []),
    ...(guessedAt === undefined ? [] : [{ line: guessedAt, problem: GUESSED }]),
    ...gapsInTree(nodes, ({ index }) => entries[index - offset]?.line ?? first.line),
    ...cutIn(lines, unread),
  ];
  const explain = { nodes: nodes as [ExplainNode, ...ExplainNode[]], fields: summary };
  return { explain, gaps, unread, end: lines.at(-1)?.number ?? first.line, closed, more };
}
