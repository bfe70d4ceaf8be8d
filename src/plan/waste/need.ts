// How few of the rows that a scan reads the statement needs.
import type { IndexKey } from '../catalogue';
import type { Condition } from '../conditions/condition';
import type { ExplainNode } from '../explain';

export interface Need {
  /** `lookups` is a filter on rows that a join looks up one by one, where it could find the rows itself. */
  kind: 'filter' | 'lookups' | 'join' | 'order' | 'extreme';
  /** The rows that were handled, and those that were needed. */
  handled: number;
  needed: number;
  ms: number;
  conditions: Condition[];
  /** An index in this order could stop after `wanted` rows. */
  order?: { keys: IndexKey[]; wanted: number; of?: number };
  /** An index would be searched `lookups` times by `conditions`, and each would find this share of the rows. */
  join?: {
    node: ExplainNode;
    other: ExplainNode;
    conditions: Condition[];
    lookups: number;
    share: number;
    grouped?: ExplainNode;
    /** So few lookups would do only once the other side is read in order. */
    followsOrder: boolean;
  };
}

/** A row found through an index costs some twenty times a row in a scan. */
export const LOOKED_UP_PART = 0.02;
