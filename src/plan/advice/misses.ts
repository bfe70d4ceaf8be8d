// Row counts that the planner got badly wrong, and the time that rests on them.
import { sum } from '../../statistics';
import type { Suggestion } from '../advisor';
import { isStale, type Table } from '../catalogue';
import { figureOf, once, type PlanContext } from '../context';
import type { ExplainNode } from '../explain';
import { ancestorsOf, cteNameOf, inputsOf, isJoin, isSubplan, mayStopEarly, totalRows } from '../nodes';
import { readsBeneath } from '../table-reads';
import { wasteIn } from '../waste/diagnose';
import { pathAbove } from '../waste/paths';
import { hashJoinMs } from './repetition';

const WRONG_BY = 10;
/** Nodes that make an estimate of their own. The others pass on their input's. */
const ESTIMATES =
  /^(?!Bitmap Index|WorkTable|CTE).* Scan$|Join$|^(?:Nested Loop|Aggregate|Group|Unique|ProjectSet|Recursive Union)$/;

interface Miss {
  node: ExplainNode;
  factor: number;
  under: boolean;
  /** Time in the choices that rested on the estimate. */
  harmMs: number;
}

export function staleTableOf(node: ExplainNode, context: PlanContext): Table | undefined {
  const table = context.table(node);
  const [expected, got] = [figureOf(node, 'Plan Rows'), figureOf(node, 'Actual Rows')];
  // A new tenant or batch is a small part of its table, and the statistics have none of it.
  const isNewValue =
    got >= 100 &&
    got >= WRONG_BY * expected &&
    expected <= 10 &&
    (table?.changedSinceAnalyze ?? 0) >= got / 2;
  return table && (isStale(table) || isNewValue) ? table : undefined;
}

function feedsMergeJoin({ parent }: ExplainNode): boolean {
  if (!parent || parent.type === 'Hash') return false;
  return parent.type === 'Merge Join' || (parent.type !== 'Sort' && feedsMergeJoin(parent));
}

/** EXISTS stops at its first row, and a hash join with nothing to match stops after one. */
function mayBeCutOff(node: ExplainNode): boolean {
  const top = [node, ...pathAbove(node)].at(-1) ?? node;
  const isExists = isSubplan(top) && !cteNameOf(top) && figureOf(top, 'Actual Rows') <= 1;
  const isIdle = ancestorsOf(node).some(
    (above) =>
      above.type === 'Hash Join' &&
      inputsOf(above).some(
        (input) => input.type === 'Hash' && totalRows(input) === 0 && input !== node.parent,
      ),
  );
  return isExists || isIdle || mayStopEarly(node) || feedsMergeJoin(node);
}

/** Time in scans that passed over an index, and that this node's estimate had a say in. */
function passedOverMs(node: ExplainNode, context: PlanContext): number {
  const steered = wasteIn(context).filter(
    ({ read, need, passedOver }) =>
      passedOver.length > 0 &&
      (read.scans.includes(node) ||
        (need.join && readsBeneath(need.join.other, context).some((other) => other.node === node))),
  );
  return sum(steered.map(({ ms }) => ms));
}

/** Too few expected rows pick nested loops and index scans. Too many make a join read a whole table. */
function harmOf(node: ExplainNode, under: boolean, context: PlanContext): number {
  const path = [node, ...ancestorsOf(node)];
  const top = path.findIndex(isSubplan);
  const stillWrong = (step: ExplainNode): boolean => {
    const ratio = context.shown(step)?.estimateRatio ?? 1;
    return (under ? ratio : 1 / ratio) >= WRONG_BY;
  };
  const costs = path.slice(0, top < 0 ? undefined : top).map((from) => {
    const join = from.parent;
    if (!join || !isJoin(join) || !stillWrong(from)) return 0;
    const other = inputsOf(join).find((input) => input !== from) ?? from;
    if (join.type === 'Nested Loop') {
      const loopMs = under ? context.selfMs(join) + context.subtreeMs(other) : 0;
      // Fresh statistics mean that the lookups may be the best plan all the same.
      return staleTableOf(node, context) || loopMs > 2 * hashJoinMs(other, context) ? loopMs : 0;
    }
    if (under) return figureOf(from, 'Hash Batches') > 1 ? context.selfMs(join) + context.selfMs(from) : 0;
    // With no index to look its rows up by, the other table is read whole whatever the estimate.
    const isReadWhole = !context.catalogue && totalRows(other) > 100 * totalRows(from);
    return isReadWhole ? context.selfMs(join) + context.subtreeMs(other) : 0;
  });
  return Math.min(context.wholeMs, sum(costs) + passedOverMs(node, context));
}

/** Only where the error begins: the nodes above inherit it. */
export const missesIn = once((context): Miss[] =>
  context.nodes.flatMap((node) => {
    const ratio = context.shown(node)?.estimateRatio;
    if (ratio === undefined || !ESTIMATES.test(node.type)) return [];
    const under = ratio > 1;
    const factorOf = (other: ExplainNode): number =>
      (context.shown(other)?.estimateRatio ?? 1) ** (under ? 1 : -1);
    const inherited = node.type === 'Bitmap Heap Scan' ? [] : inputsOf(node).map(factorOf);
    if (factorOf(node) < WRONG_BY * inherited.reduce((product, factor) => product * Math.max(1, factor), 1))
      return [];
    if (under ? totalRows(node) < 100 : figureOf(node, 'Plan Rows') < 1000) return [];
    // A node that is cut off returns fewer rows than it has, and a merge join reads its inner rows again.
    if (!under && mayBeCutOff(node)) return [];
    if (under && node.parent?.type === 'Merge Join' && inputsOf(node.parent)[1] === node) return [];
    return { node, factor: factorOf(node), under, harmMs: harmOf(node, under, context) };
  }),
);

export function stakes(
  { node, harmMs }: Miss,
  context: PlanContext,
): Pick<Suggestion, 'node' | 'ms' | 'unproven'> {
  const unproven = harmMs < 0.1 * context.wholeMs;
  return { node, unproven, ms: unproven ? context.subtreeMs(node) : harmMs };
}
