// Asks every advisor, drops what is trivial, and ranks the rest by the time it could save.
import type { Advice, Plan } from '../../record/plan';
import { sum } from '../../statistics';
import { formatFigure } from '../../units';
import { tidy } from '../build';
import type { Explain } from '../explain';
import { misestimate, staleStatistics } from './estimates';
import { diskSpill, lossyBitmap } from './memory';
import { largeOffset, nestedLoop, repeatedSubplan, slowTrigger } from './repetition';
import { coldReads, workersNotLaunched } from './resources';
import { heapFetches, inefficientIndex, wastefulScan } from './scans';
import { type Advisor, ms, type Scene, sceneOf, type ServerFacts, type Suggestion } from './scene';

export const ADVISORS: readonly Advisor[] = [
  staleStatistics,
  misestimate,
  diskSpill,
  wastefulScan,
  inefficientIndex,
  lossyBitmap,
  heapFetches,
  largeOffset,
  nestedLoop,
  repeatedSubplan,
  slowTrigger,
  coldReads,
  workersNotLaunched,
];

const TRIVIAL_MS = 1;
const TRIVIAL_PART = 0.05;

export interface Advised {
  plan: Plan;
  /** By advisor's id: why this plan cannot show its fault. */
  blindSpots: Map<string, string>;
}

/** A table's partitions may each be trivial, and together not. */
function withSiblingsMerged(suggestions: readonly Suggestion[]): Suggestion[] {
  const groups = new Map<unknown, Suggestion[]>();
  for (const suggestion of suggestions) {
    const { parent, fields } = suggestion.node ?? {};
    // Partitions share an alias, numbered from the second on.
    const alias = typeof fields?.Alias === 'string' && fields.Alias.replace(/_\d+$/, '');
    const key = alias && parent?.type.endsWith('Append') ? `${parent.index} ${alias}` : suggestion;
    const group = groups.get(key) ?? [];
    group.push(suggestion);
    groups.set(key, group);
  }
  return [...groups.values()].map((group) => {
    const largest = group.reduce((best, other) => (other.ms > best.ms ? other : best));
    if (group.length === 1) return largest;
    const others = group.length === 2 ? 'one more scan' : `${group.length - 1} more scans`;
    const message = `${largest.message} The same goes for ${others} beside it.`;
    // The time at stake is that of all the partitions, and the SQL names only one.
    const remedy =
      largest.code?.startsWith('SET ') === false
        ? `${largest.remedy} Do the same for each table or partition that is scanned.`
        : largest.remedy;
    return { ...largest, message, remedy, ms: sum(group.map((suggestion) => suggestion.ms)) };
  });
}

function adviceOf(id: string, { node, ms: atStakeMs, unproven, ...words }: Suggestion, scene: Scene): Advice {
  if (unproven || scene.plan.basis !== 'time') return { id, node: node?.index, ...words };
  const share = atStakeMs <= scene.wholeMs && formatFigure((100 * atStakeMs) / scene.wholeMs, 'percent');
  const message = `${words.message} At stake: up to ${ms(atStakeMs)}${share ? `, ${share} of the execution` : ''}.`;
  return { id, node: node?.index, ...words, message, savesMs: tidy(atStakeMs) };
}

export function whyNotRun(plan: Plan): string | undefined {
  return plan.executed ? undefined : 'The statement was not run. Use `EXPLAIN (ANALYZE, BUFFERS)`.';
}

export function advise(explain: Explain, plan: Plan, server: ServerFacts = {}): Advised {
  const scene = sceneOf(explain, plan, server);
  const notRun = whyNotRun(plan);
  const blindSpots = new Map<string, string>();
  const advice = ADVISORS.flatMap((advisor) => {
    const blindSpot = advisor.blindSpot ? advisor.blindSpot(scene) : notRun;
    if (blindSpot) blindSpots.set(advisor.id, blindSpot);
    return withSiblingsMerged(blindSpot ? [] : advisor.advise(scene))
      .filter((suggestion) => suggestion.ms >= Math.max(TRIVIAL_MS, TRIVIAL_PART * scene.wholeMs))
      .sort((a, b) => b.ms - a.ms)
      .map((suggestion) => adviceOf(advisor.id, suggestion, scene));
  });
  return {
    plan: { ...plan, advice: advice.sort((a, b) => (b.savesMs ?? 0) - (a.savesMs ?? 0)) },
    blindSpots,
  };
}
