// The samples of a window, added up.
import type { Counters } from '../sampling/timeline';
import { tally, type Span, type Timeline, type Wait } from '../sampling/timeline';
import { stallsIn, type Stalls } from './stalls';
import { taskTimesIn, type TaskTimes } from './task-times';
import { shareInside, WHOLE } from './window';

export interface Activity {
  wallMs: number;
  main?: TaskTimes;
  workers?: TaskTimes;
  waits?: Wait[];
  stalls: Stalls;
  /** These span the whole timeline, whatever the window. */
  counters?: Counters;
}

export function activityIn(timeline: Timeline, window: Span = WHOLE): Activity {
  const wallMs = timeline.wallMs * shareInside(window, { fromMs: 0, toMs: timeline.wallMs });
  const waits = timeline.waits?.flatMap((wait) => {
    const share = shareInside(window, wait);
    return share > 0 ? { ...wait, ms: share * wait.ms } : [];
  });
  return {
    wallMs,
    main: taskTimesIn(timeline.tasks, 'main', window),
    workers: taskTimesIn(timeline.tasks, 'worker', window),
    waits: waits && tally(waits),
    stalls: stallsIn(timeline, window, wallMs),
    counters: timeline.counters,
  };
}

/** A brief worker may show in only one kind of sample. */
export function workerCountOf({ workers, waits = [] }: Activity): number {
  const seen = waits.filter(({ role }) => role === 'worker').map(({ processes }) => processes);
  return Math.max(workers?.count ?? 0, ...seen);
}
