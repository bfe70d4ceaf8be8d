// What a reader made of its input, and what it could not.
import type { Explain } from '../explain';
import type { Line } from './lines';

export interface Gap {
  line: number;
  /** Follows "At line 7," or "Line 7:". */
  problem: string;
}

export interface Reading {
  explain: Explain;
  gaps: Gap[];
  /** What stood inside the plan, and was not understood. */
  unread: Line[];
  /** The plan's last line. */
  end: number;
  /** Whether something marks that as the end: a closing bracket, or psql's count of rows. */
  closed: boolean;
  /** The line of a further plan. */
  more?: number;
}

export const CUT_SHORT = 'the plan is cut short.';
export const NO_TOP = 'the plan starts in the middle: its top nodes are missing.';
