// The runs of the statement that `wall-time` has watched, which a plan need not make again.
import type { Evidence } from '../../record/investigation';
import { findEvidence } from '../../sampling/evidence';
import { WORKLOAD } from '../../sampling/observe';
import { sum } from '../../statistics';
import type { Input } from '../probe';

export const SECOND_RUN = 'second-run';

export interface WatchedRuns {
  evidence: readonly Evidence[];
  /** The first run. */
  wallMs: number;
  /** The part of it in which the plan could work, and did not wait for another session. */
  workingMs: number;
  diskWaitMs: number;
  /** Empty when it finished. */
  sqlState: string;
  /** All the runs together. */
  spentMs: number;
  /** The last run under EXPLAIN ANALYZE. */
  explained?: string;
}

export const watchedRuns: Input<WatchedRuns> = {
  probe: 'wall-time',
  read({ evidence, facts }) {
    const figure = (name: string): number => Number(facts[name] ?? 0);
    const runs = [findEvidence(evidence, WORKLOAD), findEvidence(evidence, SECOND_RUN)].filter(
      (run) => run !== undefined,
    );
    return {
      evidence,
      wallMs: figure('wallMs'),
      workingMs: figure('wallMs') - figure('lockWaitMs') - figure('internalWaitMs'),
      diskWaitMs: figure('diskWaitMs'),
      sqlState: String(facts.sqlState ?? ''),
      spentMs: sum(runs.map(({ durationMs }) => durationMs)),
      explained: runs.findLast(({ explained, output }) => explained && output.includes('"Output"'))?.output,
    };
  },
};
