// How many inputs each kind of node has, which shows a missing branch and can stand in for indentation.
import type { ExplainNode } from '../explain';

const RANGES: [type: RegExp, least: number, most: number][] = [
  [/Join$|^(?:Nested Loop|Recursive Union)$/, 2, 2],
  [/^Bitmap(?:And|Or)$/, 2, Infinity],
  [/^(?:Aggregate|Bitmap Heap Scan|Gather(?: Merge)?|Group|Hash|(?:Incremental )?Sort|Limit)$/, 1, 1],
  [
    /^(?:LockRows|Materialize|Memoize|ProjectSet|Subquery Scan|Unique|WindowAgg|Task|Distributed Subplan)$/,
    1,
    1,
  ],
  // Two from PostgreSQL 18, and one Append before.
  [/^SetOp$/, 1, 2],
  // Up to PostgreSQL 13, a write has an input for each partition.
  [/^(?:(?:Merge )?Append|ModifyTable)$/, 1, Infinity],
  [/^(?:Result|Foreign Scan)$/, 0, 1],
  [/^(?:Seq|Sample|Index(?: Only)?|Bitmap Index|Tid(?: Range)?|(?:Table )?Function) Scan$/, 0, 0],
  [/^(?:Values|CTE|WorkTable|Named Tuplestore) Scan$/, 0, 0],
];

/** An extension's node may have any number. */
export function arityOf({
  type,
  fields,
}: Pick<ExplainNode, 'type' | 'fields'>): [least: number, most: number] {
  const [, least = 0, most = Infinity] = RANGES.find(([pattern]) => pattern.test(type)) ?? [];
  // Pruning can remove every partition.
  return [fields['Subplans Removed'] ? 0 : least, most];
}
