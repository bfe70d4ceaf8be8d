// Every kind of case. Those that share tables stand together.
import type { Kind } from './case';
import { AS_HANDED_IN } from './faults/as-handed-in';
import { HIDDEN } from './faults/hidden';
import { MISSING_INDEX } from './faults/missing-index';
import { NEEDLESS_ROWS } from './faults/needless-rows';
import { PLANNER } from './faults/planner';
import { UNUSED_INDEX } from './faults/unused-index';
import { LOOKUPS } from './sound/lookups';
import { NEAR_MISSES } from './sound/near-misses';
import { ORM_HABITS } from './sound/orm-habits';
import { REPORTS } from './sound/reports';

export const KINDS: Kind[] = [
  ...[MISSING_INDEX, UNUSED_INDEX, NEEDLESS_ROWS, PLANNER, HIDDEN, AS_HANDED_IN].flat(),
  ...[LOOKUPS, ORM_HABITS, REPORTS, NEAR_MISSES].flat(),
];
