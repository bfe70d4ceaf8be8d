// Where --out saves a record. It is checked before the run, so that neither its result nor somebody's file is lost.
import { accessSync, constants, existsSync, mkdirSync, statSync } from 'node:fs';
import path from 'node:path';
import { hasBegun } from '../app/investigate';
import { Failure, messageOf } from '../errors';
import { readRecord, RecordSaver } from '../record/file';
import type { Investigation } from '../record/investigation';
import type { Statement } from '../sql/split';
import { fileProblem } from '../text';

export type OutFile = Pick<RecordSaver, 'save' | 'saved'>;

export async function outFile(file: string): Promise<OutFile> {
  try {
    accessSync(path.dirname(file), constants.W_OK);
  } catch (error) {
    throw new Failure('input', `Cannot save ${file}: ${fileProblem(error)}.`);
  }
  const replacing = existsSync(file);
  if (replacing) await refuseAllButRecords(file);
  const saver = new RecordSaver(file);
  return {
    // A run that never gets going must not replace an earlier record.
    save: (record: Investigation) => void ((hasBegun(record) || !replacing) && saver.save(record)),
    saved: () => saver.saved(),
  };
}

async function refuseAllButRecords(file: string): Promise<void> {
  const stats = statSync(file);
  if (!stats.isFile())
    throw new Failure(
      'input',
      `--out needs a file, and ${file} is not one. To print the record, use --json.`,
    );
  if (stats.size === 0) return;
  await readRecord(file).catch((error: unknown) => {
    throw new Failure('input', `--out replaces only a record that it can read. ${messageOf(error)}`);
  });
}

/** With --all: FOLDER/report-12.plumb.json for line 12 of report.sql, and report-12-2 for a second one on it. */
export async function outFilesIn(
  folder: string,
  sqlFile: string,
  statements: Statement[],
): Promise<Map<Statement, OutFile>> {
  const existing = statSync(folder, { throwIfNoEntry: false });
  if (existing ? !existing.isDirectory() : folder.endsWith('.json'))
    throw new Failure(
      'input',
      `With --all, --out needs a folder for the records, and ${folder} names a file.`,
    );
  try {
    if (!existing) mkdirSync(folder);
  } catch (error) {
    throw new Failure('input', `Cannot make the folder ${folder}: ${fileProblem(error)}.`);
  }
  const stem = sqlFile === '-' ? 'stdin' : path.parse(sqlFile).name;
  const countByLine = new Map<number, number>();
  const files = new Map<Statement, OutFile>();
  for (const statement of statements) {
    const count = (countByLine.get(statement.line) ?? 0) + 1;
    countByLine.set(statement.line, count);
    const name = `${stem}-${statement.line}${count > 1 ? `-${count}` : ''}.plumb.json`;
    files.set(statement, await outFile(path.join(folder, name)));
  }
  return files;
}
