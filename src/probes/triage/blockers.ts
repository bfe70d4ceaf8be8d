// Who holds the lock that a backend waits for? The session at the end of the queue is the one to talk to.
import * as z from 'zod';
import type { Block } from '../../record/blocks';
import type { Evidence } from '../../record/investigation';
import { codeSpan } from '../../record/prose';
import { BLOCKERS } from '../../sampling/blockers';
import { findEvidence, rowsOf } from '../../sampling/evidence';
import type { Reading } from '../probe';

export const blockerFacts = z.object({
  lockName: z.string().describe('The lock that was asked for, in words'),
  blockerPid: z
    .number()
    .describe('The session that holds the lock and waits for nobody; 0 for a prepared transaction'),
  blockerState: z.string().describe('Its state, such as "idle in transaction"'),
  blockerApplication: z.string().describe('Its application_name'),
  blockerAgeMs: z.number().describe('The age of its transaction'),
  blockerRole: z.string().describe('Its role, quoted as SQL needs it'),
  blockerTransactionStart: z
    .string()
    .describe('Its `xact_start`, which tells this transaction from its next'),
  blockerIdleSince: z
    .string()
    .describe('Its `state_change`, when it holds an advisory lock outside any transaction'),
});

export function blockersOf(evidence: readonly Evidence[]): Reading<z.infer<typeof blockerFacts>> {
  const kept = findEvidence(evidence, BLOCKERS);
  const blockers = (kept ? rowsOf(kept) : []).map(
    ({ pid, state, application, role, quoted_role, age_ms, began, changed, waiting, wanted }) => ({
      pid: Number(pid),
      state: pid === '0' ? 'a prepared transaction' : (state ?? 'hidden from this role'),
      application: application || undefined,
      role,
      ageMs: age_ms ? Number(age_ms) : undefined,
      quotedRole: quoted_role ?? undefined,
      began: began ?? undefined,
      idleSince: (state === 'idle' && changed) || undefined,
      waiting: waiting === 't',
      wanted: wanted?.replace(/`(.*)`$/s, (_, table: string) => codeSpan(table)),
    }),
  );
  const [root] = blockers;
  if (!root || root.waiting) return { facts: {}, blocks: [] };
  const table: Block = {
    kind: 'table',
    title: 'Sessions in the way',
    columns: [
      ...['PID', 'State', 'Application', 'Role'].map((label) => ({ label })),
      { label: 'Transaction age', unit: 'ms' },
      { label: 'Itself blocked' },
    ],
    rows: blockers.map(({ pid, state, application = '', role, ageMs, waiting }) => [
      String(pid),
      state,
      application,
      role ?? null,
      ageMs ?? null,
      waiting ? 'yes' : 'no',
    ]),
  };
  return {
    facts: {
      lockName: root.wanted,
      blockerPid: root.pid,
      blockerState: root.state,
      blockerApplication: root.application,
      blockerAgeMs: root.ageMs,
      blockerRole: root.quotedRole,
      blockerTransactionStart: root.began,
      blockerIdleSince: root.idleSince,
    },
    blocks: [table],
  };
}
