// Each column's possible types and data shapes, as SQL over the row's number `g`, and the values that it then holds.
import { createHash } from 'node:crypto';
import type { Random } from './random';

export interface Shape {
  type: string;
  value: string;
}

export const TENANTS = 40;
export const ROWS_PER_OWNER = 20;
export const STATUS = { usual: 'done', common: 'open', rare: 'pending' };
/** Every row whose number this divides is soft-deleted. */
export const DELETED_EVERY = 19;

const TEXT = ['text', 'varchar(255)'];
const INTEGER = ['integer', 'bigint'];
const FIRST_MINUTE = '2024-01-01 00:00:00';

/** Every number below `rows` once, in no order. The factor is prime. */
export const shuffled = (rows: number): string => `(g::bigint * 7919 % ${rows})`;
const hashed = (salt: number, count: number): string => `((hashint4(g # ${salt}) & 2147483647) % ${count})`;

export const SHAPES = {
  id: (random) => ({ type: random.pick(INTEGER), value: 'g' }),
  owner: (random, rows, owners) => ({
    type: random.pick(INTEGER),
    value: random.pick([
      `1 + ${hashed(1, owners)}`,
      `1 + (g - 1)::bigint * ${owners} / ${rows}`,
      `CASE WHEN ${hashed(2, 10)} < 2 THEN 1 ELSE 1 + ${hashed(1, owners)} END`,
      `CASE WHEN ${hashed(2, 10)} > 0 THEN 1 + ${hashed(1, owners)} END`,
    ]),
  }),
  tenant: (random) => ({ type: random.pick([...INTEGER, 'smallint']), value: `1 + ${hashed(3, TENANTS)}` }),
  status: (random) => ({
    type: random.pick(TEXT),
    value: `CASE WHEN g % 997 = 0 THEN '${STATUS.rare}' WHEN ${hashed(4, 4)} = 0 THEN '${STATUS.common}' ELSE '${STATUS.usual}' END`,
  }),
  created: (random, rows) => ({
    type: random.pick(['timestamptz', 'timestamp']),
    value: `timestamp '${FIRST_MINUTE}' + ${random.pick(['g', shuffled(rows)])} * interval '1 minute'`,
  }),
  deleted: () => ({
    type: 'timestamptz',
    value: `CASE WHEN g % ${DELETED_EVERY} = 0 THEN timestamptz '2025-01-01' END`,
  }),
  email: (random) => ({ type: random.pick(TEXT), value: `'User' || g || '@example.com'` }),
  token: (random) => {
    const type = random.pick(['uuid', ...TEXT]);
    return { type, value: `md5(g::text)::${type}` };
  },
  title: (random) => ({ type: random.pick(TEXT), value: `'Item ' || left(md5(g::text), 12)` }),
  amount: (random) => ({ type: random.pick([...INTEGER, 'numeric(12,2)']), value: hashed(5, 100_000) }),
  number: (random, rows) => ({ type: random.pick(INTEGER), value: random.pick(['g', shuffled(rows)]) }),
  tags: () => ({ type: 'text[]', value: `ARRAY['t' || g % 5000, 'c' || g % 7]` }),
  document: () => ({ type: 'jsonb', value: `jsonb_build_object('ref', 'r' || g % 9000, 'size', g % 5)` }),
  place: () => ({
    type: 'point',
    value: `point(${hashed(6, 1e6)} / 1e4::float8, ${hashed(7, 1e6)} / 1e4::float8)`,
  }),
  note: (random) => ({
    type: 'text',
    value: random.pick([
      `repeat('n', ${random.int(10, 60)})`,
      `CASE WHEN g % 3 = 0 THEN repeat('n', 80) END`,
    ]),
  }),
} satisfies Record<string, (random: Random, rows: number, owners: number) => Shape>;

export type Column = keyof typeof SHAPES;

export const emailOf = (row: number): string => `User${row}@example.com`;
export const tokenOf = (row: number): string => createHash('md5').update(String(row)).digest('hex');

export function timeOf(minute: number): string {
  return new Date(Date.parse(`${FIRST_MINUTE}Z`) + minute * 60_000)
    .toISOString()
    .slice(0, 19)
    .replace('T', ' ');
}

export const dayOf = (minute: number): string => timeOf(minute).slice(0, 10);
