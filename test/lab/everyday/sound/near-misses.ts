// What a fault is made of is there, and costs this statement nothing.
import { sound } from '../case';
import { STATUS, TENANTS } from '../columns';
import { ginOn, plpgsql, policyOn, wideDocuments } from '../faults/parts';

const SMALL = { rows: 30_000 };

export const NEAR_MISSES = [
  sound('healthy-queue', 'A queue whose finished rows were vacuumed away', (d) => {
    const t = d.table('queue', ['number'], {
      ...SMALL,
      shapes: { number: { value: 'g' } },
      indexes: ['number'],
    });
    d.run(`DELETE FROM ${t.name} WHERE id <= 29000`);
    return {
      sql: `${d.find(t, [], { order: t.ref.number, limit: 10 })} FOR UPDATE SKIP LOCKED`,
      writes: true,
    };
  }),
  sound('few-dead-rows', 'An idle transaction holds back 2% of dead rows', (d) => {
    const t = d.table('child', ['amount'], { rows: 100_000 });
    d.settle();
    d.run(
      { sql: 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1', held: true },
      `DELETE FROM ${t.name} WHERE id % 50 = 0`,
    );
    return { sql: d.find(t, [], { columns: `SUM(${t.ref.amount})` }) };
  }),
  sound('stale-but-harmless', 'The table has doubled since ANALYZE, and the plan is still right', (d) => {
    const t = d.table('log', ['amount'], { rows: 60_000 });
    d.settle();
    d.run(t.insert(t.rows + 1, 2 * t.rows));
    return { sql: d.find(t, [], { columns: `SUM(${t.ref.amount})` }) };
  }),
  sound('harmless-misestimate', 'The planner expects far too few rows, and has only one plan', (d) => {
    const t = d.table('child', ['amount'], { rows: 100_000 });
    return { sql: d.find(t, [`COALESCE(${t.ref.amount}, 0) * 0 = ${d.value(0)}`], { columns: 'COUNT(*)' }) };
  }),
  sound(
    'unrelated-invalid-index',
    'An invalid index, on a column that the statement does not filter',
    (d) => {
      const t = d.table('child', ['owner', 'amount'], { rows: 100_000 });
      d.run({ sql: `CREATE UNIQUE INDEX CONCURRENTLY ON ${t.name} (${t.column.owner})`, failsWith: '23505' });
      return { sql: d.find(t, [], { columns: `SUM(${t.ref.amount})` }) };
    },
  ),
  sound('matched-partial-index', "The statement has a partial index's predicate", (d) => {
    const t = d.table('queue', ['status', 'created'], SMALL);
    d.run(`CREATE INDEX ON ${t.name} (${t.column.created}) WHERE ${t.column.status} = '${STATUS.rare}'`);
    return { sql: d.find(t, [`${t.ref.status} = '${STATUS.rare}'`], { order: t.ref.created, limit: 10 }) };
  }),
  sound('cheap-trigger', 'A trigger stamps each of 30 updated rows', (d) => {
    const t = d.table('child', ['created', 'amount'], SMALL);
    const stamp = plpgsql(d, 'stamp', '() RETURNS trigger', `NEW.${t.column.created} := now(); RETURN NEW;`);
    d.run(`CREATE TRIGGER stamp BEFORE UPDATE ON ${t.name} FOR EACH ROW EXECUTE FUNCTION ${stamp}()`);
    return {
      sql: `UPDATE ${t.from} SET ${t.column.amount} = 1 WHERE ${t.ref.id} <= ${d.value(30)}`,
      writes: true,
    };
  }),
  sound('cheap-function', 'A function looks each of 25 rows up by index', (d) => {
    const child = d.table('child', ['owner'], { ...SMALL, indexes: ['owner'] });
    const parent = d.table('parent', [], { rows: child.owners });
    const body = `RETURN (SELECT count(*) FROM ${child.name} WHERE ${child.column.owner} = wanted);`;
    const count = plpgsql(d, 'count_for', '(wanted bigint) RETURNS bigint STABLE', body);
    return {
      sql: d.find(parent, [], {
        columns: `${count}(${parent.ref.id})`,
        order: `${parent.ref.id} DESC`,
        limit: 25,
      }),
    };
  }),
  sound('cheap-policy', 'A policy on an indexed tenant', (d) => {
    const t = d.table('child', ['tenant', 'amount'], { rows: 60_000, indexes: ['tenant'] });
    policyOn(d, t, `${t.column.tenant} = current_setting('app.tenant')::int`);
    return {
      sql: d.find(t, [], { columns: `SUM(${t.ref.amount})` }),
      settings: [`SET app.tenant = ${d.random.int(1, TENANTS)}`],
      needsApplicationRole: true,
    };
  }),
  sound('unread-documents', 'Large values in TOAST, which the statement leaves there', (d) => {
    const t = wideDocuments(d, ['region']);
    return { sql: d.find(t, [`${t.ref.document} IS NOT NULL`], { columns: t.ref.id }) };
  }),
  sound('short-pending-list', 'A GIN index with a few pending entries', (d) => {
    const t = d.table('log', ['tags'], SMALL);
    d.run(ginOn(t, t.column.tags));
    d.settle();
    d.run(t.insert(t.rows + 1, t.rows + 100));
    return { sql: d.find(t, [`${t.ref.tags} @> ${d.value('{t17}')}::text[]`]) };
  }),
  sound('short-tuple-list', 'Ten pairs in an IN list', (d) => {
    const shapes = { owner: { value: 'g / 100' }, number: { value: 'g % 100' } };
    const t = d.table('detail', ['owner', 'number'], { ...SMALL, shapes, indexes: [['owner', 'number']] });
    const pairs = Array.from({ length: 10 }, (_, n) => `(${d.value(n * 7)}, ${d.value(n)})`);
    return { sql: d.find(t, [`(${t.ref.owner}, ${t.ref.number}) IN (${pairs.join(', ')})`]) };
  }),
];
