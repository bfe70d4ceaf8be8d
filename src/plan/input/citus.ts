// Citus prints its workers' plans inside its own, under headings that have no figures:
//
//   ->  Custom Scan (Citus Adaptive)  (cost=0.00..0.00 rows=100000 width=8)
//         ->  Task
//               ->  Seq Scan on parcels_102011 parcels  (cost=0.00..41210.00 rows=200 width=0)
import { isObject } from '../../objects';
import { type ExplainNode, type Fields, groupIn, groupsIn, numberIn, textIn } from '../explain';
import { labelOf } from '../label';

export const REMOTE_WORK = /^(?:Task$|MapMergeJob$|Distributed Subplan)/;
/** Shards are numbered from 102008. */
const SHARD = /^(.+)_\d{6,}$/s;

export function isRemoteWork({ type }: Pick<ExplainNode, 'type'>): boolean {
  return REMOTE_WORK.test(type);
}

function asNode(type: string, group: Fields, planKey: string): Fields {
  const { [planKey]: remote, ...own } = group;
  const { Plan: plan, ...summary } = { ...own, ...[remote].flat(2).find(isObject) };
  return { ...summary, 'Node Type': type, Plans: [plan] };
}

/** Takes the remote plans out of a JSON node, in the shape that the text format gives them. */
export function takeRemotePlans(node: Fields): Fields[] {
  if (!('Distributed Query' in node)) return [];
  const query = groupIn(node, 'Distributed Query');
  const { Tasks: tasks, ...job } = groupIn(query, 'Job');
  delete node['Distributed Query'];
  Object.assign(node, job);
  return [
    ...groupsIn(query, 'Subplans').map((subplan) => asNode('Distributed Subplan', subplan, 'PlannedStmt')),
    ...groupsIn({ tasks }, 'tasks').map((task) => asNode('Task', task, 'Remote Plan')),
  ];
}

/** Gives each heading the figures of the plan under it, and each shard its table's name. */
export function completeRemoteWork(nodes: readonly ExplainNode[]): void {
  const inTask = new Set<ExplainNode | undefined>();
  for (const node of nodes) {
    const { type, fields, children } = node;
    if (type === 'Task' || inTask.has(node.parent)) inTask.add(node);
    const table = inTask.has(node) && SHARD.exec(textIn(fields, 'Relation Name') ?? '');
    if (table) {
      node.heading = labelOf(node);
      Object.assign(fields, { 'Relation Name': table[1], Shard: table[0] });
    }
    if (!isRemoteWork(node)) continue;
    // Citus's own scan prints a fixed number of rows, which is no estimate.
    if (node.parent?.type === 'Custom Scan') delete node.parent.fields['Plan Rows'];
    // It runs before the scan that it is printed under.
    if (type === 'Distributed Subplan') fields['Parent Relationship'] = 'InitPlan';
    const plan = children[0]?.fields ?? {};
    for (const key of ['Total Cost', 'Actual Total Time', 'Actual Rows', 'Actual Loops']) {
      if (key in plan) fields[key] = plan[key];
    }
    const tookMs = numberIn(fields, 'Subplan Duration') ?? numberIn(fields, 'Execution Time');
    const planMs = numberIn(plan, 'Actual Total Time');
    if (planMs !== undefined) fields['Actual Total Time'] = Math.max(planMs, tookMs ?? 0);
  }
}
