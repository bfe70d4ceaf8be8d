// The figures are from a run inside a Docker container under --cpus 1.
import { expect, test } from 'vitest';
import { ownCostOf } from '../../src/sampling/own-cost';
import type { Process } from '../../src/sampling/process';

const TIMES = '0m0.000000s 0m0.050000s\n0m0.050000s 0m0.440000s\n';
const reading = (nanoseconds: number, cgroup: string) =>
  new Map([
    ['/proc/71/schedstat', `${nanoseconds} 0 0`],
    ['/proc/self/cgroup', cgroup],
  ]);

test.each([
  ['inside the container', '0::/', '0::/', 828],
  ['on its host', '0::/user.slice', '0::/docker/5f1c', 288],
])("a shell %s: only what runs in the server's cgroup counts against its quota", (_, shell, cgroup, ms) => {
  const cost = ownCostOf(reading(140_232_883, shell), reading(428_025_696, shell), TIMES, {
    cgroup,
  } as Process);
  expect([cost.watcherCpuMs, cost.watcherQuotaMs].map(Math.round)).toEqual([828, ms]);
});
