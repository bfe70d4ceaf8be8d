// EXPLAIN (FORMAT JSON), with any text before and after it.
import { isObject } from '../../objects';
import {
  addNode,
  type Explain,
  type ExplainNode,
  failAt,
  type Fields,
  groupsIn,
  LIMITS,
  TOO_DEEP,
  TOO_MANY_NODES,
} from '../explain';
import { type Line, terminalWidthOf } from './lines';

const OPENING = /\{\s{0,999}"(?:Plan|Query Text|Node Type)"\s{0,9}:/g;
const SCALAR = /-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|true|false|null/y;
/** Each level of a plan is an object in a list. */
const MAX_NESTING = 2 * LIMITS.depth + 10;

interface Source {
  text: string;
  lineAt(offset: number): number;
}

/** JSON needs no line breaks, so leaving them all out also mends wrapped lines. */
function sourceOf(wrapped: readonly Line[]): Source {
  const broken = new Set(wrapped.filter((_, at) => /^[^\s[\]{}]/.test(wrapped[at + 1]?.text ?? '')));
  const byTerminal = terminalWidthOf([...broken].filter(({ text }) => /^ {2}/.test(text))) !== undefined;
  const lines = wrapped.map((line) =>
    !byTerminal && broken.has(line) && line.text.startsWith('  ') ? { ...line, text: `${line.text} ` } : line,
  );
  return {
    text: lines.map(({ text }) => text).join(''),
    lineAt(offset) {
      let end = 0;
      const line = lines.find(({ text }) => (end += text.length) > offset);
      return (line ?? lines.findLast(({ text }) => text.trim()))?.number ?? 1;
    },
  };
}

function endOfString(text: string, start: number): number {
  let at = start + 1;
  while (at < text.length && text[at] !== '"') at += text[at] === '\\' ? 2 : 1;
  return at + 1;
}

/** Where the object at `start` ends. JSON.parse would neither stop there nor always say where it failed. */
function endOfObject(source: Source, start: number): number {
  const { text } = source;
  let [at, nesting, nodes] = [start, 0, 0];
  while (at < text.length) {
    const character = text.charAt(at);
    if (character === '"') {
      if (text.startsWith('"Node Type"', at) && ++nodes > LIMITS.nodes)
        failAt(source.lineAt(at), TOO_MANY_NODES);
      at = endOfString(text, at);
    } else if (' \t,:'.includes(character)) at += 1;
    else if ('{['.includes(character)) {
      if (++nesting > MAX_NESTING) failAt(source.lineAt(at), TOO_DEEP);
      at += 1;
    } else if ('}]'.includes(character)) {
      at += 1;
      if (--nesting === 0) return at;
    } else {
      SCALAR.lastIndex = at;
      if (!SCALAR.test(text)) {
        if (text.slice(at).trim().length < 5) break;
        const found = JSON.stringify(text.slice(at, at + 20).trim());
        failAt(source.lineAt(at), `the JSON plan is damaged or cut short at ${found}. Copy it again, whole.`);
      }
      at = SCALAR.lastIndex;
    }
  }
  return failAt(
    source.lineAt(text.length),
    'the JSON plan is cut short here. Copy it again, to its last bracket.',
  );
}

function parseObject(source: Source, start: number, end: number): Fields {
  const json = source.text.slice(start, end).replaceAll('\t', ' ');
  try {
    // A 64-bit identifier does not survive as a number.
    return JSON.parse(json.replace(/("Query Identifier": ?)(-?\d+)/, '$1"$2"')) as Fields;
  } catch (error) {
    const position =
      /position (\d+)/.exec(String(error))?.[1] ?? Math.max(0, json.search(/[,:] {0,999}[,\]}]/));
    return failAt(
      source.lineAt(start + Number(position)),
      'the JSON plan is damaged here. Copy it again, whole.',
    );
  }
}

/** Undefined when the lines hold no JSON plan. `more` is the line of a further one. */
export function parseJsonPlan(lines: readonly Line[]): { explain: Explain; more?: number } | undefined {
  const source = sourceOf(lines);
  const openingFrom = (offset: number): number | undefined => {
    OPENING.lastIndex = offset;
    return OPENING.exec(source.text)?.index;
  };
  // A client that stores the plan as jsonb, or sorts its keys, puts another key first.
  const sorted = source.text.includes('"Node Type"')
    ? source.text.search(/\{\s{0,999}"(?!QUERY PLAN)[A-Z]/)
    : -1;
  const start = sorted >= 0 ? sorted : openingFrom(0);
  if (start === undefined) return undefined;

  const end = endOfObject(source, start);
  const line = source.lineAt(start);
  const object = parseObject(source, start, end);
  const { Plan: top, ...fields } = 'Node Type' in object ? { Plan: object } : object;
  const nodes: ExplainNode[] = [];
  const add = (node: unknown, parent?: ExplainNode): ExplainNode => {
    if (!isObject(node) || typeof node['Node Type'] !== 'string') {
      failAt(
        line,
        'the JSON that starts here is not a plan: it needs a "Plan" whose nodes each have a "Node Type".',
      );
    }
    const added = addNode(nodes, { type: node['Node Type'], fields: node, parent }, line);
    for (const child of groupsIn(node, 'Plans')) add(child, added);
    return added;
  };
  const root = add(top);
  const next = openingFrom(end);
  return {
    explain: { nodes: [root, ...nodes.slice(1)], fields },
    more: next === undefined ? undefined : source.lineAt(next),
  };
}
