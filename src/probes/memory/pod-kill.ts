// From Kubernetes 1.28, on cgroup v2, running out of memory kills the whole container, and pgplumb's shell with it.
// Then no counter can be read, but the pod's status tells.
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { parseExecPrefix } from '../../parsers/exec-prefix';
import type { Evidence } from '../../record/investigation';
import { sh } from '../../target/quote';
import { fieldsOf, keepFields } from '../host/inspection';
import { podCommandOf } from '../host/pod';
import type { Context } from '../probe';
import { counterIn, firstReadingOf } from '../../sampling/counters';
import { processOf } from '../../sampling/process';
import { limitedLevels, memoryLevelsOf } from '../../attribution/memory-levels';
import { limitAdviceOf } from './limit-advice';
import type { MemoryFacts } from './reclaim';

const NAME = 'pod-status';
/** The kubelet takes some seconds to notice and report. */
const ATTEMPTS = 10;
const PAUSE_MS = 1000;

const state = z.object({
  terminated: z.object({ reason: z.string().optional(), finishedAt: z.string() }).optional(),
});
const statusSchema = z.object({
  status: z.object({ containerStatuses: z.array(z.object({ state, lastState: state })) }),
});

/** Why a container of the pod ended since the first reading. Both times are by the node's clock. */
function endingOf(evidence: readonly Evidence[]): { reason?: string } | undefined {
  const before = firstReadingOf(evidence);
  const readAt =
    Number(counterIn(before, '/proc/stat', 'btime')) + parseInt(before.get('/proc/uptime') ?? '', 10);
  return fieldsOf(evidence, NAME, statusSchema)
    ?.status.containerStatuses.flatMap(({ state, lastState }) => [state.terminated, lastState.terminated])
    .find((ending) => ending && Date.parse(ending.finishedAt) / 1000 >= readAt);
}

/** For a run whose shell was lost with the connection. `evidence` is what that run has kept. */
export async function keepPodEnding(context: Context, evidence: readonly Evidence[]): Promise<void> {
  const prefix = parseExecPrefix(context.target.entry?.prefix ?? '');
  if (prefix?.manager !== 'kubernetes') return;
  const { kubectl, name } = podCommandOf(prefix);
  if (!name) return;
  const script = sh`${kubectl} get pod ${name} -o json`;
  let answers: Evidence[] = [];
  for (let attempt = 0; attempt < ATTEMPTS && !endingOf([...evidence, ...answers]); attempt++) {
    await sleep(PAUSE_MS, undefined, { signal: context.signal });
    const keep = (item: Evidence): void => void (answers = [item]);
    if (!(await keepFields({ ...context, keep }, NAME, script, statusSchema))) break;
  }
  for (const answer of answers) context.keep(answer);
}

export function podKillOf(evidence: readonly Evidence[]): Partial<MemoryFacts> | undefined {
  if (endingOf(evidence)?.reason !== 'OOMKilled') return undefined;
  const [process, before] = [processOf(evidence), firstReadingOf(evidence)];
  const [level] = limitedLevels(memoryLevelsOf(process, before));
  return {
    oomKills: 1,
    memoryShortage: level ? 'limit' : 'host',
    memoryLimitBytes: level?.limit?.bytes ?? 0,
    memoryLimitFile: level && `${level.folder}/${level.limit?.file}`,
    ...limitAdviceOf({ before, process }, level, 0, true),
  };
}
