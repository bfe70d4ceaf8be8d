// Steps for `replay`, from captured or constructed evidence.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { PerfScriptReader } from '../../../src/parsers/perf-script';
import type { Summary } from '../../../src/probes/profile/recording';
import type { Evidence, Step } from '../../../src/record/investigation';
import { replay } from '../../playbook/replay';

export const fixture = (name: string) =>
  readFileSync(path.join(import.meta.dirname, '../../fixtures', name), 'utf8');

export const evidence = (name: string, output: string, more: Partial<Evidence> = {}): Evidence => ({
  name,
  kind: 'command',
  command: '',
  output,
  durationMs: 1000,
  ...more,
});

/** As `grep -H` prints them. */
export const files = (name: string, contents: Record<string, string>) =>
  evidence(
    name,
    Object.entries(contents)
      .flatMap(([file, text]) => text.split('\n').map((line) => `${file}:${line}`))
      .join('\n'),
  );

/** The notes around a window of that length, in which the CPUs were idle for `idleSeconds` in all. */
export const clocks = (seconds: number, idleSeconds = 0) =>
  `# clock 100.00 0 0 0 0 0\n# clock ${(100 + seconds).toFixed(2)} 0 0 0 ${idleSeconds * 100} 0\n`;

export function summarise(summary: Summary, perfScript: string) {
  const reader = new PerfScriptReader(summary);
  reader.push(perfScript);
  reader.end();
  return summary.finish().text;
}

/** Reads each step's evidence, beside a workload that succeeded unless the step has its own. */
export function judge(playbook: string, steps: Record<string, Evidence[]>) {
  return replay(playbook, {
    subject: { kind: 'statement', sql: 'SELECT 1' },
    steps: Object.entries(steps).map(
      ([id, items]) => ({ id, status: 'done', evidence: [evidence('workload', ''), ...items] }) as Step,
    ),
  });
}
