// Every kind of case. Those that share tables stand together.
import type { Kind } from './case';
import { MISSING_INDEX } from './faults/missing-index';
import { NEEDLESS_ROWS } from './faults/needless-rows';
import { UNUSED_INDEX } from './faults/unused-index';
import { LOOKUPS } from './sound/lookups';

export const KINDS: Kind[] = [...MISSING_INDEX, ...UNUSED_INDEX, ...NEEDLESS_ROWS, ...LOOKUPS];
