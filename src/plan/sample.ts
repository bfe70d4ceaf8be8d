// One set of times from many runs. A machine's speed drifts, so each timed run is set against the untimed one
// beside it, in proportions. Interference only ever adds time, so the quicker pairs are the truer.
import { spreadOf, sum } from '../statistics';
import { commonest } from './commonest';
import { type Explain, numberIn } from './explain';
import { labelOf } from './label';
import { subplanUsersOf } from './subplan-users';
import { type Times, timesOf } from './times';

/** Taken by turns: `timed[n]` ran next to `untimed[n]`. */
export interface Runs<Run> {
  timed: readonly Run[];
  untimed: readonly Run[];
}

export interface Sample {
  /** A typical timed run, for its rows, loops and buffers. */
  explain: Explain;
  /** Typical of the quicker pairs. */
  times: Times;
  untimedMs: number;
  /** Each pair's parts (nodes, then outside) and untimed run, scaled to the whole of `times`. */
  pairs: { parts: number[]; untimedMs: number }[];
  planChanged: boolean;
}

interface Pair {
  explain: Explain;
  times: Times;
  timedMs: number;
  untimedMs: number;
}

export function partsOf({ selfMs, outside }: Times): number[] {
  return [...selfMs, ...outside.map(({ ms }) => ms)];
}

function shapeOf({ nodes }: Explain): string {
  return nodes
    .map((node) => `${node.depth} ${labelOf(node)} ${numberIn(node.fields, 'Workers Launched')}`)
    .join();
}

/** Those with the commonest plan, the quickest first. */
function pairsOf({ timed, untimed }: Runs<Explain>): Pair[] {
  const shapes = timed.map(shapeOf);
  const shape = commonest(shapes);
  const pairs = timed.flatMap((explain, run) => {
    const [times, twin] = [timesOf(explain, subplanUsersOf(explain.nodes[0])), untimed[run]];
    if (!times || !twin || shapes[run] !== shape) return [];
    const untimedMs = numberIn(twin.fields, 'Execution Time') ?? 0;
    return { explain, times, timedMs: sum(partsOf(times)), untimedMs, alike: shapeOf(twin) === shape };
  });
  const alike = pairs.filter((pair) => pair.alike);
  return (alike.length > 0 ? alike : pairs).sort((a, b) => a.timedMs * a.untimedMs - b.timedMs * b.untimedMs);
}

export function sampleOf(runs: Runs<Explain>): Sample {
  const pairs = pairsOf(runs);
  const quick = pairs.slice(0, Math.ceil(pairs.length / 2));
  const typical = quick[Math.floor((quick.length - 1) / 2)];
  if (!typical) throw new Error('A correction needs a timed run and an untimed one.');

  const wholeMs = spreadOf(quick.map(({ timedMs }) => timedMs)).median;
  const scaled = ({ timedMs }: Pair, ms = 0): number => (timedMs > 0 ? (ms * wholeMs) / timedMs : 0);
  const typicalMs = (figure: (pair: Pair) => number | undefined): number =>
    spreadOf(quick.map((pair) => scaled(pair, figure(pair)))).median;
  const { selfMs, outside } = typical.times;
  // A trigger that did not fire in some run is missing from its list.
  const outsideMs = ({ times }: Pair, label: string): number =>
    sum(times.outside.filter((part) => part.label === label).map(({ ms }) => ms)) /
    outside.filter((part) => part.label === label).length;

  const times = {
    totalMs: selfMs.map((_, index) => typicalMs((pair) => pair.times.totalMs[index])),
    selfMs: selfMs.map((_, index) => typicalMs((pair) => pair.times.selfMs[index])),
    outside: outside.map((part) => ({ ...part, ms: typicalMs((pair) => outsideMs(pair, part.label)) })),
  };
  // Medians need not add up.
  const fit = wholeMs / (sum(partsOf(times)) || 1);
  return {
    explain: typical.explain,
    times: {
      totalMs: times.totalMs.map((ms) => Math.min(wholeMs, ms * fit)),
      selfMs: times.selfMs.map((ms) => ms * fit),
      outside: times.outside.map((part) => ({ ...part, ms: part.ms * fit })),
    },
    untimedMs: typicalMs((pair) => pair.untimedMs),
    pairs: pairs.map((pair) => ({
      parts: [...pair.times.selfMs, ...outside.map(({ label }) => outsideMs(pair, label))].map((ms) =>
        scaled(pair, ms),
      ),
      untimedMs: scaled(pair, pair.untimedMs),
    })),
    planChanged: new Set([...runs.timed, ...runs.untimed].map(shapeOf)).size > 1,
  };
}
