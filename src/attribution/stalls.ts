// The time that the kernel counted as lost within a window: the host's pressure, and the cgroups' throttling.
import { parsePressure } from '../parsers/pressure';
import type { Files } from '../sampling/timeline';
import type { CounterSample, Span, Timeline } from '../sampling/timeline';
import { sum } from '../statistics';
import { bindingQuota } from './cpu-quota';
import { shareInside, WHOLE } from './window';

/** Each is absent where it was not counted. */
export interface Stalls {
  /** Some task waited for a CPU. */
  cpuMs?: number;
  /** Every task at work waited for I/O. */
  ioMs?: number;
  /** Some task waited for memory. */
  memoryMs?: number;
  /** A quota stopped the process's cgroup. */
  throttledMs?: number;
}

type Rise = (before: Files, after: Files) => number | undefined;

function pressureRise(resource: string, line: 'some' | 'full'): Rise {
  const totalIn = (files: Files): number =>
    Number(parsePressure(files.get(`/proc/pressure/${resource}`) ?? '', line)?.totalMs);
  return (before, after) => Math.max(0, totalIn(after) - totalIn(before));
}

function riseWithin(samples: readonly CounterSample[], window: Span, rise: Rise): number | undefined {
  const rises = samples.slice(1).flatMap((sample, at) => {
    const earlier = samples[at] ?? sample;
    const share = shareInside(window, { fromMs: earlier.atMs, toMs: sample.atMs });
    return share > 0 ? share * Number(rise(earlier.files, sample.files)) : [];
  });
  return rises.length > 0 ? sum(rises) : undefined;
}

export function stallsIn({ counters, counterSamples }: Timeline, window: Span, wallMs: number): Stalls {
  if (!counters) return {};
  const lostMs = (rise: Rise): number | undefined => {
    const ms =
      window === WHOLE ? rise(counters.before, counters.after) : riseWithin(counterSamples, window, rise);
    return ms === undefined || Number.isNaN(ms) ? undefined : Math.min(ms, wallMs);
  };
  // The samples leave out the quotas themselves.
  const withQuotas = (files: Files): Files => new Map([...counters.after, ...files]);
  return {
    cpuMs: lostMs(pressureRise('cpu', 'some')),
    ioMs: lostMs(pressureRise('io', 'full')),
    memoryMs: lostMs(pressureRise('memory', 'some')),
    throttledMs: lostMs(
      (before, after) =>
        bindingQuota({ ...counters, before: withQuotas(before), after: withQuotas(after) })?.stoppedMs,
    ),
  };
}
