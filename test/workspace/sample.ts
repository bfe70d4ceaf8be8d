// Constructed records, as small as the editor's logic allows.
import type { Finding, Investigation } from '../../src/record/investigation';
import { splitStatements } from '../../src/sql/split';
import { subjectOf } from '../../src/sql/subject';
import { Mark } from '../../src/workspace/marks';
import { summarize } from '../../src/app/summary';

export function finding(changes: Partial<Finding> = {}): Finding {
  return {
    id: 'slow-clock',
    title: 'Slow clock',
    verdict: 'found',
    severity: 'warning',
    headline: 'The clock is slow',
    message: 'One read takes 1,245 ns.',
    remedies: [],
    steps: [],
    ...changes,
  };
}

export function record(changes: Partial<Investigation> = {}): Investigation {
  return {
    formatVersion: 1,
    id: 'a1',
    pgplumbVersion: '0.1.0',
    startedAt: '2026-01-05T10:00:00.000Z',
    status: 'done',
    playbook: { id: 'triage', title: 'Triage', summary: '' },
    target: { name: 'staging', shell: 'ssh' },
    subject: { kind: 'statement', sql: 'SELECT 1' },
    steps: [],
    findings: [finding()],
    ...changes,
  };
}

export function stepWithPlan(nodes: object[], plan: object = {}) {
  return {
    id: 'plan',
    question: '',
    why: '',
    howToRead: '',
    impact: 'runs-statement' as const,
    runs: '',
    status: 'done' as const,
    facts: {},
    blocks: [],
    evidence: [],
    plan: {
      basis: 'time' as const,
      executed: true,
      outside: [],
      advice: [],
      details: [],
      nodes: nodes.map((node) => ({ type: 'Seq Scan', label: 'Seq Scan', depth: 0, details: [], ...node })),
      ...plan,
    },
  };
}

/** A mark on the file's statement of this index, placed as a run places it. */
export function markOn(text: string, index: number, changes: Partial<Investigation> = {}) {
  const statements = splitStatements(text);
  const subject = subjectOf(text, statements[index], 'a.sql');
  const mark = new Mark(`record-${index}`, subject, summarize(record({ subject, ...changes })));
  mark.place(statements);
  return mark;
}
