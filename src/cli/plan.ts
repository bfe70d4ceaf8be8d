// pgplumb plan: a pasted or saved plan, with no connection.
import path from 'node:path';
import type { Command } from 'commander';
import { exportedRecord } from '../app/export';
import { investigateSavedPlan } from '../engine/saved-plan';
import { Failure } from '../errors';
import { LIMITS } from '../plan/explain';
import { readText } from '../text';
import { exitStatusOf, terminalStyle } from './output';

async function showPlan(file: string, { json }: { json?: boolean }): Promise<void> {
  const name = file === '-' ? 'standard input' : path.basename(file);
  const record = await investigateSavedPlan(await readText(file, LIMITS.characters), name).catch(
    (error: unknown) => {
      throw error instanceof Failure
        ? new Failure('input', `Cannot read a plan from ${name}. ${error.message}`)
        : error;
    },
  );
  const result = { ...record.steps[0]?.plan, findings: record.findings };
  process.stdout.write(
    json
      ? `${JSON.stringify(result, undefined, 2)}\n`
      : await exportedRecord(record, { format: 'text', terminal: terminalStyle() }),
  );
  process.exitCode = exitStatusOf(record);
}

export function addPlanCommand(program: Command): void {
  program
    .command('plan')
    .description('explain a saved plan, with no connection')
    .argument('<file>', "EXPLAIN's output in any format, an auto_explain log, or - for standard input")
    .option('--json', 'print the plan and its findings as JSON')
    .action(showPlan);
}
