import type { Probe } from '../probe';
import { hostFile } from './file';
import { perfEvents } from './perf-events';
import { sqlQuery } from './sql';

export const CUSTOM_PROBES: Probe[] = [sqlQuery, hostFile, perfEvents];
