// Functions of the user's own, whose work no plan shows.
import { type Advisor, ASK_THE_SERVER, COSTS_OF_WORK, type Suggestion, whyNotRun } from '../advisor';
import { callsIn } from '../conditions/printed';
import { functionsNamed } from '../conditions/volatility';
import { figureOf, type PlanContext } from '../context';
import type { ExplainNode } from '../explain';
import { inputsOf } from '../nodes';
import { scanInside } from '../waste/inner-scans';
import { code, count, ms, sentences } from '../wording';

/** A call that runs no query takes about a microsecond, and one quick lookup some ten. */
const SLOW_CALL_MS = 0.05;

function rowsHandledBy(node: ExplainNode, context: PlanContext): number {
  if (node.type === 'Function Scan') return context.loops(node);
  const removed =
    (figureOf(node, 'Rows Removed by Filter') + figureOf(node, 'Rows Removed by Join Filter')) *
    context.loops(node);
  return Math.max(
    1,
    context.rows(node) + removed,
    node.type === 'Aggregate' ? context.rows(inputsOf(node)[0] ?? node) : 0,
  );
}

function costlyCall(node: ExplainNode, context: PlanContext): Suggestion | undefined {
  const owners = functionsNamed(callsIn(node), context.catalogue).filter(({ userDefined }) => userDefined);
  const [calls, selfMs] = [rowsHandledBy(node, context), context.selfMs(node)];
  // Anything quicker is the node's own work.
  if (!owners[0] || selfMs < 0.0005 * calls) return undefined;
  const inside = scanInside(owners, context);
  const name = `${(owners.find(({ definition }) => definition) ?? owners[0]).name}()`;
  const perRow =
    'Write its query as a join, or write it in `LANGUAGE sql` as one expression, which PostgreSQL can put in its place.';
  return {
    node,
    ms: selfMs,
    unproven: !inside?.isWaste && (calls < 100 || selfMs / calls < SLOW_CALL_MS),
    headline:
      calls > 1 ? `${name} is called for each of ${count(calls)} rows` : `${name} takes ${ms(selfMs)}`,
    message: sentences(
      `${code(name)} was called ${calls > 1 ? `for each of ${count(calls)} rows` : 'once'}, which took up to ${ms(selfMs)}.`,
      inside?.words,
    ),
    remedies: [
      ...(inside ? [inside.remedy] : []),
      {
        text:
          calls > 1
            ? perRow
            : 'To see the plans of its queries, load `auto_explain` with `log_nested_statements` on.',
      },
    ],
  };
}

export const costlyFunction: Advisor = {
  id: 'costly-function',
  title: 'Costly function',
  ruledOut: 'No function of your own takes much of the time.',
  explains: COSTS_OF_WORK,
  blindSpot(context) {
    const isSuspect = (node: ExplainNode): boolean =>
      callsIn(node).length > 0 &&
      context.selfMs(node) >= Math.max(2, SLOW_CALL_MS * rowsHandledBy(node, context));
    return (
      whyNotRun(context) ?? (!context.catalogue && context.nodes.some(isSuspect) ? ASK_THE_SERVER : undefined)
    );
  },
  advise: (context) => context.nodes.flatMap((node) => costlyCall(node, context) ?? []),
};
