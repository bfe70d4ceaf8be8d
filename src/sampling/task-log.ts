// Samples of the watched tasks as evidence, in the lines that task-samples.ts describes.
import { TICK_MS } from '../parsers/proc-pid-stat';
import { TASK_PAUSE_MS } from './rate';
import type { TaskSample } from './timeline';

const LINE = /^([\d.]+) (main|worker) (\d+) (\S) (\d+) (\d+) (\S+) (\S+) (\S+)/;
/** An hour of one busy task, with room to spare. */
const MAX_CHARACTERS = 1_500_000;

interface Entry {
  line: string;
  atMs: number;
  id: string;
}

/**
 * When it grows too long it keeps evenly fewer samples, whatever they show: to choose by state would change the
 * states' shares. A task's first and last samples always stay, so its counters' totals are exact.
 */
export class TaskLog {
  private entries: Entry[] = [];
  private stepMs = TASK_PAUSE_MS.steady;
  private characters = 0;

  /** False for a line that is no sample. */
  add(line: string): boolean {
    const [, seconds, , id] = LINE.exec(line) ?? [];
    if (id === undefined) return false;
    this.entries.push({ line, atMs: Number(seconds) * 1000, id });
    this.characters += line.length + 2;
    if (this.characters > MAX_CHARACTERS) {
      this.thin();
      while (this.characters > 0.75 * MAX_CHARACTERS) {
        this.stepMs *= 2;
        this.thin();
      }
    }
    return true;
  }

  get lines(): string[] {
    return this.entries.map(({ line }) => line);
  }

  /** Keeps each task's first sample in each step. Only those that could still go count towards the size. */
  private thin(): void {
    const lastOf = new Map(this.entries.map((entry) => [entry.id, entry]));
    const latestStepOf = new Map<string, number>();
    const startMs = this.entries[0]?.atMs ?? 0;
    this.characters = 0;
    this.entries = this.entries.filter((entry) => {
      const [latest, step] = [latestStepOf.get(entry.id), Math.floor((entry.atMs - startMs) / this.stepMs)];
      latestStepOf.set(entry.id, Math.max(step, latest ?? 0));
      if (latest === undefined || entry === lastOf.get(entry.id)) return true;
      if (step > latest) this.characters += entry.line.length + 2;
      return step > latest;
    });
  }
}

export function readTaskLog(text: string, firstAtMs: number): TaskSample[] {
  const lines = [...text.matchAll(new RegExp(LINE, 'gm'))];
  const startMs = Number(lines[0]?.[1]) * 1000;
  return lines.map(([, at, role, id = '', state = '', user, kernel, run, queued, wchan = '']) => ({
    atMs: Number(at) * 1000 - startMs + firstAtMs,
    role: role === 'worker' ? 'worker' : 'main',
    id,
    state,
    userMs: Number(user) * TICK_MS,
    kernelMs: Number(kernel) * TICK_MS,
    runMs: Number(run) / 1e6,
    queuedMs: Number(queued) / 1e6,
    wchan,
  }));
}
