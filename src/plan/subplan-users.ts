// An InitPlan's or a CTE's work is counted inside the node that first needs its result, which is seldom
// the one that it is printed under. Some SubPlans too run outside the node above them.
import { type ExplainNode, textIn } from './explain';
import {
  ancestorsOf,
  cteNameOf,
  inputsOf,
  inRunningOrder,
  isDeferred,
  isGather,
  isSubplan,
  loopsOf,
  overLoops,
} from './nodes';

/** `$0` up to PostgreSQL 16, `InitPlan 1` since. */
const RESULT_NAME = /\$\d+|InitPlan \w+/g;
const SUBPLAN_NAME = /SubPlan \w+/g;

function namesUsedBy(node: ExplainNode): string[] {
  if (node.type === 'CTE Scan') {
    return [`CTE ${textIn(node.fields, 'CTE Name')}`, ...namesIn(node, RESULT_NAME)];
  }
  return namesIn(node, RESULT_NAME);
}

function namesIn({ fields }: ExplainNode, name: RegExp): string[] {
  return Object.keys(fields)
    .filter((key) => key !== 'Subplan Name')
    .flatMap((key) => textIn(fields, key)?.match(name) ?? []);
}

function namesGivenBy(node: ExplainNode): string[] {
  const cte = cteNameOf(node);
  return cte ? [`CTE ${cte}`] : (textIn(node.fields, 'Subplan Name')?.match(RESULT_NAME) ?? []);
}

function usersOfDeferred(order: readonly ExplainNode[]): Map<ExplainNode, ExplainNode[]> {
  const users = new Map<ExplainNode, ExplainNode[]>();
  const offered = new Map<ExplainNode | undefined, Map<string, ExplainNode>>();
  for (const deferred of order.filter(isDeferred)) {
    users.set(deferred, []);
    const names = offered.get(deferred.parent) ?? new Map<string, ExplainNode>();
    for (const name of namesGivenBy(deferred)) names.set(name, deferred);
    offered.set(deferred.parent, names);
  }
  if (users.size === 0) return users;

  for (const user of order.filter((node) => loopsOf(node) > 0)) {
    const names = new Set(namesUsedBy(user));
    if (names.size === 0) continue;
    // CTE names may repeat, and the nearest one wins.
    let countedIn = user;
    let below: ExplainNode | undefined;
    for (const scope of [user, ...ancestorsOf(user)]) {
      // The leader evaluates an InitPlan before it starts the workers that need it.
      if (isGather(scope) && below && !isDeferred(below)) countedIn = scope;
      const inScope = offered.get(scope);
      for (const name of inScope ? names : []) {
        const deferred = inScope?.get(name);
        if (!deferred || deferred === below) continue;
        users.get(deferred)?.push(countedIn);
        names.delete(name);
      }
      below = scope;
    }
  }
  return users;
}

/** A nested loop works out its inner side's index keys itself, as it starts each loop. */
function loopThatKeys(scan: ExplainNode, name: string): ExplainNode | undefined {
  const keys: string[] = textIn(scan.fields, 'Index Cond')?.match(SUBPLAN_NAME) ?? [];
  const join = scan.parent;
  return keys.includes(name) && join?.type === 'Nested Loop' && inputsOf(join)[1] === scan ? join : undefined;
}

/** Whether a SubPlan took longer than the node above it, whichever way both were rounded. */
function outlasts(subplan: ExplainNode, host: ExplainNode): boolean {
  const excessMs = overLoops(subplan, 'Actual Total Time') - overLoops(host, 'Actual Total Time');
  return excessMs > 0.0005 * (loopsOf(subplan) + loopsOf(host));
}

/** The partitions of a table share a SubPlan, which is printed once, under the first, with the time of all. */
function straySubplans(order: readonly ExplainNode[]): [ExplainNode, ExplainNode[]][] {
  const subplans = order.filter((node) => isSubplan(node) && !isDeferred(node));
  const users = new Map<string, ExplainNode[]>();
  for (const node of subplans.length > 0 ? order : []) {
    for (const name of new Set(namesIn(node, SUBPLAN_NAME))) {
      users
        .set(name, users.get(name) ?? [])
        .get(name)
        ?.push(node);
    }
  }
  return subplans.flatMap((subplan): [ExplainNode, ExplainNode[]][] => {
    const [host, name] = [subplan.parent, textIn(subplan.fields, 'Subplan Name') ?? ''];
    if (!host) return [];
    const loop = loopThatKeys(host, name);
    if (loop) return [[subplan, [loop]]];
    // The nodes above only pass its result on. Taking the name keeps one that repeats from costing more.
    const above = new Set(ancestorsOf(subplan));
    const others = (users.get(name) ?? []).filter((user) => !above.has(user));
    users.delete(name);
    if (others.length > 0) return [[subplan, [host, ...others]]];
    if (!outlasts(subplan, host)) return [];
    // Without VERBOSE, a use in a select list is not printed.
    const { type, children = [] } = host.parent ?? {};
    const isFirstPartition = type?.endsWith('Append') && children.find((child) => !isSubplan(child)) === host;
    return [[subplan, isFirstPartition ? children.filter((child) => !isSubplan(child)) : [host]]];
  });
}

/** For each subplan whose time is not simply inside its parent's: the nodes that use it, in the order they run. */
export function subplanUsersOf(root: ExplainNode): Map<ExplainNode, ExplainNode[]> {
  const order = inRunningOrder(root);
  return new Map([...usersOfDeferred(order), ...straySubplans(order)]);
}
