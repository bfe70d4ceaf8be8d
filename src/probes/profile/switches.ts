// Turns context switches into time: each stack weighs the microseconds until its thread ran again.
import type { PerfEvent } from '../../parsers/perf-script';
import { StackFolder } from './folded-stacks';
import { frameNames, kernelFrame, processFrame, withoutRepeatedUnnamed } from './frames';
import { clocksOf, MAX_FOLDED_CHARACTERS, type Summary } from './recording';
import { framesThatTellWait, STATES, withoutScheduler } from './waits';

/** What a thread has been doing, and since when. */
interface Stretch {
  frames: string[];
  since: number;
}

interface Snapshot {
  command: string;
  state: string;
  frames: string[];
}

export interface SwitchScope {
  /** The process whose threads the notes describe. Absent for the whole host. */
  pid?: number;
  /** The last sleep is the backend waiting for its next statement. */
  endsIdle: boolean;
}

/** How far before the first `# clock` note perf may have begun to record. */
const START_UP_SECONDS = 10;

function stateFrame(letter: string): string {
  if (letter.startsWith('R')) return STATES.runnable;
  return letter.startsWith('D') ? STATES.uninterruptible : STATES.sleeping;
}

export class SwitchSummary implements Summary {
  private readonly folder = new StackFolder(framesThatTellWait);
  private readonly threads = new Map<number, Stretch>();
  /** From /proc, for threads that were asleep before tracing began and so left no switch. */
  private readonly snapshots = new Map<number, Snapshot>();
  private notes = '';
  private start?: number;
  private end?: number;
  private latest?: number;
  private lostEvents = 0;

  constructor(private readonly scope: SwitchScope) {}

  onComment(text: string): void {
    if (text.startsWith('clock ')) {
      this.notes += `# ${text}\n`;
      [this.start, this.end] = clocksOf(this.notes).map(({ seconds }) => seconds);
    }
    const [, tid, field, value = ''] = /^(\d+)\/(?:status:(Name|State):\s*|stack:\S+ )(.*)$/.exec(text) ?? [];
    if (tid === undefined) return;
    const snapshot = this.snapshots.get(Number(tid)) ?? { command: '', state: '', frames: [] };
    if (field === 'Name') snapshot.command = value;
    else if (field === 'State') snapshot.state = value;
    else snapshot.frames.unshift(kernelFrame(value.replace(/\+0x.*/, '')));
    this.snapshots.set(Number(tid), snapshot);
  }

  onEvent(event: PerfEvent): void {
    const { tid, seconds, detail } = event;
    if (event.event === 'PERF_RECORD_LOST') {
      // What was lost may have ended any of the open stretches.
      this.lostEvents += Number(/\d+/.exec(detail)?.[0] ?? 1);
      this.threads.clear();
      this.snapshots.clear();
      return;
    }
    const leaves = event.event === 'sched:sched_switch';
    const arrives = event.event.startsWith('PERF_RECORD_SWITCH') && detail.startsWith('IN');
    if (seconds === undefined || tid <= 0 || !(leaves || arrives)) return;
    if (this.latest === undefined) this.alignWindow(seconds);
    this.latest = seconds;

    const root = processFrame(event);
    const before = this.threads.get(tid) ?? this.stretchAtStart(tid, leaves);
    if (before && before.frames.includes(STATES.running) === leaves) this.count(before, seconds);
    // perf before 4.x, and some of its plugins, print `name:pid [prio] D ==>`.
    const state = /(?:prev_state=|\] )(\S+) ==>/.exec(detail)?.[1] ?? '';
    if (/^[XZ]/.test(state)) return void this.threads.delete(tid);
    const frames = leaves
      ? [stateFrame(state), ...withoutScheduler(withoutRepeatedUnnamed(frameNames(event)))]
      : [STATES.running];
    this.threads.set(tid, { frames: [root, ...frames], since: seconds });
  }

  finish(): { text: string; truncated: boolean } {
    const end = this.end ?? this.latest ?? this.start ?? 0;
    const silent = [...this.snapshots].flatMap(
      ([tid, { state }]) => this.stretchAtStart(tid, state.startsWith('R')) ?? [],
    );
    for (const stretch of [...this.threads.values(), ...silent]) {
      if (!(this.scope.endsIdle && stretch.frames.includes(STATES.sleeping))) this.count(stretch, end);
    }
    const stacks = this.folder.text(MAX_FOLDED_CHARACTERS);
    const windowMs = Math.round((end - (this.start ?? end)) * 1000);
    return {
      text: `# folded, in microseconds\n# window_ms ${windowMs}\n# lost_events ${this.lostEvents}\n${stacks}`,
      truncated: this.folder.shortened || this.end === undefined,
    };
  }

  /** /proc/uptime runs on while a machine is suspended, and is rewritten in some containers. */
  private alignWindow(firstEvent: number): void {
    const start = this.start ?? firstEvent;
    const agrees = firstEvent >= start - START_UP_SECONDS && firstEvent <= (this.end ?? start) + 1;
    const shift = agrees ? 0 : firstEvent - start;
    this.start = start + shift;
    if (this.end !== undefined) this.end += shift;
  }

  private stretchAtStart(tid: number, running: boolean): Stretch | undefined {
    const snapshot = this.snapshots.get(tid);
    this.snapshots.delete(tid);
    if (!snapshot || this.scope.pid === undefined || this.start === undefined) return undefined;
    const root = processFrame({ command: snapshot.command, pid: this.scope.pid });
    const frames = running ? [STATES.running] : [stateFrame(snapshot.state), ...snapshot.frames];
    return { frames: [root, ...frames], since: this.start };
  }

  private count({ frames, since }: Stretch, until: number): void {
    // Most of a host's threads are asleep because they have nothing to do.
    if (this.scope.pid === undefined && frames.includes(STATES.sleeping)) return;
    const seconds = Math.min(until, this.end ?? until) - Math.max(since, this.start ?? since);
    if (seconds > 0) this.folder.add(frames, seconds * 1e6);
  }
}
