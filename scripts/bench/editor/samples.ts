// A long SQL file, and a history filled with copies of one real investigation of its first statement.
import { randomUUID } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { Run } from '../../../src/engine/run';
import { loadPlaybook } from '../../../src/playbook/load';
import { recordJson } from '../../../src/record/file';
import type { Investigation } from '../../../src/record/investigation';
import type { Subject } from '../../../src/record/subject';
import { recordName } from '../../../src/workspace/history';
import { startPostgres } from '../../../test/lab/postgres';

export const LINES = 10_000;

function statement(index: number): string {
  return `-- Report ${index}
SELECT customer, count(*) AS orders, sum(total) AS revenue
FROM orders WHERE md5(id::text) LIKE 'abc%' AND total > ${-index}
GROUP BY customer ORDER BY revenue DESC;

`;
}

export function longFile(): string {
  return Array.from({ length: LINES / 5 }, (_, index) => statement(index)).join('');
}

export async function measuredRecord(subject: Subject): Promise<Investigation> {
  const postgres = await startPostgres();
  try {
    await postgres.sql(`
      CREATE TABLE orders AS SELECT id, id % 100 AS customer, id % 977 AS total FROM generate_series(1, 100000) AS id;
      ANALYZE`);
    const record = await new Run({
      playbook: await loadPlaybook('query-plan'),
      subject,
      target: { name: 'bench', db: postgres.url },
      prompts: { confirm: () => Promise.resolve(false), secret: () => Promise.resolve(undefined) },
    }).all();
    if (record.failure) throw new Error(record.failure.message);
    return record;
  } finally {
    await postgres.stop();
  }
}

/** Gives the records' names. */
export async function storeCopies(
  folder: string,
  record: Investigation,
  subjects: Subject[],
): Promise<string[]> {
  await mkdir(folder, { recursive: true });
  const names: string[] = [];
  for (const [index, subject] of subjects.entries()) {
    const startedAt = new Date(Date.parse(record.startedAt) - index * 60_000).toISOString();
    const copy = { ...record, id: randomUUID(), startedAt, subject };
    names.push(recordName(copy));
    await writeFile(path.join(folder, recordName(copy)), recordJson(copy));
  }
  return names;
}
