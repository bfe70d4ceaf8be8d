// Decides from the parse tree whether a statement may run. It stops accidents, and is no sandbox.
import type { A_Indirection, ColumnRef, FuncCall, Node } from 'libpg-query';
import { Failure } from '../errors';
import { NEEDS } from '../record/needs';
import { unsafeEffectOf } from './unsafe-functions';
import { isGuardedSetting } from './settings';
import { lastName, walk } from './tree';

export const ROLLBACK_LIMITS =
  'A rollback does not undo everything: the statement holds its locks while it runs, leaves dead rows and ' +
  'WAL behind, advances sequences, and fires triggers that may reach outside the database.';

/** The statement would run if the user allowed writes. */
export class WriteRefusal extends Failure {
  /** As in "This statement deletes rows". */
  constructor(readonly action: string) {
    super(
      'input',
      `This statement ${action}, so it was not run. ${NEEDS.writes} to run it several ` +
        `times, each rolled back. ${ROLLBACK_LIMITS}`,
    );
  }
}

const WRITING_NODES = new Map([
  ['InsertStmt', 'writes rows (INSERT)'],
  ['UpdateStmt', 'writes rows (UPDATE)'],
  ['DeleteStmt', 'writes rows (DELETE)'],
  ['MergeStmt', 'writes rows (MERGE)'],
  ['CreateTableAsStmt', 'writes a new table (CREATE ... AS)'],
  ['intoClause', 'writes a new table (SELECT INTO)'],
  ['LockingClause', 'writes row locks (FOR UPDATE or FOR SHARE)'],
]);

const SELECT_ITS_QUERY = 'Select the query inside it, and investigate that.';
const ADVICE = new Map([
  [
    'ExecuteStmt',
    'A prepared statement exists only in its own session. Investigate the query that it stands for.',
  ],
  ['PrepareStmt', SELECT_ITS_QUERY],
  ['DeclareCursorStmt', SELECT_ITS_QUERY],
  ['ViewStmt', SELECT_ITS_QUERY],
  ['CopyStmt', 'Investigate a SELECT of the same rows.'],
  ['RefreshMatViewStmt', "Investigate the view's query."],
  ['CallStmt', 'Investigate the statements inside the procedure.'],
  ['DoStmt', 'Investigate the statements inside the block.'],
]);
const GENERAL_ADVICE = 'Choose a SELECT, VALUES, INSERT, UPDATE, DELETE, MERGE or CREATE TABLE AS.';

/** `(pid).pg_terminate_backend` and `alias.pg_terminate_backend` are calls too. */
function functionsCalledBy(key: string, node: object): string[] {
  if (key === 'FuncCall') return lastName((node as FuncCall).funcname);
  if (key === 'ColumnRef') return lastName((node as ColumnRef).fields?.slice(1));
  if (key !== 'A_Indirection') return [];
  return (node as A_Indirection).indirection?.flatMap((field) => lastName([field])) ?? [];
}

function setConfigEffect({ args = [] }: FuncCall): string | undefined {
  const name = args[0] && 'A_Const' in args[0] ? args[0].A_Const.sval?.sval : undefined;
  if (name === undefined)
    return 'could lift read-only mode or a timeout, as the name of its setting is computed';
  return isGuardedSetting(name) ? `changes \`${name}\`, on which a safe run depends` : undefined;
}

function effectOf(name: string, call: FuncCall): string | undefined {
  if (name === 'set_config') return setConfigEffect(call);
  // Only its form with two arguments runs a query.
  return name === 'ts_rewrite' && call.args?.length === 3 ? undefined : unsafeEffectOf(name);
}

/** Throws unless the statement may run. `command` is its first word, for the message. */
export function guard(root: Node, command: string, allowWrites: boolean): void {
  const type = Object.keys(root)[0] ?? '';
  if (type !== 'SelectStmt' && !WRITING_NODES.has(type)) {
    const advice = ADVICE.get(type) ?? GENERAL_ADVICE;
    throw new Failure(
      'input',
      `This ${command} statement cannot be measured with EXPLAIN ANALYZE. ${advice}`,
    );
  }

  let write: string | undefined;
  walk(root, (key, node) => {
    if (key === 'ExecuteStmt') throw new Failure('input', `EXECUTE cannot be checked. ${ADVICE.get(key)}`);
    write ??= WRITING_NODES.get(key);
    for (const name of functionsCalledBy(key, node)) {
      if (name === 'nextval') write ??= 'writes to a sequence (nextval)';
      if (/^pg_(?:try_)?advisory_xact_lock/.test(name)) write ??= `takes an advisory lock (${name})`;
      const effect = effectOf(name, node);
      if (!effect) continue;
      throw new Failure(
        'input',
        `This statement was not run: it calls \`${name}\`, which ${effect}. Neither read-only mode nor a ` +
          'rollback makes that safe. Take the call out, and investigate the rest.',
      );
    }
  });
  if (write && !allowWrites) throw new WriteRefusal(write);
}
