// A missing index, in a statement that must first be made fit to run.
import { fault } from '../case';
import type { Draft } from '../draft';
import { indexOn, SCAN } from './parts';

function unindexed(d: Draft) {
  const t = d.table('child', ['owner', 'amount']);
  const owner = d.someOwner(t);
  const find = (condition: string) => `SELECT ${t.all} FROM ${t.from} WHERE ${condition}`;
  return { t, owner, find, sql: find(`${t.ref.owner} = ${owner}`), cure: indexOn(t, t.column.owner) };
}

export const AS_HANDED_IN = [
  fault('from-server-log', SCAN, "Pasted from the server's log, with its `DETAIL: parameters`", (d) => {
    const { t, owner, find, sql, cure } = unindexed(d);
    const prefix = '2025-03-04 10:15:02.118 UTC [4711]';
    const log = `${prefix} LOG:  duration: 31.407 ms  execute <unnamed>: ${find(`${t.ref.owner} = $1`)}
${prefix} DETAIL:  parameters: $1 = '${owner}'`;
    return { sql, cure, handedIn: { sql: log, parameters: {} } };
  }),
  fault('optional-filter', SCAN, '`$1 IS NULL OR …`, where PostgreSQL cannot infer the type', (d) => {
    const { t, owner, find, sql, cure } = unindexed(d);
    const parameters = { 1: String(owner), 2: String(owner) };
    return { sql, cure, handedIn: { sql: find(`($1 IS NULL OR ${t.ref.owner} = $2)`), parameters } };
  }),
];
