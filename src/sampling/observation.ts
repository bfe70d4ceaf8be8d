// What `watch` kept, read back as a timeline.
import type { Evidence } from '../record/investigation';
import { COUNTER_SAMPLES, readCounterLog } from './counter-log';
import { countersOf, shellJobOf } from './counters';
import { findEvidence } from './evidence';
import { WORKLOAD, workloadOf, type WorkloadResult } from './observe';
import { readTaskLog } from './task-log';
import type { Timeline } from './timeline';
import { readWaitLog } from './wait-log';
import { TASK_SAMPLES, WAIT_SAMPLES } from './wait-sampler';
import { CONNECTION_LOST, LOST, NO_COUNTERS, NO_WAITS } from './watch';

export interface Observation extends WorkloadResult, Timeline {
  whyNoCounters: string;
  whyNoWaits: string;
}

export function observationOf(evidence: readonly Evidence[]): Observation {
  const lost = findEvidence(evidence, LOST);
  const workload: WorkloadResult = lost
    ? {
        wallMs: lost.durationMs,
        output: '',
        error: { sqlState: CONNECTION_LOST, message: lost.errorOutput ?? '' },
      }
    : workloadOf(evidence);
  const origin = (lost ?? findEvidence(evidence, WORKLOAD))?.startedAt;
  // The host's clocks count only from each log's first sample, so they need not agree with pgplumb's.
  const firstAtMs = ({ startedAt }: Evidence): number =>
    startedAt && origin ? Date.parse(startedAt) - Date.parse(origin) : 0;

  const taskLog = shellJobOf(evidence) ?? findEvidence(evidence, TASK_SAMPLES);
  const counterLog = findEvidence(evidence, COUNTER_SAMPLES);
  const waitLog = findEvidence(evidence, WAIT_SAMPLES);
  const waits = waitLog && readWaitLog(waitLog, firstAtMs(waitLog));
  const hidden = waits?.some(({ role, state, type }) => role === 'main' && !state && !type);
  return {
    ...workload,
    waits: hidden ? undefined : waits,
    tasks: taskLog ? readTaskLog(taskLog.output, firstAtMs(taskLog)) : [],
    counters: countersOf(evidence, workload.wallMs),
    counterSamples: counterLog ? readCounterLog(counterLog, firstAtMs(counterLog)) : [],
    whyNoCounters: findEvidence(evidence, NO_COUNTERS)?.output ?? "The host's counters could not be read.",
    whyNoWaits:
      findEvidence(evidence, NO_WAITS)?.output ??
      "This role cannot see what other roles' sessions wait for. Grant it `pg_read_all_stats`.",
  };
}
