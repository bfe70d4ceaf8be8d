// An InitPlan's or a CTE's work is counted inside the node that first needs its result, which is seldom
// the one that it is printed under.
import { type ExplainNode, textIn } from './explain';
import { ancestorsOf, cteNameOf, inRunningOrder, isDeferred, isGather, loopsOf } from './nodes';

/** `$0` up to PostgreSQL 16, `InitPlan 1` since. */
const RESULT_NAME = /\$\d+|InitPlan \w+/g;

function namesUsedBy(node: ExplainNode): string[] {
  if (node.type === 'CTE Scan') {
    return [`CTE ${textIn(node.fields, 'CTE Name')}`, ...resultNamesIn(node)];
  }
  return resultNamesIn(node);
}

function resultNamesIn({ fields }: ExplainNode): string[] {
  return Object.keys(fields)
    .filter((key) => key !== 'Subplan Name')
    .flatMap((key) => textIn(fields, key)?.match(RESULT_NAME) ?? []);
}

function namesGivenBy(node: ExplainNode): string[] {
  const cte = cteNameOf(node);
  return cte ? [`CTE ${cte}`] : (textIn(node.fields, 'Subplan Name')?.match(RESULT_NAME) ?? []);
}

/** For each InitPlan and CTE, the nodes that use its result, in the order they run. */
export function runnersOf(root: ExplainNode): Map<ExplainNode, ExplainNode[]> {
  const order = inRunningOrder(root);
  const runners = new Map<ExplainNode, ExplainNode[]>();
  const offered = new Map<ExplainNode | undefined, Map<string, ExplainNode>>();
  for (const deferred of order.filter(isDeferred)) {
    runners.set(deferred, []);
    const names = offered.get(deferred.parent) ?? new Map<string, ExplainNode>();
    for (const name of namesGivenBy(deferred)) names.set(name, deferred);
    offered.set(deferred.parent, names);
  }
  if (runners.size === 0) return runners;

  for (const user of order.filter((node) => loopsOf(node) > 0)) {
    const names = new Set(namesUsedBy(user));
    if (names.size === 0) continue;
    // CTE names may repeat, and the nearest one wins.
    let runner = user;
    let below: ExplainNode | undefined;
    for (const scope of [user, ...ancestorsOf(user)]) {
      // The leader evaluates an InitPlan before it starts the workers that need it.
      if (isGather(scope) && below && !isDeferred(below)) runner = scope;
      const inScope = offered.get(scope);
      for (const name of inScope ? names : []) {
        const deferred = inScope?.get(name);
        if (!deferred || deferred === below) continue;
        runners.get(deferred)?.push(runner);
        names.delete(name);
      }
      below = scope;
    }
  }
  return runners;
}
