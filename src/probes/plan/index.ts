import type { Probe } from '../probe';
import { commit } from './commit';
import { estimatedPlan } from './estimated';
import { measuredPlan } from './measured';

export const PLAN_PROBES: Probe[] = [measuredPlan, estimatedPlan, commit];
