import type { Probe } from '../probe';
import { cacheCounters } from './cache';
import { cacheSize } from './cache-size';
import { kvmExits, kvmModule } from './kvm';
import { mitigations } from './mitigations';
import { syscallEntry } from './syscall-entry';
import { tlbCounters } from './tlb';
import { verwCode } from './verw';

export const HARDWARE_PROBES: Probe[] = [
  cacheSize,
  cacheCounters,
  tlbCounters,
  mitigations,
  verwCode,
  syscallEntry,
  kvmModule,
  kvmExits,
];
