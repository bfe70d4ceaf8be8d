// Traces each node to the words of the statement behind it. A plan keeps no positions, so this goes by
// names, and gives no span where more than one place fits.
import type { Plan, Span } from '../record/plan';
import { type ExplainNode, textIn } from './explain';
import { ancestorsOf, cteNameOf, inputsOf, isJoin } from './nodes';
import type { Outline, Source } from './outline';

const PASSES_ORDER_ON = new Set(['Gather Merge', 'Materialize', 'Result']);
/** A sort beneath one of these serves it, not an ORDER BY. */
const NEEDS_ORDER = new Set(['Merge Join', 'Aggregate', 'Group', 'Unique', 'WindowAgg', 'SetOp']);
const HELPS_PARENT = new Set(['Hash', 'Bitmap Index Scan', 'BitmapAnd', 'BitmapOr']);

function only<T>(items: readonly T[]): T | undefined {
  return items.length === 1 ? items[0] : undefined;
}

function scannedName({ fields }: ExplainNode): string | undefined {
  return textIn(fields, 'Relation Name') ?? textIn(fields, 'CTE Name') ?? textIn(fields, 'Function Name');
}

/** EXPLAIN makes a repeated alias unique with `_1`, `_2` and so on, in no order that the statement shows. */
function hasAlias(node: ExplainNode, { name, alias = name }: Source): boolean {
  const printed = textIn(node.fields, 'Alias');
  return printed === alias || printed?.replace(/_\d+$/, '') === alias;
}

/** Each scan's source, as an index into the outline's. */
function sourcesOfScans(nodes: readonly ExplainNode[], { sources, ctes }: Outline): Map<ExplainNode, number> {
  const scans = nodes.filter(scannedName);
  const fitting = (fits: (source: Source) => boolean): number[] =>
    sources.flatMap((source, index) => (fits(source) ? index : []));
  const byName = new Map(
    scans.map((scan) => {
      const schema = textIn(scan.fields, 'Schema');
      const isIt = (source: Source): boolean =>
        source.name === scannedName(scan) &&
        hasAlias(scan, source) &&
        (source.schema ?? schema) === (schema ?? source.schema);
      return [scan, fitting(isIt)];
    }),
  );
  const scanned = [...byName].flatMap(([scan, found]) => (scan.type === 'ModifyTable' ? [] : found));
  const unscanned = new Set(
    sources.filter(
      (source, index) => !scanned.includes(index) && !ctes.some(({ name }) => name === source.name),
    ),
  );

  const matches = new Map<ExplainNode, number>();
  for (const [scan, found] of byName) {
    // A partition has a name of its own, and its parent's alias.
    const index = only(
      found.length > 0 ? found : fitting((source) => unscanned.has(source) && hasAlias(scan, source)),
    );
    // A view may hold a second scan of the same table, under the same alias.
    const rivalled = unscanned.size > 0 && scanned.filter((other) => other === index).length > 1;
    if (index !== undefined && !rivalled) matches.set(scan, index);
  }
  return matches;
}

function joinSpan([outer = [], inner = []]: number[][], { joins }: Outline): Span | undefined {
  const within = (side: number[], part: number[]): boolean =>
    side.length > 0 && side.every((s) => part.includes(s));
  const touches = (side: number[], part: number[]): boolean => side.some((source) => part.includes(source));
  const brings = (side: number[], other: number[], part: number[], rest: number[]): boolean =>
    within(side, part) && touches(other, rest) && !touches(other, part);
  const fits = (part: number[], rest: number[]): boolean =>
    brings(outer, inner, part, rest) || brings(inner, outer, part, rest);
  return only(joins.filter(({ left, right }) => fits(right, left) || fits(left, right)))?.span;
}

function clauseKindOf(node: ExplainNode): Outline['clauses'][number]['kind'] | undefined {
  if (node.type === 'Limit') return 'limit';
  if (node.type === 'Aggregate' || node.type === 'Group')
    return 'Group Key' in node.fields ? 'group' : undefined;
  if (!node.type.endsWith('Sort')) return undefined;
  const user = ancestorsOf(node).find(({ type }) => !PASSES_ORDER_ON.has(type));
  if (!user || !NEEDS_ORDER.has(user.type)) return 'order';
  return clauseKindOf(user);
}

/** The innermost query that reads all that the node does, if only one such has the clause. */
function clauseSpan(node: ExplainNode, beneath: number[], { clauses }: Outline): Span | undefined {
  const kind = clauseKindOf(node);
  const fitting = clauses.filter(
    (clause) => clause.kind === kind && beneath.every((s) => clause.sources.includes(s)),
  );
  const fewest = Math.min(...fitting.map(({ sources }) => sources.length));
  return beneath.length > 0
    ? only(fitting.filter(({ sources }) => sources.length === fewest))?.span
    : undefined;
}

export function withSpans(plan: Plan, nodes: readonly ExplainNode[], outline: Outline): Plan {
  const scans = sourcesOfScans(nodes, outline);
  const beneath: number[][] = [];
  for (const node of nodes.toReversed()) {
    const own = scans.get(node);
    const inputs = inputsOf(node).flatMap((input) => beneath[input.index] ?? []);
    beneath[node.index] = [...new Set(own === undefined ? inputs : [own, ...inputs])];
  }
  const sourcesOf = (node: ExplainNode): number[] => beneath[node.index] ?? [];

  const spans = nodes.map((node) => {
    if (scans.has(node)) return outline.sources[scans.get(node) ?? -1]?.span;
    return isJoin(node)
      ? joinSpan(inputsOf(node).map(sourcesOf), outline)
      : clauseSpan(node, sourcesOf(node), outline);
  });
  // A clause is planned once. If two nodes of a kind claim it, one is a DISTINCT's or a view's.
  const isStage = ({ fields }: ExplainNode): boolean => fields['Partial Mode'] === 'Partial';
  const contested = (node: ExplainNode): boolean =>
    !scans.has(node) &&
    ancestorsOf(node).some(
      (above) => above.type === node.type && spans[above.index] === spans[node.index] && !isStage(node),
    );
  const doubtful = new Set(
    nodes
      .filter((node) => node.type !== 'Sort' || clauseKindOf(node) === 'order')
      .filter(contested)
      .map(({ index }) => spans[index]),
  );

  const sure: (Span | undefined)[] = [];
  for (const node of nodes) {
    const own = HELPS_PARENT.has(node.type) ? sure[node.parent?.index ?? -1] : spans[node.index];
    const cte = [node, ...ancestorsOf(node)].map(cteNameOf).find(Boolean);
    sure.push(own && !doubtful.has(own) ? own : only(outline.ctes.filter(({ name }) => name === cte))?.span);
  }
  return { ...plan, nodes: plan.nodes.map((node, index) => ({ ...node, span: sure[index] })) };
}
