// pgplumb run --all: every statement of a file, and their ranking.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { investigateEach, type Outcome, type SqlFile } from '../app/investigate-all';
import { namesWithoutValues } from '../app/parameters';
import { rank, type Ranked, timeTaken } from '../app/ranking';
import { summarize } from '../app/summary';
import { Failure, messageOf } from '../errors';
import type { Playbook } from '../playbook/playbook';
import { oneLine, printable } from '../printable';
import { jsonText } from '../record/file';
import type { Investigation } from '../record/investigation';
import { NEEDS, recordWithHints, withHints } from '../record/needs';
import { canInvestigate } from '../sql/investigable';
import { MAX_SQL_FILE_BYTES, splitStatements } from '../sql/split';
import { subjectOf } from '../sql/subject';
import { readText } from '../text';
import { renderProblemsText } from '../view/text/record';
import { Terminal } from '../view/text/terminal';
import { counted, optionalFigure } from '../view/wording';
import { FLAG_HINTS, flagHintsFor } from './hints';
import { outFilesIn } from './out-file';
import { EXIT_STATUS, exitStatusOf, tell, terminalStyle } from './output';
import { terminalPrompts } from './prompts';
import { refuseUnusedParameters } from './subject';
import { targetFromFlags } from './target-flags';
import { interruption, type RunFlags, runInTerminal } from './terminal-run';

type Result = { record: Investigation };
/** A record may weigh megabytes, so it is kept only to be printed as JSON. */
type Row = Ranked & Partial<Result> & { status: number };

const SQL_PREVIEW = /^(.{40}).{2,}$/u;

async function readSqlFile(file: string): Promise<SqlFile> {
  if (/:\d+$/.test(file) && !existsSync(file))
    throw new Failure('input', '--all takes a whole file. Leave out the line, or --all.');
  const text = await readText(file, MAX_SQL_FILE_BYTES);
  const statements = splitStatements(text).filter(canInvestigate);
  if (statements.length === 0) throw new Failure('input', `${file} holds no statement to investigate.`);
  return { text, statements, name: file === '-' ? undefined : path.resolve(file) };
}

/** Prints what one statement came to, at once, since a file can take minutes. */
function report(outcome: Outcome<Result>, { json, param }: RunFlags): Row {
  const { line, text: sql } = outcome.statement;
  if (!('result' in outcome)) {
    const skipped =
      'write' in outcome ? `This statement ${outcome.write}. ${NEEDS.writes}.` : outcome.refusal;
    const missing = 'subject' in outcome && outcome.subject ? namesWithoutValues(outcome.subject, param) : [];
    tell(`pgplumb: Line ${line} was not run. ${withHints(skipped, flagHintsFor(missing))}`);
    return { line, sql, skipped, status: EXIT_STATUS.input };
  }
  const { record } = outcome.result;
  const shown = recordWithHints(record, FLAG_HINTS);
  if (!json) process.stdout.write(renderProblemsText(shown, terminalStyle()));
  if (shown.failure && shown.status !== 'cancelled') tell(`pgplumb: Line ${line}: ${shown.failure.message}`);
  const result = { record: record.id, summary: summarize(record) };
  return { line, sql, result, status: exitStatusOf(record), ...(json && { record }) };
}

function rankingText(rows: Row[]): string {
  const terminal = new Terminal(terminalStyle());
  const cells = rank(rows).map((row) => [
    { text: optionalFigure(timeTaken(row), 'ms') ?? '', right: true },
    { text: `line ${row.line}` },
    { text: printable(oneLine(row.sql)).replace(SQL_PREVIEW, '$1…'), style: 'cyan' as const },
    { text: printable(row.result?.summary.verdict.headline ?? 'Not run') },
  ]);
  const title = terminal.wrap(`${counted(rows.length, 'statement')}, the slowest first`, 'bold');
  return `${[...title, ...terminal.columns(cells)].join('\n')}\n`;
}

function rowsJson(rows: Row[]): string {
  const statements = rows.map((row) => {
    const { line, sql, record, skipped } = row;
    return { line, text: sql, timeMs: timeTaken(row), skipped, record };
  });
  return jsonText({ statements });
}

export async function runAll(playbook: Playbook, file: string | undefined, flags: RunFlags): Promise<void> {
  if (file === undefined) throw new Failure('input', '--all needs a SQL file, or - for standard input.');
  if (!playbook.subjects.includes('statement'))
    throw new Failure(
      'input',
      `The playbook ${playbook.id} investigates no statements, so it cannot take --all.`,
    );
  const sqlFile = await readSqlFile(file);
  const { text, statements } = sqlFile;
  if (flags.param)
    refuseUnusedParameters(
      statements.map((statement) => subjectOf(text, statement)),
      flags.param,
    );
  const target = targetFromFlags(flags);
  const outFiles = flags.out === undefined ? undefined : await outFilesIn(flags.out, file, statements);
  const signal = interruption();

  const rows: Row[] = [];
  const outcomes = investigateEach(sqlFile, {
    playbook,
    target,
    signal,
    prompts: terminalPrompts(flags),
    allowWrites: flags.allowWrites,
    valuesFor: () => flags.param ?? {},
    async investigate(options, statement) {
      tell(`[${rows.length + 1} of ${statements.length}] The statement at line ${statement.line}`);
      const tellCost = !rows.some(({ result }) => result);
      return { record: await runInTerminal(options, { signal, out: outFiles?.get(statement), tellCost }) };
    },
  });
  try {
    for await (const outcome of outcomes) {
      rows.push(report(outcome, flags));
      await outFiles?.get(outcome.statement)?.saved();
    }
    process.exitCode = rows.reduce((highest, { status }) => Math.max(highest, status), 0);
  } catch (error) {
    const rest = statements.slice(rows.length);
    for (const { line, text: sql } of rest) rows.push({ line, sql, skipped: messageOf(error), status: 0 });
    throw error;
  } finally {
    if (flags.json) process.stdout.write(rowsJson(rows));
    else if (rows.some(({ result }) => result)) process.stdout.write(rankingText(rows));
  }
}
