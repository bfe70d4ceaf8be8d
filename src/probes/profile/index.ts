import type { Probe } from '../probe';
import { dentryCache } from './dentry-cache';
import { fadviseCalls } from './fadvise-calls';
import { hostCpuProfile } from './host-profile';
import { offCpuProfile } from './off-cpu';

export const PROFILE_PROBES: Probe[] = [offCpuProfile, hostCpuProfile, fadviseCalls, dentryCache];
