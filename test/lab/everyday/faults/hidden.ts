// Causes that a plan does not show: dead rows, triggers, functions, policies, TOAST and waits.
import { fault, type Recipe, type SetupStep } from '../case';
import type { Draft } from '../draft';
import { ginOn, indexOn, plpgsql, policyOn, wideDocuments } from './parts';

const END_IDLE_TRANSACTIONS = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE state = 'idle in transaction';
SELECT pg_sleep(0.1);`;

/** A queue whose finished rows were deleted, and cannot be vacuumed away. */
function deadRows(d: Draft, holder: SetupStep, release: string): Recipe {
  const t = d.table('queue', ['number'], {
    rows: 400_000,
    shapes: { number: { value: 'g' } },
    indexes: ['number'],
  });
  d.settle();
  d.run(
    holder,
    `DELETE FROM ${t.name} WHERE id <= ${t.rows - d.random.int(500, 2000)}`,
    `VACUUM ANALYZE ${t.name}`,
  );
  const sql = d.random.pick([
    d.find(t, [], { order: `${t.ref.number} ASC`, limit: 1 }),
    d.find(t, [], { columns: `COUNT(${t.ref.note})` }),
  ]);
  return { sql, cure: `${release} VACUUM ${t.name};` };
}

function unindexedForeignKey(d: Draft, clause: string): Recipe {
  const child = d.table('child', ['owner'], { rows: 80_000 });
  const parent = d.table('parent', [], { rows: child.owners + 12 });
  d.run(
    `ALTER TABLE ${child.name} ADD FOREIGN KEY (${child.column.owner}) REFERENCES ${parent.name} ${clause}`,
  );
  return {
    sql: `DELETE FROM ${parent.from} WHERE ${parent.ref.id} > ${d.value(child.owners)}`,
    writes: true,
    cure: indexOn(child, child.column.owner),
  };
}

export const HIDDEN = [
  fault('dead-rows-session', 'dead-rows', 'An idle transaction keeps deleted rows from VACUUM', (d) =>
    deadRows(
      d,
      { sql: 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1', held: true },
      END_IDLE_TRANSACTIONS,
    ),
  ),
  fault('dead-rows-prepared', 'dead-rows', 'A forgotten prepared transaction does', (d) =>
    deadRows(
      d,
      { sql: `BEGIN; SELECT txid_current(); PREPARE TRANSACTION 'it''s 42'` },
      `ROLLBACK PREPARED 'it''s 42';`,
    ),
  ),
  fault('dead-rows-slot', 'dead-rows', 'The slot of a standby that is gone does', (d) =>
    deadRows(
      d,
      { sql: `SELECT pg_create_physical_replication_slot('old_replica')`, abandonedSlot: 'old_replica' },
      `SELECT pg_drop_replication_slot('old_replica');`,
    ),
  ),
  fault('bloated-table', 'dead-rows', 'Most rows were deleted, and nothing has vacuumed the table', (d) => {
    const t = d.table('log', ['amount'], { rows: 90_000, shapes: { note: { value: `repeat('n', 1700)` } } });
    d.settle();
    d.run(`DELETE FROM ${t.name} WHERE id % 200 <> 0`, `ANALYZE ${t.name}`);
    return { sql: d.find(t, [], { columns: `SUM(${t.ref.amount})` }), cure: `VACUUM FULL ${t.name};` };
  }),
  fault('foreign-key', 'slow-trigger', 'A DELETE scans the children for each row', (d) =>
    unindexedForeignKey(d, d.random.pick(['', 'ON DELETE CASCADE', 'ON DELETE SET NULL'])),
  ),
  fault('deferred-foreign-key', 'slow-trigger', 'The same, at COMMIT', (d) =>
    unindexedForeignKey(d, 'DEFERRABLE INITIALLY DEFERRED'),
  ),
  fault('costly-trigger', 'slow-trigger', 'A trigger scans another table for each row', (d) => {
    const child = d.table('child', ['owner', 'amount'], { rows: 80_000 });
    const parent = d.table('parent', ['amount'], { rows: child.owners });
    const { amount, owner } = child.column;
    const body = `NEW.${parent.column.amount} := (SELECT sum(${amount}) FROM ${child.name} WHERE ${owner} = NEW.id); RETURN NEW;`;
    const total = plpgsql(d, 'keep_total', '() RETURNS trigger', body);
    d.run(
      `CREATE TRIGGER keep_total BEFORE UPDATE ON ${parent.name} FOR EACH ROW EXECUTE FUNCTION ${total}()`,
    );
    return {
      sql: `UPDATE ${parent.from} SET ${parent.column.note} = ${d.value('seen')} WHERE ${parent.ref.id} BETWEEN ${d.value(100)} AND ${d.value(111)}`,
      writes: true,
      cure: indexOn(child, owner),
    };
  }),
  fault(
    'costly-function',
    'costly-function',
    'A function in the select list scans a table for each row',
    (d) => {
      const child = d.table('child', ['owner', 'amount'], { rows: 80_000 });
      const parent = d.table('parent', [], { rows: child.owners });
      const query = `SELECT count(*) FROM ${child.name} WHERE ${child.column.owner} = wanted`;
      const signature = '(wanted bigint) RETURNS bigint STABLE';
      if (d.random.chance(50)) plpgsql(d, 'count_for', signature, `RETURN (${query});`);
      else d.run(`CREATE FUNCTION ${d.qualified('count_for')}${signature} LANGUAGE sql AS $$ ${query} $$`);
      const columns = `${parent.ref.id}, ${d.qualified('count_for')}(${parent.ref.id})`;
      return {
        sql: d.find(parent, [], { columns, order: `${parent.ref.id} DESC`, limit: 12 }),
        cure: indexOn(child, child.column.owner),
      };
    },
  ),
  fault(
    'costly-policy',
    ['costly-function', 'row-security'],
    "A policy's function scans a table for each row",
    (d) => {
      const grants = d.table('sibling', ['number'], {
        rows: 60_000,
        shapes: { number: { value: '60001 - g' } },
      });
      const t = d.table('child', ['title'], { rows: 20_000 });
      const body = `RETURN (SELECT count(*) > 0 FROM ${grants.name} WHERE ${grants.column.number} = wanted);`;
      policyOn(d, t, `${plpgsql(d, 'may_see', '(wanted bigint) RETURNS boolean STABLE', body)}(id)`);
      return {
        sql: d.find(t, [`${t.ref.id} > ${d.value(d.someRow(t))}`], { order: t.ref.id, limit: 15 }),
        needsApplicationRole: true,
        cure: indexOn(grants, grants.column.number),
      };
    },
  ),
  fault('toasted-document', 'toast-reads', 'Each `->>` fetches a large value from TOAST again', (d) => {
    const keys = [
      'region',
      'state',
      'size',
      'kind',
      'source',
      'grade',
      'currency',
      'channel',
      'locale',
      'version',
    ];
    const t = wideDocuments(d, keys);
    const values = (value: (key: string) => string) => [t.ref.id, ...keys.map(value)].join(', ');
    const record = `jsonb_to_record(${t.ref.document}) AS once (${keys.map((key) => `${key} text`).join(', ')})`;
    return {
      sql: d.find(t, [], { columns: values((key) => `${t.ref.document} ->> '${key}'`) }),
      rewrite: d.find(t, [], { columns: values((key) => `once.${key}`), from: `${t.from}, ${record}` }),
    };
  }),
  fault('gin-pending-list', 'gin-pending-list', "Every search reads a GIN index's long pending list", (d) => {
    const shapes = { tags: { value: `ARRAY['k' || g]` }, note: { value: `repeat('n', 400)` } };
    const t = d.table('log', ['tags'], { rows: 100_000, shapes });
    d.run(ginOn(t, t.column.tags));
    d.settle();
    const tags = `ARRAY['k' || g, 'l' || g, 'm' || g, 'n' || g]`;
    d.run(t.insert(t.rows + 1, t.rows + 20_000, { tags }), `ANALYZE ${t.name}`);
    const wanted = Array.from({ length: 12 }, () => `k${d.someRow(t)}`);
    return {
      sql: d.find(t, [`${t.ref.tags} && ${d.value(`{${wanted.join(',')}}`)}::text[]`], { columns: t.ref.id }),
      cure: `SELECT gin_clean_pending_list(indexrelid) FROM pg_index WHERE NOT indisunique AND indrelid = $$${t.name}$$::regclass;`,
    };
  }),
  fault(
    'subtransactions',
    'subtransaction-overflow',
    'An open transaction has over 64 subtransactions',
    (d) => {
      const t = d.table('log', ['number'], { rows: 0, owners: 1 });
      const eachInItsOwn = (count: number, insert: string) =>
        `DO $$ BEGIN FOR n IN 1..${count} LOOP BEGIN ${insert}; EXCEPTION WHEN unique_violation THEN NULL; END; END LOOP; END $$`;
      const holder = `BEGIN; CREATE TEMP TABLE import (n int); ${eachInItsOwn(100, 'INSERT INTO import VALUES (n)')}`;
      d.run(
        { sql: holder, held: true },
        eachInItsOwn(130_000, `INSERT INTO ${t.name} (id, ${t.column.number}) VALUES (n, hashint4(n))`),
        `CREATE INDEX scattered ON ${t.name} (${t.column.number}); CLUSTER ${t.name} USING scattered`,
      );
      return { sql: d.find(t, [], { columns: 'COUNT(*)' }), cure: END_IDLE_TRANSACTIONS };
    },
  ),
  // The cure is to bring the standby back. Not waiting for it gives up what it is there for.
  fault('absent-standby', 'commit-wait', 'A commit waits for a synchronous standby that is gone', (d) => {
    const t = d.table('log', [], { rows: 100 });
    d.settle();
    d.run(
      `ALTER TABLE ${t.name} SET LOGGED`,
      `ALTER SYSTEM SET synchronous_standby_names = 'replica1'`,
      'SELECT pg_reload_conf(), pg_sleep(0.5)',
    );
    return { sql: `INSERT INTO ${t.name} (id) VALUES (0)`, hangs: true };
  }),
];
