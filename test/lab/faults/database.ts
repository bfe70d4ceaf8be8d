// A held lock, needless JIT and a slow clock.
import { quote } from '../../../src/target/quote';
import type { Guest } from '../guest';
import { keepRunning, prepareServer, PSQL, untilRow, type TriageFault } from './server';

const HOLDER = "FROM pg_stat_activity WHERE application_name = 'migration'";

/** A session that runs this, and then forgets to commit. */
const hold = (sql: string) => async (guest: Guest) => {
  const end = await keepRunning(
    guest,
    `{ echo ${quote(`BEGIN; ${sql};`)}; sleep infinity; } | PGAPPNAME=migration ${PSQL}`,
  );
  await untilRow(guest, `SELECT ${HOLDER} AND state = 'idle in transaction' AND query NOT LIKE 'BEGIN%'`);
  return async () => {
    await end();
    await untilRow(guest, `SELECT ${HOLDER} HAVING count(*) = 0`);
  };
};

const jitAbove = (cost: number) => async (guest: Guest) => {
  await guest.sql(`ALTER ROLE postgres SET jit = on; ALTER ROLE postgres SET jit_above_cost = ${cost}`);
  return () => guest.sql('ALTER ROLE postgres RESET ALL');
};

function slowClock(name: string, clocksource: string, statement: string): TriageFault {
  return {
    name,
    title: 'EXPLAIN ANALYZE takes far longer than the query',
    summary: `The kernel tells the time by ${clocksource}`,
    prepare: prepareServer,
    async setUp(guest) {
      await guest.setClocksource(clocksource);
      return () => guest.setClocksource('tsc');
    },
    statement,
    playbook: 'explain-overhead',
    finding: 'slow-clock',
  };
}

const LOCK = { prepare: prepareServer, playbook: 'off-cpu', finding: 'lock-wait' };

export const DATABASE_FAULTS: TriageFault[] = [
  {
    ...LOCK,
    name: 'held-lock',
    title: 'A query of a hundred rows hangs',
    summary: 'A migration altered the table, and never committed',
    setUp: hold('ALTER TABLE customers ADD COLUMN email text'),
    setUpHarmless: hold('UPDATE customers SET credit = 1'),
    statement: 'SELECT sum(credit) FROM customers',
  },
  {
    ...LOCK,
    name: 'held-row-lock',
    title: 'An update of one row hangs',
    summary: 'Another session updated the row, and never committed',
    setUp: hold('UPDATE customers SET credit = 1 WHERE id = 7'),
    setUpHarmless: hold('UPDATE customers SET credit = 1 WHERE id = 8'),
    statement: 'UPDATE customers SET credit = credit + 10 WHERE id = 7',
    allowWrites: true,
  },
  {
    name: 'needless-jit',
    title: 'A query of twenty rows takes a noticeable time',
    summary: "A subquery that never runs lifts the plan's cost above jit_above_cost",
    prepare: prepareServer,
    setUp: jitAbove(100_000),
    setUpHarmless: jitAbove(10_000_000),
    statement:
      'SELECT sum(CASE WHEN n < 0 THEN (SELECT count(*) FROM orders WHERE id > n) ELSE n END) FROM generate_series(1, 20) AS n',
    playbook: 'query-plan',
    finding: 'jit-overhead',
  },
  slowClock('slow-clock', 'hpet', 'SELECT count(*) FROM generate_series(1, 10000)'),
  slowClock(
    'slow-clock-acpi',
    'acpi_pm',
    'SELECT count(*) FROM customers AS a, customers AS b WHERE a.id <> b.id',
  ),
];
