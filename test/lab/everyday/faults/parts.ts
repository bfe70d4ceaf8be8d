// Pieces that several kinds are made of.
import { DATABASE } from '../case';
import { timeOf } from '../columns';
import type { Draft, Table, TableOptions } from '../draft';

export const SCAN = 'wasteful-scan';
/** An index that finds far more than is kept: either name is right. */
export const WEAK_INDEX = ['inefficient-index', SCAN];

export const indexOn = (table: Table, ...keys: string[]): string =>
  `CREATE INDEX ON ${table.name} (${keys.join(', ')});`;

export const ginOn = (table: Table, key: string): string =>
  `CREATE INDEX ON ${table.name} USING gin (${key});`;

export const joined = (parent: Table, child: Table, join = 'INNER JOIN'): string =>
  `${parent.from} ${join} ${child.from} ON ${child.ref.owner} = ${parent.ref.id}`;

export function createdWithin(draft: Draft, { ref }: Table, first: number, minutes: number): string[] {
  const [from, to] = [draft.value(timeOf(first)), draft.value(timeOf(first + minutes))];
  return draft.random.chance(50)
    ? [`${ref.created} BETWEEN ${from} AND ${to}`]
    : [`${ref.created} >= ${from}`, `${ref.created} < ${to}`];
}

export function byTime(rows: number, count: number): TableOptions {
  const minutes = Math.ceil((rows + 1) / count);
  const bounds = Array.from(
    { length: count },
    (_, index) => `FROM ('${timeOf(index * minutes)}') TO ('${timeOf((index + 1) * minutes)}')`,
  );
  return { rows, partitions: { by: 'created', bounds } };
}

export function plpgsql(draft: Draft, name: string, signature: string, body: string): string {
  draft.run(
    `CREATE FUNCTION ${draft.qualified(name)}${signature} LANGUAGE plpgsql AS $$ BEGIN ${body} END $$`,
  );
  return draft.qualified(name);
}

export function policyOn(draft: Draft, table: Table, condition: string): void {
  draft.run(
    `ALTER TABLE ${table.name} ENABLE ROW LEVEL SECURITY; CREATE POLICY visible ON ${table.name} USING (${condition})`,
  );
}

/** Documents of some 16 kB, which TOAST holds, each with a few short keys. */
export function wideDocuments(draft: Draft, keys: string[]): Table {
  const short = keys.map((key, index) => `'${key}', 'v' || g % ${index + 3}`);
  const scan = `(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 500) n)`;
  const document = { value: `jsonb_build_object(${short.join(', ')}, 'scan', ${scan})` };
  return draft.table('child', ['document'], { rows: 1500, shapes: { document } });
}

/** Turns settings off for the role or the database, and gives the SQL that undoes it. */
export function turnOff(draft: Draft, settings: string[]): string {
  const { role, random } = draft;
  const scope = random.pick([`ROLE ${role}`, `DATABASE ${DATABASE}`, `ROLE ${role} IN DATABASE ${DATABASE}`]);
  draft.run(...settings.map((name) => `ALTER ${scope} SET ${name} = off`));
  return settings.map((name) => `ALTER ${scope} RESET ${name};`).join(' ');
}
