// The planner is misinformed or ill set, or planning and compiling are themselves the cost.
import { fault } from '../case';
import { STATUS } from '../columns';
import type { Table } from '../draft';
import { joined, turnOff } from './parts';

const SMALL_WORK_MEM = [`SET work_mem = '256kB'`];

export const PLANNER = [
  fault(
    'stale-statistics',
    'stale-statistics',
    'A bulk load brought a value that the statistics lack',
    (d) => {
      const shapes = { status: { value: `'${STATUS.usual}'` }, number: { value: 'g' } };
      const [a, b] = (['child', 'sibling'] as const).map((entity) =>
        d.table(entity, ['status', 'number'], { rows: 4000, shapes, indexes: ['status'] }),
      ) as [Table, Table];
      d.settle();
      d.run(
        ...[a, b].map((t) =>
          t.insert(t.rows + 1, t.rows + d.random.int(900, 1200), { status: `'imported'` }),
        ),
      );
      return {
        sql: d.select({
          columns: 'COUNT(*)',
          from: `${a.from} INNER JOIN ${b.from} ON ${a.ref.number} = ${b.ref.number}`,
          where: [a, b].map(({ ref }) => `${ref.status} = ${d.value('imported')}`),
        }),
        cure: `ANALYZE ${a.name}, ${b.name};`,
      };
    },
  ),
  fault(
    'correlated-columns',
    'misestimate',
    'Three columns say the same, and their shares are multiplied',
    (d) => {
      const keys = ['tenant', 'number', 'amount'] as const;
      const same = { type: 'integer', value: 'g / 900' };
      const shapes = { tenant: same, number: same, amount: same };
      const { name, column } = d.table('child', [...keys, 'email'], {
        rows: 90_000,
        shapes,
        indexes: [[...keys]],
      });
      const value = d.random.int(1, 98);
      return {
        sql: d.select({
          columns: 'COUNT(*)',
          from: `${name} a JOIN ${name} b ON a.${column.email} = b.${column.email} AND a.id <> b.id`,
          where: ['a', 'b'].flatMap((alias) =>
            keys.map((key) => `${alias}.${column[key]} = ${d.value(value)}`),
          ),
        }),
        cure: `CREATE STATISTICS together ON ${keys.map((key) => column[key]).join(', ')} FROM ${name}; ANALYZE ${name};`,
      };
    },
  ),
  fault('hash-joins-off', 'planner-setting', 'Hash and merge joins are turned off', (d) => {
    const t = d.table('child', ['owner'], { rows: 2000, owners: 600 });
    const parent = d.table('parent', ['amount'], { rows: t.owners, primaryKey: false });
    return {
      sql: d.select({ columns: `SUM(${parent.ref.amount})`, from: joined(parent, t) }),
      cure: turnOff(d, ['enable_hashjoin', 'enable_mergejoin']),
    };
  }),
  fault('heap-fetches', 'heap-fetches', 'An index-only scan visits the table for every row', (d) => {
    const shapes = { number: { value: 'hashint4(g)' }, note: { value: `repeat('n', 200)` } };
    const t = d.table('log', ['number', 'amount'], { rows: 200_000, shapes, indexes: ['number'] });
    d.settle();
    // One change in each block, and too few in all for the statistics to be stale.
    d.run(`DELETE FROM ${t.name} WHERE id % 25 = 0`);
    return {
      sql: d.select({ columns: 'COUNT(*)', from: t.from, where: [`${t.ref.number} > ${d.value(0)}`] }),
      cure: `VACUUM ${t.name};`,
    };
  }),
  // On a quick disk more work_mem seldom gains 3x, so the spills have no reference cure.
  fault('sort-spill', 'disk-spill', 'A sort of rows that are all needed goes to disk', (d) => {
    const t = d.table('child', ['amount'], { rows: 150_000 });
    const rank = `SELECT RANK() OVER (ORDER BY ${t.ref.amount}) AS place, ${t.ref.note} FROM ${t.from}`;
    return {
      sql: `SELECT AVG(place), COUNT(${t.column.note}) FROM (${rank}) ranked`,
      settings: SMALL_WORK_MEM,
    };
  }),
  fault(
    'distinct-spill',
    'disk-spill',
    '`count(DISTINCT …)` sorts on disk, which its node does not say',
    (d) => {
      const t = d.table('log', ['token'], { rows: 120_000 });
      return { sql: d.find(t, [], { columns: `COUNT(DISTINCT ${t.ref.token})` }), settings: SMALL_WORK_MEM };
    },
  ),
  fault(
    'needless-jit',
    'jit-overhead',
    "A branch that never runs lifts the plan's cost, and it is compiled",
    (d) => {
      const child = d.table('child', ['owner', 'amount'], { rows: 60_000 });
      const parent = d.table('parent', ['amount'], { rows: child.owners });
      const total = `(SELECT SUM(${child.ref.amount}) FROM ${child.from} WHERE ${child.ref.owner} = ${parent.ref.id})`;
      const columns = `SUM(CASE WHEN ${parent.ref.amount} < 0 THEN ${total} ELSE ${parent.ref.amount} END)`;
      return { sql: d.find(parent, [], { columns }), needsJit: true, cure: 'SET jit = off;' };
    },
  ),
  // The cure is for the application to pass the time, which a pasted statement cannot do.
  fault(
    'now-many-partitions',
    'planning-overhead',
    'With `now()`, hundreds of partitions are planned for a few',
    (d) => {
      const day = (ago: number) => `(current_date + 2 - ${ago})`;
      const bounds = Array.from({ length: 600 }, (_, ago) => `FROM (${day(ago)}) TO (${day(ago - 1)})`);
      const t = d.table('archive', ['created', 'tenant'], {
        rows: 20_000,
        shapes: { created: { type: 'timestamptz', value: `current_date - g * interval '40 minutes'` } },
        partitions: { by: 'created', bounds },
        indexes: [['tenant', 'created']],
      });
      return {
        sql: d.find(t, [`${t.ref.tenant} = ${d.value(4)}`, `${t.ref.created} > now() - interval '2 days'`]),
      };
    },
  ),
];
