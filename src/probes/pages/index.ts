import type { Probe } from '../probe';
import { hugePages } from './huge-pages';
import { transparentHugePages } from './transparent';

export const PAGE_PROBES: Probe[] = [hugePages, transparentHugePages];
