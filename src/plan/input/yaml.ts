// EXPLAIN (FORMAT YAML):
//
//   - Plan:
//       Node Type: "Sort"
//       Sort Key:
//         - "total"
import { parseDocument } from 'yaml';
import { failAt, LIMITS, TOO_MANY_NODES } from '../explain';
import { breakAt, failAsDamaged, type Part } from './documents';
import { indentOf, type Line } from './lines';
import { endOfString } from './strings';

const OPENING = /^\s*"?(?:(?:- )?(Plan): *$|(?:- )?Query Text: "|- Node Type: ")/;
const NODE = /^\s*(?:- )?Node Type: "/;
/** Dashes and a key, any of which a line may lack. */
const LEAD = /^ *(?:-(?: |$)){0,3}(?:[A-Za-z][\w ./-]{0,80}:(?: +|$))?/;
/** A figure, a flag or nothing; or a grouping set's keys, once their text is taken out. */
const UNQUOTED = /^(?:-?\d+(?:\.\d+)?|true|false|\[[, ]*\]|)$/i;
/** The library recurses, and runs out of stack short of the depth that other formats may have. */
export const YAML_DEPTH = 250;
const TOO_DEEP = `the plan is more than ${YAML_DEPTH} levels deep, which is the limit for YAML. Use \`FORMAT JSON\`.`;

/** EXPLAIN quotes all text, so anything else on a line is not its own, or was cut. */
function stateOf(text: string): 'whole' | 'open' | 'foreign' {
  const value = text
    .replace(LEAD, '')
    .replace(/(?:^| )#[^"]{0,200}$/, '')
    .trimEnd();
  if (!value.startsWith('"'))
    return UNQUOTED.test(value.replace(/\\./g, '').replace(/"[^"]*"/g, '')) ? 'whole' : 'foreign';
  const end = endOfString(value, 1, '"');
  return end >= value.length ? 'open' : end === value.length - 1 ? 'whole' : 'foreign';
}

/** The lines of the mapping that starts at `start`, moved to the margin, and the index of the line after them. */
function blockAt(lines: readonly Line[], start: number): { block: Line[]; next: number; isCut: boolean } {
  const [first = { number: 1, text: '' }, second] = [lines[start], lines[start + 1]];
  // A selection often starts after the first line's indentation.
  const column = Math.max(0, indentOf(second?.text ?? '') - (OPENING.exec(first.text)?.[1] ? 2 : 0));
  const block = [{ ...first, text: first.text.replace(/^\s*"?(?:- )?/, '') }];
  let [next, nodes] = [start + 1, 0];
  for (let line = lines[next]; line; line = lines[++next]) {
    if (indentOf(line.text) < column || (column === 0 && line.text.startsWith('- '))) break;
    let text = line.text.slice(column);
    // A terminal's wrap goes on at the margin.
    if (stateOf(text) === 'open') {
      for (; /^\S/.test(lines[next + 1]?.text ?? '') && column > 0; next++)
        text += lines[next + 1]?.text ?? '';
    }
    // An execution time with no decimals has lost its last digits.
    if (stateOf(text) !== 'whole' || /^Execution Time: \d+$/.test(text)) {
      return { block, next, isCut: column > 0 || indentOf(text) > 0 };
    }
    if (NODE.test(text) && ++nodes > LIMITS.nodes) failAt(line.number, TOO_MANY_NODES);
    // Each level is indented by four, and a node's lists by a little more.
    if (indentOf(text) >= 4 * YAML_DEPTH + (NODE.test(text) ? 0 : 20)) failAt(line.number, TOO_DEEP);
    block.push({ number: line.number, text });
  }
  return { block, next, isCut: false };
}

export function* yamlParts(all: readonly Line[]): Generator<Part> {
  if (!all.some(({ text }) => NODE.test(text))) return;
  const lines = all.filter(({ text }) => text.trim() !== '');
  for (let at = 0; at < lines.length; at++) {
    if (!OPENING.test(lines[at]?.text ?? '')) continue;
    const { block, next, isCut } = blockAt(lines, at);
    at = next - 1;
    if (!block.some(({ text }) => NODE.test(text))) continue;
    // A 64-bit identifier does not survive as a number.
    const source = block.map(({ text }) => text.replace(/^(Query Identifier: )(-?\d+)/, '$1"$2"')).join('\n');
    const document = parseDocument(source, { uniqueKeys: false, prettyErrors: false });
    const [line, end] = [block[0]?.number ?? 1, block.at(-1)?.number ?? 1];
    const [error] = document.errors;
    if (error)
      failAsDamaged(block[source.slice(0, error.pos[0]).split('\n').length - 1]?.number ?? end, 'YAML');
    yield {
      value: document.toJS(),
      line,
      end,
      gap: isCut ? breakAt(lines[next]?.number ?? end, 'YAML') : undefined,
    };
  }
}
