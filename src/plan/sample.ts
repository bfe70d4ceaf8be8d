// One set of times from many runs. Interference only ever adds time, so the quicker runs are the truer.
import { sum } from '../statistics';
import { type Explain, numberIn } from './explain';
import { labelOf } from './label';
import { runnersOf } from './runners';
import { type Times, timesOf } from './times';

export interface Runs<Run> {
  timed: readonly Run[];
  untimed: readonly Run[];
}

export interface Sample {
  /** A typical timed run, for its rows, loops and buffers. */
  explain: Explain;
  /** The mean of the quicker timed runs. */
  times: Times;
  untimedMs: number;
  /** Each timed run's parts (nodes, then outside), with the untimed run of the same rank. */
  pairs: { parts: number[]; untimedMs: number }[];
  planChanged: boolean;
}

function mean(values: readonly number[]): number {
  return sum(values) / values.length;
}

function executionMsOf({ fields }: Explain): number {
  return numberIn(fields, 'Execution Time') ?? 0;
}

function shapeOf({ nodes }: Explain): string {
  return nodes
    .map((node) => `${node.depth} ${labelOf(node)} ${numberIn(node.fields, 'Workers Launched')}`)
    .join();
}

function quickerHalf<T>(sorted: readonly T[]): T[] {
  return sorted.slice(0, Math.ceil(sorted.length / 2));
}

function commonest(shapes: readonly string[]): string | undefined {
  const count = (shape: string): number => shapes.filter((other) => other === shape).length;
  return shapes.toSorted((a, b) => count(b) - count(a))[0];
}

export function sampleOf(runs: Runs<Explain>): Sample {
  const shapes = new Map([...runs.timed, ...runs.untimed].map((run) => [run, shapeOf(run)]));
  const shape = commonest(runs.timed.map((run) => shapes.get(run) ?? ''));
  const alike = (all: readonly Explain[]): Explain[] => {
    const same = all.filter((run) => shapes.get(run) === shape);
    return (same.length > 0 ? same : all).toSorted((a, b) => executionMsOf(a) - executionMsOf(b));
  };
  const timed = alike(runs.timed).flatMap((explain) => {
    const times = timesOf(explain, runnersOf(explain.nodes[0]));
    return times ? { explain, times } : [];
  });
  const untimed = alike(runs.untimed).map(executionMsOf);
  const quick = quickerHalf(timed);
  const typical = quick[Math.floor((quick.length - 1) / 2)];
  if (!typical || untimed.length === 0) throw new Error('A correction needs a timed run and an untimed one.');

  const meanOf = (figure: (times: Times) => number | undefined): number =>
    mean(quick.map(({ times }) => figure(times) ?? 0));
  // A trigger that did not fire in some run is missing from its list.
  const outsideMs = (times: Times, label: string): number =>
    sum(times.outside.filter((part) => part.label === label).map(({ ms }) => ms)) /
    typical.times.outside.filter((part) => part.label === label).length;
  const { nodes } = typical.explain;
  return {
    explain: typical.explain,
    times: {
      totalMs: nodes.map(({ index }) => meanOf((times) => times.totalMs[index])),
      selfMs: nodes.map(({ index }) => meanOf((times) => times.selfMs[index])),
      outside: typical.times.outside.map((part) => ({
        ...part,
        ms: meanOf((times) => outsideMs(times, part.label)),
      })),
    },
    untimedMs: mean(quickerHalf(untimed)),
    pairs: timed.slice(0, untimed.length).map(({ times }, rank) => ({
      parts: [...times.selfMs, ...typical.times.outside.map(({ label }) => outsideMs(times, label))],
      untimedMs: untimed[rank] ?? 0,
    })),
    planChanged: new Set(shapes.values()).size > 1,
  };
}
