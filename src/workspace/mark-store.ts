// Which records annotate which SQL file. Only this link is stored: what an annotation says comes from its record.
import { createHash } from 'node:crypto';
import { mkdir, readFile, rm } from 'node:fs/promises';
import path from 'node:path';
import type { LimitFunction } from 'p-limit';

export interface StoredMark {
  /** Its name in the history. */
  record: string;
  /** Where the statement was last seen, and its hash then, which differs from the record's after an edit. */
  line?: number;
  hash?: string;
}

export class MarkStore {
  /** One thing at a time, so that a read sees every earlier write. */
  private queue?: Promise<LimitFunction>;

  constructor(private readonly folder: string) {}

  /** A damaged file gives no marks. The records are still in the history. */
  read(sqlFile: string): Promise<StoredMark[]> {
    return this.inTurn(async () => {
      const { marks } = JSON.parse(await readFile(this.fileOf(sqlFile), 'utf8')) as { marks: StoredMark[] };
      return marks.filter(({ record }) => typeof record === 'string');
    }).catch(() => []);
  }

  write(sqlFile: string, marks: StoredMark[]): Promise<void> {
    const file = this.fileOf(sqlFile);
    return this.inTurn(async () => {
      if (marks.length === 0) return rm(file, { force: true });
      await mkdir(this.folder, { recursive: true });
      const { saveText } = await import('../save');
      await saveText(file, JSON.stringify({ formatVersion: 1, marks }));
    });
  }

  private fileOf(sqlFile: string): string {
    return path.join(this.folder, `${createHash('sha256').update(sqlFile).digest('hex').slice(0, 32)}.json`);
  }

  /** Libraries load on first use, and not at activation. */
  private async inTurn<T>(work: () => Promise<T>): Promise<T> {
    this.queue ??= import('p-limit').then(({ default: pLimit }) => pLimit(1));
    return (await this.queue)(work);
  }
}
