// What PHP's print_r, var_dump and var_export make of a plan's rows, or of a decoded JSON plan:
//
//   [Node Type] => Sort      ["Node Type"]=>         'Node Type' => 'Sort',
//                            string(4) "Sort"
import { Builder, type Key, typed } from './builder';
import { breakAt, type Part } from './documents';
import type { Line } from './lines';

const NODE = /^\s*(?:\[Node Type\] =>|\["Node Type"\]=>|'Node Type' => ')/;
const MEMBER = /^(?:\["?([^\]"]{1,99})"?\]|'([^']{1,99})'|(\d{1,9})) ?=>(?: |$)/;
const OPENING =
  /^(?:Array|stdClass Object|array ?\(|\(object\) array\(|(?:array|object)\([\w#() ]{1,40} \{)$/;
const CLOSING = /^[)}],?$/;
/** print_r spells true as 1, and false as nothing. */
const FLAG = /^(?:Parallel Aware|Async Capable|Inner Unique|Single Copy|Disabled|Expressions|Deforming)$/;
const ROW = /^\s{0,99}(?:\[(?:QUERY PLAN|\d{1,9})\] => |string\(\d{1,9}\) ")/;

function scalarOf(key: Key, text: string): unknown {
  const dumped = /^string\(\d+\) "(.*)"$/s.exec(text)?.[1];
  const exported = /^'(.*)',$/s.exec(text)?.[1]?.replace(/\\(['\\])/g, '$1');
  if (dumped !== undefined || exported !== undefined) return dumped ?? exported;
  const word = text.replace(/^(?:int|float|bool)\((.*)\)$|^([-+.\dE]{1,40}|true|false),$/, '$1$2');
  return FLAG.test(key ?? '') || word === '' ? word === '1' || word === 'true' : typed(key, word);
}

export function* phpParts(lines: readonly Line[]): Generator<Part> {
  if (!lines.some(({ text }) => NODE.test(text))) return;
  let [at, line] = [1, 1];
  let builder = new Builder(() => at);
  let pending: { key: Key } | undefined;
  for (const { number, text: raw } of lines) {
    const text = raw.trim();
    if (text === '' || text === '(') continue;
    at = number;
    const member = MEMBER.exec(text);
    const [name, value] = [member?.slice(1).find(Boolean), text.slice(member?.[0].length ?? 0)];
    // Only a key that is quoted has its value on the next line.
    if (member) pending = { key: /^\d+$/.test(name ?? '') ? undefined : name };
    if (member && value === '' && !/^\[[A-Za-z]/.test(text)) continue;
    if (OPENING.test(value)) {
      if (builder.depth === 0) line = number;
      builder.open(pending?.key);
    } else if (builder.depth > 0 && pending) builder.add(pending.key, scalarOf(pending.key, value));
    else if (builder.depth > 0) {
      const isSound = CLOSING.test(text);
      builder.close();
      if (isSound && builder.depth > 0) continue;
      yield { value: builder.finish(), line, end: at, gap: isSound ? undefined : breakAt(at, 'array') };
      builder = new Builder(() => at);
    }
    pending = undefined;
  }
  if (builder.depth > 0) yield { value: builder.finish(), line, end: at, gap: breakAt(at, 'array') };
}

/** A text plan's rows, which print_r and var_dump do not escape. Undefined for any other text. */
export function phpRows(lines: readonly Line[]): Line[] | undefined {
  const isPlanRow = ({ text }: Line): boolean => ROW.test(text) && /\(cost=|\(actual | Scan on /.test(text);
  if (!lines.some(isPlanRow)) return undefined;
  const cells = lines.flatMap(({ number, text }, at) => {
    const lead = ROW.exec(text)?.[0];
    if (!lead || text.endsWith('=> Array') || text.endsWith(' Object')) return [];
    const isDump = lead.endsWith('"');
    const isNamed = (isDump ? lines[at - 1]?.text : lead)?.includes('QUERY PLAN');
    return { number, isNamed, text: text.slice(lead.length, isDump && text.endsWith('"') ? -1 : undefined) };
  });
  // PDO gives each column twice, by name and by number.
  const named = cells.filter(({ isNamed }) => isNamed);
  // One cell that holds the whole plan is read where it stands.
  if (cells.length <= 2 && named.length <= 1 && lines.some(({ text }) => /^ +-> /.test(text))) {
    return lines.map(({ number, text }) => ({ number, text: text.replace(ROW, '') }));
  }
  return named.length > 0 ? named : cells;
}
