// A pasted plan cannot time the clock, but a node that only hands rows on shows what two reads of it cost.
import { formatFigure } from '../../units';
import type { Advisor } from '../advisor';
import type { PlanContext } from '../context';
import type { ExplainNode } from '../explain';
import { count, named } from '../wording';

const SLOW_ROW_NS = 400;
const MANY_ROWS = 10_000;

function busyNodes(context: PlanContext): ExplainNode[] {
  return context.plan.basis === 'time' ? context.nodes.filter((node) => context.rows(node) >= MANY_ROWS) : [];
}

function nsPerRow(node: ExplainNode, context: PlanContext): number {
  return (context.selfMs(node) * 1e6 * context.processes(node)) / context.rows(node);
}

export const slowClock: Advisor = {
  id: 'slow-clock',
  title: 'Slow clock',
  ruledOut: 'The clock is quick, or is read too seldom to matter.',
  blindSpot: (context) =>
    busyNodes(context).some((node) => nsPerRow(node, context) < SLOW_ROW_NS) ||
    (context.plan.timer?.clockReads ?? Infinity) < 2 * MANY_ROWS
      ? undefined
      : 'This plan does not show what the clock costs. Run `explain-overhead` on the server.',
  advise(context) {
    const busy = context.catalogue ? [] : busyNodes(context);
    const rowNs = (node: ExplainNode): number => nsPerRow(node, context);
    const node = busy.find(({ type }) => type === 'Append' || type === 'Limit');
    if (!node || busy.some((each) => rowNs(each) < SLOW_ROW_NS)) return [];
    const reads = context.plan.timer?.clockReads ?? 0;
    return [
      {
        node,
        ms: Math.min(context.wholeMs, (reads * rowNs(node)) / 2e6),
        headline: 'The clock may be slow, which would inflate these times',
        message: `${named(node)} only hands rows on, yet took ${formatFigure(rowNs(node), 'ns')} for each of ${count(context.rows(node))} (healthy: under 100 ns). That suggests a slow clock, which EXPLAIN ANALYZE reads twice for each row of each node. A plan alone cannot prove it.`,
        remedies: [
          {
            text: 'To confirm it, run the statement under `EXPLAIN (ANALYZE, TIMING OFF)`: if that is far quicker, the clock is slow. The playbook `explain-overhead` then finds out why.',
          },
        ],
      },
    ];
  },
};
