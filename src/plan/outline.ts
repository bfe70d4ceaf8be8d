// The parts of a statement that a plan's nodes can be traced to, and where their words are.
import type { CommonTableExpr, JoinExpr, RangeFunction, RangeVar, SelectStmt } from 'libpg-query';
import type { Span } from '../record/plan';
import type { StatementSubject } from '../record/subject';
import { type Token, tokensOf, wordSet } from '../sql/tokens';
import { treeOf, walk } from '../sql/tree';

/** A table, view, CTE or function in a FROM list. Elsewhere it is known by its index in `sources`. */
export interface Source {
  name: string;
  schema?: string;
  alias?: string;
  span: Span;
}

export interface Outline {
  sources: Source[];
  joins: { left: number[]; right: number[]; span: Span }[];
  clauses: { kind: 'order' | 'group' | 'limit'; sources: number[]; span: Span }[];
  ctes: { name: string; span: Span }[];
}

const JOIN_WORDS = wordSet('natural inner cross left right full outer');
const CLAUSE_ENDS = wordSet(
  'having window order limit offset fetch for union intersect except returning on with',
);
const LIMIT_WORDS = wordSet('limit offset fetch');

function collect<Node>(root: object, isWanted: (key: string, node: object) => boolean): Node[] {
  const found: Node[] = [];
  walk({ root }, (key, node) => isWanted(key, node) && found.push(node as Node));
  return found;
}

/** A lock's `OF orders` and an `INTO` target name a table without reading it. */
function sourceNodesIn(root: object): (RangeVar | RangeFunction)[] {
  const unread = collect<object>(
    root,
    (key) => key === 'lockedRels' || key === 'intoClause' || key === 'into',
  );
  const isTable = (_: string, node: object): boolean => 'relname' in node;
  const skipped = new Set(unread.flatMap((node) => collect<object>(node, isTable)));
  return collect(root, (key, node) => key === 'RangeFunction' || (isTable(key, node) && !skipped.has(node)));
}

class Words {
  private readonly tokens: Token[];

  constructor(
    sql: string,
    private readonly offsetOf: (location: number) => number,
  ) {
    this.tokens = tokensOf(sql);
  }

  /** The index of the first token that the parser placed in `node`, or -1. */
  firstIn(node: object): number {
    const locations = collect<{ location: number }>(node, (_, inner) => 'location' in inner)
      .map(({ location }) => location)
      .filter((location) => location >= 0);
    if (locations.length === 0) return -1;
    const offset = this.offsetOf(locations.reduce((a, b) => Math.min(a, b)));
    return this.tokens.findIndex(({ end }) => end > offset);
  }

  private word(at: number): string {
    return this.tokens[at]?.value ?? '';
  }

  private span(first: number, last: number): Span | undefined {
    const [start, end] = [this.tokens[first]?.start, this.tokens[last]?.end];
    return start === undefined || end === undefined ? undefined : { start, end };
  }

  /** `schema.name`, from its first token. */
  name(first: number): Span | undefined {
    let last = first;
    while (this.word(last + 1) === '.') last += 2;
    return this.span(first, last);
  }

  /** `LEFT JOIN`, before the token where its right side starts. */
  join(right: number): Span | undefined {
    const last = this.tokens.findLastIndex(({ value }, at) => at < right && value === 'join');
    let first = last;
    while (JOIN_WORDS.has(this.word(first - 1))) first -= 1;
    return this.span(first, last);
  }

  /** From the keyword before `item` to the end of its clause. */
  clause(item: number, keywords: ReadonlySet<string>): Span | undefined {
    const first = this.tokens.findLastIndex(({ value }, at) => at < item && keywords.has(value));
    let [last, depth] = [first, 0];
    for (let word = this.word(last + 1); first >= 0 && word; word = this.word(++last + 1)) {
      depth += word === '(' ? 1 : word === ')' ? -1 : 0;
      const ends = CLAUSE_ENDS.has(word) && !keywords.has(word) && this.word(last) !== '.';
      if (depth < 0 || (depth === 0 && ends)) break;
    }
    return this.span(first, last);
  }
}

function sourceOf(node: RangeVar | RangeFunction, words: Words): Source | undefined {
  const span = words.name(words.firstIn(node));
  const [call] = collect<{ funcname: { String: { sval: string } }[] }>(node, (key) => key === 'FuncCall');
  const name = 'relname' in node ? node.relname : call?.funcname.at(-1)?.String.sval;
  const schema = 'schemaname' in node ? node.schemaname : undefined;
  return span && name ? { name, schema, alias: node.alias?.aliasname, span } : undefined;
}

/** Undefined where the statement does not parse. */
export async function outlineOf(subject: StatementSubject): Promise<Outline | undefined> {
  const tree = await treeOf(subject);
  if (!tree) return undefined;
  const words = new Words(subject.sql, (location) => tree.offsetOf(location));
  const ctes = collect<CommonTableExpr>(tree.root, (key) => key === 'CommonTableExpr');
  const sources: Source[] = [];
  const indexes = new Map<object, number>();
  for (const node of sourceNodesIn(tree.root)) {
    const source = sourceOf(node, words);
    if (source) indexes.set(node, sources.push(source) - 1);
  }

  /** With those inside the CTEs that it names, since the planner may inline them. */
  const sourcesIn = (part: object = {}): number[] => {
    const found = new Set(sourceNodesIn(part));
    for (const node of found) {
      const cte = 'relname' in node && ctes.find(({ ctename }) => ctename === node.relname);
      for (const inner of cte ? sourceNodesIn(cte) : []) found.add(inner);
    }
    return [...found].flatMap((node) => indexes.get(node) ?? []);
  };

  const joins = collect<JoinExpr>(tree.root, (key) => key === 'JoinExpr').flatMap(({ larg, rarg = {} }) => {
    const span = words.join(words.firstIn(rarg));
    return span ? { left: sourcesIn(larg), right: sourcesIn(rarg), span } : [];
  });
  const clauses = collect<SelectStmt>(tree.root, (_, node) => 'limitOption' in node).flatMap((select) => {
    const limit = select.limitCount ?? select.limitOffset;
    const parts = [
      ['order', select.sortClause, wordSet('order')],
      ['group', select.groupClause, wordSet('group')],
      ['limit', limit && [select.limitCount, select.limitOffset], LIMIT_WORDS],
    ] as const;
    return parts.flatMap(([kind, items, keywords]) => {
      const span = items && words.clause(words.firstIn(items), keywords);
      return span ? { kind, sources: sourcesIn({ ...select, withClause: undefined }), span } : [];
    });
  });
  return {
    sources,
    joins,
    clauses,
    ctes: ctes.flatMap((cte) => {
      const span = words.name(words.firstIn({ location: cte.location }));
      return span ? { name: cte.ctename ?? '', span } : [];
    }),
  };
}
