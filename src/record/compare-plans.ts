// Lines up the nodes of two plans as a text diff lines up lines, and says which of them changed.
import { diffArrays } from 'diff';
import type { Plan, PlanNode } from './plan';

export type NodeFigures = Pick<PlanNode, 'selfMs' | 'rows' | 'loops'>;

export interface NodeChange {
  change: 'added' | 'removed' | 'changed' | 'same';
  label: string;
  depth: number;
  before?: NodeFigures;
  after?: NodeFigures;
}

export interface PlanChange {
  /** Whether the times have the timer's cost removed. Corrected and reported times are never mixed. */
  corrected: boolean;
  beforeMs?: number;
  afterMs?: number;
  nodes: NodeChange[];
}

/** A figure has changed when it moved by this much of itself; a time, also by this much of the execution. */
const OF_ITSELF = 0.25;
const OF_EXECUTION = 0.05;

function moved(before: number | undefined, after: number | undefined, floor = 0): boolean {
  if (before === undefined || after === undefined) return false;
  return Math.abs(after - before) > Math.max(floor, OF_ITSELF * Math.max(before, after));
}

export function comparePlans(earlier: Plan, later: Plan): PlanChange {
  const corrected = !!earlier.correction && !!later.correction;
  const [beforeMs, afterMs] = [earlier, later].map((plan) =>
    corrected ? plan.correction?.executionMs : plan.executionMs,
  );
  const floorMs = OF_EXECUTION * Math.max(beforeMs ?? 0, afterMs ?? 0);
  const figuresOf = (node?: PlanNode): NodeFigures | undefined =>
    node && { selfMs: corrected ? node.correctedSelfMs : node.selfMs, rows: node.rows, loops: node.loops };

  const labelsOf = (plan: Plan): string[] => plan.nodes.map(({ label }) => label);
  const [earlierNodes, laterNodes] = [earlier.nodes.values(), later.nodes.values()];
  const nodes = diffArrays(labelsOf(earlier), labelsOf(later)).flatMap(({ added, removed, value }) =>
    value.map((label): NodeChange => {
      const was = added ? undefined : earlierNodes.next().value;
      const is = removed ? undefined : laterNodes.next().value;
      const [before, after] = [figuresOf(was), figuresOf(is)];
      const changed =
        moved(before?.selfMs, after?.selfMs, floorMs) ||
        moved(before?.rows, after?.rows) ||
        moved(before?.loops, after?.loops);
      const change = added ? 'added' : removed ? 'removed' : changed ? 'changed' : 'same';
      return { change, label, depth: (is ?? was)?.depth ?? 0, before, after };
    }),
  );
  return { corrected, beforeMs, afterMs, nodes };
}
