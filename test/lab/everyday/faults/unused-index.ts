// The index is there, and something keeps the statement from using it.
import { APPLICATION, fault } from '../case';
import { dayOf, emailOf, STATUS, TENANTS, tokenOf } from '../columns';
import type { Draft, TableOptions } from '../draft';
import { indexOn, plpgsql, policyOn, SCAN, turnOff, WEAK_INDEX } from './parts';

/** The cluster's collation is C, unlike most servers'. Not every build has ICU, so this one is the C library's. */
function collated(d: Draft): TableOptions['shapes'] {
  d.run(`CREATE COLLATION ${d.qualified('local')} (locale = 'C.UTF-8')`);
  return { email: { type: `text COLLATE ${d.qualified('local')}` } };
}

export const UNUSED_INDEX = [
  fault('function-on-column', SCAN, '`lower` or `upper` hides an indexed column', (d) => {
    const t = d.table('parent', ['email'], { rows: 100_000, indexes: ['email'] });
    const fold = d.dialect.orm === 'django' ? 'UPPER' : 'LOWER';
    const cast = d.dialect.orm === 'django' ? '::text' : '';
    return {
      sql: d.find(t, [`${fold}(${t.ref.email}${cast}) = ${fold}(${d.value(emailOf(d.someRow(t)))})`]),
      cure: indexOn(t, `${fold}(${t.column.email})`),
    };
  }),
  fault('date-of-timestamp', SCAN, 'An indexed time is cut to its date', (d) => {
    const t = d.table('log', ['created'], { indexes: ['created'] });
    const row = d.someRow(t);
    const { created } = t.ref;
    const date = d.random.pick([`${created}::date`, `DATE(${created})`, `date_trunc('day', ${created})`]);
    const count = (...where: string[]) => d.find(t, where, { columns: 'COUNT(*)' });
    return {
      sql: count(`${date} = ${d.value(dayOf(row))}`),
      rewrite: count(`${created} >= '${dayOf(row)}'`, `${created} < '${dayOf(row + 24 * 60)}'`),
    };
  }),
  fault('cast-of-key', SCAN, 'An integer key is compared as numeric, or as text', (d) => {
    const t = d.table('child', ['amount']);
    const id = d.someRow(t);
    const condition = d.random.pick([
      `${t.ref.id} = ${d.value(id)}::numeric`,
      `CAST(${t.ref.id} AS text) = ${d.value(String(id))}`,
    ]);
    return { sql: d.find(t, [condition]), rewrite: d.find(t, [`${t.ref.id} = ${id}`]) };
  }),
  fault('numeric-in-composite', WEAK_INDEX, "A cast hides an index's last key", (d) => {
    const t = d.table('detail', ['tenant', 'number'], {
      rows: 240_000,
      shapes: { tenant: { value: '1 + (g - 1) / 60000' }, number: { value: '(g - 1) % 60000' } },
      indexes: [['tenant', 'number']],
    });
    const [tenant, number] = [d.value(d.random.int(1, 4)), d.value(d.random.int(1, 59_999))];
    const find = (cast: string) =>
      d.find(t, [`${t.ref.tenant} = ${tenant}`, `${t.ref.number} = ${number}${cast}`]);
    return { sql: find('::numeric'), rewrite: find('') };
  }),
  fault('arithmetic-on-column', SCAN, 'Arithmetic stands on the side of the indexed column', (d) => {
    const t = d.table('child', ['number'], { indexes: ['number'] });
    const number = d.someRow(t);
    return {
      sql: d.find(t, [`${t.ref.number} + 1000 = ${d.value(number + 1000)}`]),
      rewrite: d.find(t, [`${t.ref.number} = ${number}`]),
    };
  }),
  fault('volatile-function', SCAN, 'A function left VOLATILE keeps the index out', (d) => {
    const t = d.table('parent', ['email'], { rows: 50_000, indexes: ['email'] });
    const address = plpgsql(d, 'address_of', '(n int) RETURNS text', `RETURN 'User' || n || '@example.com';`);
    return {
      sql: d.find(t, [`${t.ref.email} = ${address}(${d.value(d.someRow(t))})`]),
      cure: `ALTER FUNCTION ${address} STABLE;`,
    };
  }),
  fault(
    'prefix-under-collation',
    SCAN,
    "`LIKE 'text%'` cannot use an index whose collation is not C",
    (d) => {
      const t = d.table('parent', ['email'], { rows: 120_000, shapes: collated(d), indexes: ['email'] });
      return {
        sql: d.find(t, [`${t.ref.email} LIKE ${d.value(`User${Math.floor(d.someRow(t) / 10)}%`)}`]),
        cure: indexOn(t, `${t.column.email} text_pattern_ops`),
      };
    },
  ),
  fault('other-collation', SCAN, 'The index has another collation than the comparison', (d) => {
    const t = d.table('parent', ['email'], { rows: 150_000, shapes: collated(d) });
    d.run(indexOn(t, `${t.column.email} COLLATE "C"`));
    return {
      sql: d.find(t, [`${t.ref.email} = ${d.value(emailOf(d.someRow(t)))}`]),
      cure: indexOn(t, t.column.email),
    };
  }),
  fault('partial-index-unmatched', SCAN, "The statement lacks a partial index's predicate", (d) => {
    const t = d.table('child', ['owner', 'status']);
    d.run(`CREATE INDEX ON ${t.name} (${t.column.owner}) WHERE ${t.column.status} = '${STATUS.common}'`);
    return {
      sql: d.find(t, [`${t.ref.owner} = ${d.value(d.someOwner(t))}`]),
      cure: indexOn(t, t.column.owner),
    };
  }),
  fault('nulls-last', SCAN, '`DESC NULLS LAST` is not the order of the index', (d) => {
    const t = d.table('child', ['created'], { rows: 120_000, indexes: ['created'] });
    return {
      sql: d.find(t, [], { order: `${t.ref.created} DESC NULLS LAST`, limit: 20 }),
      cure: indexOn(t, `${t.column.created} DESC NULLS LAST`),
    };
  }),
  fault('sort-by-expression', SCAN, 'The order is an expression of the indexed column', (d) => {
    const t = d.table('parent', ['email'], { rows: 80_000, indexes: ['email'] });
    return {
      sql: d.find(t, [], { order: `LOWER(${t.ref.email}) ASC`, limit: 20 }),
      cure: indexOn(t, `lower(${t.column.email})`),
    };
  }),
  fault('sort-by-similarity', SCAN, 'Only a bare, ascending distance can use the index', (d) => {
    const t = d.table('parent', ['place'], { rows: 60_000 });
    d.run(`CREATE INDEX ON ${t.name} USING gist (${t.column.place})`);
    const distance = `${t.ref.place} <-> ${d.value(`(${d.random.int(5, 95)},${d.random.int(5, 95)})`)}::point`;
    const nearest = (order: string) => d.find(t, [], { order, limit: 5 });
    return { sql: nearest(`1 - (${distance}) DESC`), rewrite: nearest(distance) };
  }),
  fault('invalid-index', 'invalid-index', 'A concurrent build failed, and left an invalid index', (d) => {
    const t = d.table('child', ['owner']);
    d.run({
      sql: `CREATE UNIQUE INDEX CONCURRENTLY by_owner ON ${t.name} (${t.column.owner})`,
      failsWith: '23505',
    });
    return {
      sql: d.find(t, [`${t.ref.owner} = ${d.value(d.someOwner(t))}`]),
      cure: `DROP INDEX ${d.qualified('by_owner')}; ${indexOn(t, t.column.owner)}`,
    };
  }),
  fault(
    'index-scans-off',
    'planner-setting',
    'Index scans are turned off for the role or the database',
    (d) => {
      const t = d.table('child', ['owner'], { indexes: ['owner'] });

      return {
        sql: d.find(t, [`${t.ref.owner} = ${d.value(d.someOwner(t))}`]),
        cure: turnOff(d, ['enable_indexscan', 'enable_bitmapscan']),
      };
    },
  ),
  fault('generic-plan', 'generic-plan', 'A generic plan cannot use the partial index', (d) => {
    const t = d.table('queue', ['status']);
    d.run(`CREATE INDEX ON ${t.name} (id) WHERE ${t.column.status} = '${STATUS.rare}'`);
    return {
      sql: d.find(t, [`${t.ref.status} = ${d.dialect.value(STATUS.rare, true)}`], { columns: t.ref.id }),
      settings: ['SET plan_cache_mode = force_generic_plan'],
      cure: 'SET plan_cache_mode = force_custom_plan;',
    };
  }),
  fault(
    'policy-hides-index',
    'row-security',
    'Under a policy, a condition that is not leakproof uses no index',
    (d) => {
      const t = d.table('parent', ['tenant', 'token'], {
        rows: 100_000,
        shapes: { token: { type: 'text' } },
      });
      d.run(
        indexOn(t, `lower(${t.column.token})`),
        `ALTER ROLE ${APPLICATION} SET app.last_tenant = ${TENANTS}`,
      );
      policyOn(d, t, `${t.column.tenant} <= current_setting('app.last_tenant')::int`);
      // The cures are a new column with a new statement, or a weaker policy: neither can be pasted.
      return {
        sql: d.find(t, [`LOWER(${t.ref.token}) = ${d.value(tokenOf(d.someRow(t)))}`]),
        needsApplicationRole: true,
      };
    },
  ),
];
