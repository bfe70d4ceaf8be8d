// Every probe that a playbook can name.
import { CLOCK_PROBES } from './clock';
import { CUSTOM_PROBES } from './custom';
import { platform } from './host/platform';
import { PLAN_PROBES } from './plan';
import type { Probe } from './probe';

const ALL: Probe[] = [
  // One line for each group.
  ...CLOCK_PROBES,
  ...PLAN_PROBES,
  ...CUSTOM_PROBES,
  platform,
];

export const PROBES: ReadonlyMap<string, Probe> = new Map(ALL.map((probe) => [probe.id, probe]));
