import type { Probe } from '../probe';
import { clocksource } from './clocksource';
import { demotion } from './demotion';
import { disassembly } from './disassembly';
import { libcCalls } from './libc-calls';
import { overhead } from './overhead';
import { predictedReads } from './predicted-reads';
import { readCost } from './read-cost';
import { syscalls } from './syscalls';

export const CLOCK_PROBES: Probe[] = [
  overhead,
  predictedReads,
  readCost,
  syscalls,
  disassembly,
  libcCalls,
  clocksource,
  demotion,
];
