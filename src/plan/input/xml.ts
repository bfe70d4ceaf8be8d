// EXPLAIN (FORMAT XML):
//
//   <Plan>
//     <Node-Type>Sort</Node-Type>
//     <Sort-Key><Item>total</Item></Sort-Key>
import sax from 'sax';
import { Builder, type Key, typed } from './builder';
import { breakAt, type Part } from './documents';
import { type Line, terminalWidthOf } from './lines';

const OPENING = /<(?:explain[ >]|Query>|Plan>)/;
const SORT_GROUPS = 'Incremental-Sort-Groups';
/** The parser cannot be told to stop, so it is fed in pieces. */
const PIECE = /.{1,2000}/gs;

/** A tag has a hyphen for each character that XML does not allow in it. */
function keyOf(tag: string, parent?: string): Key {
  if (tag === 'Item' || parent === `${tag}s`) return undefined;
  return tag.replace(/I-O(?=-)/, 'I/O').replace(/(?<!^One)-/g, ' ');
}

/** An Incremental Sort has pairs of groups that share a tag. `before` is the element that was last closed. */
function sortKeyOf(tag: string, before: string, inMemory: boolean): Key {
  if (tag === SORT_GROUPS) return before === tag ? 'Pre-sorted Groups' : 'Full-sort Groups';
  if (tag === 'Sort-Space') return before === tag || !inMemory ? 'Sort Space Disk' : 'Sort Space Memory';
  return undefined;
}

/** From the first of `pieces` to the end of its element. */
function readElement(pieces: Iterator<Line>, first: Line): Part {
  let [piece, text, closed, inMemory] = [first, '', '', false];
  const builder = new Builder(() => piece.number);
  const tags: string[] = [];
  const state: { is: 'open' | 'closed' | 'broken' } = { is: 'open' };
  const parser = sax.parser(true);
  parser.onerror = () => void (state.is === 'open' && (state.is = 'broken'));
  parser.ontext = (more) => void (text += more);
  parser.onopentag = ({ name }) => {
    if (state.is !== 'open') return;
    // An element is a group only once it has a child.
    if (builder.depth < tags.length) {
      const [tag = '', parent] = [tags.at(-1), tags.at(-2)];
      builder.open(sortKeyOf(tag, closed, inMemory) ?? keyOf(tag, parent));
      if (tag === SORT_GROUPS) inMemory = false;
    }
    tags.push(name);
    text = '';
  };
  parser.onclosetag = (name) => {
    if (state.is !== 'open') return;
    const isGroup = builder.depth === tags.length;
    closed = tags.pop() ?? '';
    inMemory ||= name === 'Item' && text.endsWith('sort') && !text.startsWith('external');
    const key = keyOf(name, tags.at(-1));
    if (isGroup) builder.close();
    else builder.add(key, text.trim() === '' ? [] : typed(key, text));
    if (tags.length === 0) state.is = 'closed';
  };
  for (parser.write(piece.text); state.is === 'open'; parser.write(piece.text)) {
    const next = pieces.next();
    if (next.done) break;
    piece = next.value;
  }
  const gap = state.is === 'closed' ? undefined : breakAt(piece.number, 'XML');
  return { value: builder.finish(), line: first.number, end: piece.number, gap };
}

function* piecesOf(lines: readonly Line[]): Generator<Line> {
  // A value may have line breaks of its own, so only those of a terminal are taken out.
  const broken = lines.filter(({ text }) => text.length >= 40 && !text.trimEnd().endsWith('>'));
  const width =
    broken.length > 1 || !broken[0]?.text.includes('<Query-Text>') ? terminalWidthOf(broken) : undefined;
  for (const { number, text } of lines) {
    if (text.trim() === '') continue;
    for (const [piece] of (text.length === width ? text : `${text.trimEnd()}\n`).matchAll(PIECE)) {
      yield { number, text: piece };
    }
  }
}

export function* xmlParts(lines: readonly Line[]): Generator<Part> {
  if (!lines.some(({ text }) => text.includes('<Node-Type>'))) return;
  const pieces = piecesOf(lines);
  for (let next = pieces.next(); !next.done; next = pieces.next()) {
    const { number, text } = next.value;
    const start = text.search(OPENING);
    if (start >= 0) yield readElement(pieces, { number, text: text.slice(start) });
  }
}
