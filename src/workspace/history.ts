// Past investigations: one record file each, named so that a listing sorts by time without reading any.
import { mkdir, readdir, rm } from 'node:fs/promises';
import path from 'node:path';
import { messageOf } from '../errors';
import type { RecordSaver } from '../record/file';
import type { Investigation } from '../record/investigation';
import { isUnfinished, summarize, type Summary } from '../app/summary';

export const RECORD_SUFFIX = '.plumb.json';
/** How many records the side bar reads at once. */
export const PAGE_SIZE = 50;

/** A record that cannot be read is still listed, with the reason. */
export type HistoryEntry = { name: string } & ({ summary: Summary } | { summary?: never; error: string });

export function recordName({ startedAt, playbook, id }: Investigation): string {
  const safe = (text: string): string => text.replace(/[^\w-]+/g, '').slice(0, 40);
  return `${safe(startedAt)}-${safe(playbook.id)}-${safe(id).slice(-6)}${RECORD_SUFFIX}`;
}

/** A record's name without its time and id. */
export function shortName(name: string): string {
  return name.replace(/^[\d-]+T\d+Z-(.+)-\w+(?=\.)/, '$1');
}

export class History {
  private readonly finished = new Map<string, Summary>();

  constructor(private readonly folder: string) {}

  fileOf(name: string): string {
    return path.join(this.folder, path.basename(name));
  }

  /** Newest first. */
  async names(): Promise<string[]> {
    const names = await readdir(this.folder).catch((error: NodeJS.ErrnoException) => {
      if (error.code === 'ENOENT') return [];
      throw error;
    });
    return names
      .filter((name) => name.endsWith(RECORD_SUFFIX))
      .sort()
      .reverse();
  }

  async read(name: string): Promise<Investigation> {
    const { readRecord } = await import('../record/file');
    return readRecord(this.fileOf(name));
  }

  async entry(name: string): Promise<HistoryEntry> {
    try {
      const summary = this.finished.get(name) ?? summarize(await this.read(name));
      // An unfinished record may still be changing, under another window.
      if (!isUnfinished(summary)) this.finished.set(name, summary);
      return { name, summary };
    } catch (error) {
      return { name, error: messageOf(error) };
    }
  }

  /** Reads one record at a time, so that memory holds only their summaries. */
  async entries(names: string[]): Promise<HistoryEntry[]> {
    const entries: HistoryEntry[] = [];
    for (const name of names) entries.push(await this.entry(name));
    return entries;
  }

  async saver(name: string): Promise<RecordSaver> {
    const { RecordSaver } = await import('../record/file');
    // Where the folder cannot be made, the first save fails and says why.
    await mkdir(this.folder, { recursive: true, mode: 0o700 }).catch(() => undefined);
    return new RecordSaver(this.fileOf(name));
  }

  async delete(name: string): Promise<void> {
    await rm(this.fileOf(name), { force: true });
    this.finished.delete(name);
  }
}
