// A recipe for one fault in the guest. Tests, the scorecard and `npm run lab` all follow the same ones.
import type { Guest } from '../guest';
import type { BootOptions } from '../qemu';

export type Undo = () => Promise<unknown>;

export interface Fault {
  name: string;
  /** What is wrong, in a line. */
  summary: string;
  /** Absent when the usual guest will do. */
  boot?: BootOptions;
  /** Makes what the statement needs, healthy or not, such as its tables. It may be called again. */
  prepare?(guest: Guest): Promise<unknown>;
  /** Brings the fault about. */
  setUp(guest: Guest): Promise<Undo>;
  /** Sets the same kind of limit, so high that the statement never reaches it. */
  setUpHarmless?(guest: Guest): Promise<Undo>;
  /** Waits until the server is fit for another run, after one that may have brought it down. */
  settle?(guest: Guest): Promise<unknown>;
  statement: string;
  allowWrites?: boolean;
  /** The playbook that looks into it, and the finding that it must give. */
  playbook: string;
  finding: string;
}
