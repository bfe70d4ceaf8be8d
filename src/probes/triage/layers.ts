// From what was observed to the facts of each layer: CPU, memory, storage and locks.
import * as z from 'zod';
import { parsePressure } from '../../parsers/pressure';
import type { Subject } from '../../record/subject';
import { sum } from '../../statistics';
import { cpuFacts, readCpu } from '../cpu/waiting';
import { memoryFacts, readMemory } from '../memory/reclaim';
import type { Reading } from '../probe';
import { readStorage, storageFacts } from '../storage/waiting';
import { budgetOf, hostBudgetOf, longestInternalWait, type Budget } from '../../attribution/breakdown';
import { rise } from '../../sampling/counters';
import { isPostgres } from '../../sampling/process';
import { PLACE_IS_HIDDEN } from '../../sampling/task-samples';
import type { Observation } from '../../sampling/watch';

export const layerFacts = z.object({
  ...cpuFacts.shape,
  ...memoryFacts.shape,
  ...storageFacts.shape,
  lockWaitMs: z.number().describe("Wall time spent waiting for PostgreSQL's locks"),
  internalWaitMs: z
    .number()
    .describe('Wall time spent in lightweight locks, extensions and other waits with no part of their own'),
  internalWaitEvent: z.string().describe('The longest of those wait events'),
  commitWaitMs: z
    .number()
    .describe('Wall time that commits waited for a standby, or for the log to reach the disk'),
  commitWaitsForStandby: z.boolean().describe('Most of that was for a standby'),
  kernelLockMs: z.number().describe("Wall time spent blocked on one of the kernel's own locks"),
  kernelLockPercent: z.number().describe('The same, as a share of the wall time'),
});
type LayerFacts = z.infer<typeof layerFacts>;
type Layers = Omit<Reading<LayerFacts>, 'blocks'> & { budget: Budget };

function stallMs(
  { counters, wallMs }: Observation,
  resource: string,
  line: 'some' | 'full',
): number | undefined {
  const ms =
    counters &&
    rise(counters, (files) => parsePressure(files.get(`/proc/pressure/${resource}`) ?? '', line)?.totalMs);
  return ms && Math.min(ms, wallMs);
}

/** A process that is not PostgreSQL's takes none of its locks. */
function takesNoLocks({ counters }: Observation, subject: Subject): boolean {
  return subject.kind === 'process' && counters?.process !== undefined && !isPostgres(counters.process.name);
}

function kernelLocksOf({ main, wallMs }: Observation, budget: Budget): Partial<LayerFacts> {
  if (!main || budget.held > wallMs / 10) return {};
  return { kernelLockMs: budget.kernelLock, kernelLockPercent: (100 * budget.kernelLock) / wallMs };
}

/** A busy server always has some session committing, so for the host that counts by its share of those at work. */
function commitWaitsOf({ waits = [], wallMs }: Observation, ofHost: boolean): Partial<LayerFacts> {
  const working = waits.filter(({ role, state }) => role === 'main' && !state?.startsWith('idle'));
  const spentIn = (events: RegExp): number =>
    sum(working.filter(({ event = '' }) => events.test(event)).map(({ ms }) => ms));
  const [standbyMs, logMs] = [spentIn(/^SyncRep$/), ofHost ? 0 : spentIn(/^WAL(?:Write|Sync)$/i)];
  return {
    commitWaitMs: (standbyMs + logMs) * Math.min(1, wallMs / (spentIn(/^/) || 1)),
    commitWaitsForStandby: standbyMs >= logMs,
  };
}

export function readLayers(observation: Observation, subject: Subject, onBareMetal: boolean): Layers {
  const { counters, main, waits, whyNoCounters, whyNoWaits } = observation;
  const ofHost = subject.kind === 'host';
  const stalls = { runQueue: stallMs(observation, 'cpu', 'some'), disk: stallMs(observation, 'io', 'full') };
  const budget = ofHost
    ? hostBudgetOf(observation, { runQueue: stalls.runQueue ?? 0, disk: stalls.disk ?? 0 })
    : budgetOf(observation, subject.kind === 'statement');
  const waitFacts = (waits ?? takesNoLocks(observation, subject)) && {
    lockWaitMs: budget.lock,
    internalWaitMs: budget.lwLock + budget.otherWait,
    internalWaitEvent: longestInternalWait(waits ?? []),
    ...(subject.kind !== 'statement' && commitWaitsOf(observation, ofHost)),
  };
  const noWaits = { lockWaitMs: whyNoWaits, internalWaitMs: whyNoWaits, commitWaitMs: whyNoWaits };

  if (!counters || !(main ?? ofHost)) {
    const reasons = Object.fromEntries(Object.keys(layerFacts.shape).map((fact) => [fact, whyNoCounters]));
    // Wait events include reads from the page cache, so this is an upper bound. It can rule the disk out.
    const diskWaitMs = waits && !ofHost ? budget.files + budget.disk : undefined;
    return { budget, facts: { ...waitFacts, diskWaitMs }, unmeasured: { ...reasons, ...noWaits } };
  }

  const queueCounted = (ofHost ? stalls.runQueue : main?.runQueueMs) !== undefined;
  const cpu = readCpu(observation, counters, budget, queueCounted ? budget.runQueue : undefined, onBareMetal);
  const memory = readMemory(observation, counters, budget);
  const storage = readStorage(observation, counters, budget);
  const unmeasured = {
    ...cpu.unmeasured,
    ...memory.unmeasured,
    ...storage.unmeasured,
    ...noWaits,
    kernelLockMs: PLACE_IS_HIDDEN,
  };
  const facts = {
    ...cpu.facts,
    ...memory.facts,
    ...storage.facts,
    ...waitFacts,
    ...kernelLocksOf(observation, budget),
  };
  if (!ofHost || stalls.disk !== undefined) return { budget, facts, unmeasured };

  const noPressure = cpu.unmeasured?.cpuContentionMs;
  return {
    budget,
    facts: { ...facts, diskWaitMs: undefined, writebackPauseMs: undefined, reclaimMs: undefined },
    unmeasured: {
      ...unmeasured,
      diskWaitMs: noPressure,
      writebackPauseMs: noPressure,
      reclaimMs: noPressure,
    },
  };
}
