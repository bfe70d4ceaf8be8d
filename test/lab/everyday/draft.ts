// What a kind writes its case with: tables, set-up steps and values, each drawn from the seed.
import { APPLICATION, type Case, DATABASE, type Kind, type SetupStep } from './case';
import { type Column, DELETED_EVERY, ROWS_PER_OWNER, type Shape, SHAPES } from './columns';
import { Dialect, ORMS, type Select } from './dialect';
import { type Entity, Names, quoted } from './names';
import { Random } from './random';

export interface Table {
  /** Qualified and quoted, for set-up and cures. */
  name: string;
  /** Its columns, likewise. */
  column: Record<Column, string>;
  rows: number;
  owners: number;
  /** The rest is for the statement, in the ORM's style. */
  from: string;
  ref: Record<Column, string>;
  all: string;
  /** The ORM's default scope: `deleted_at IS NULL`, where the table has soft deletes. */
  live: string[];
  insert(first: number, last: number, values?: Partial<Record<Column, string>>): string;
}

export interface TableOptions {
  rows?: number;
  owners?: number;
  shapes?: Partial<Record<Column, Partial<Shape>>>;
  indexes?: (Column | Column[])[];
  primaryKey?: false;
  /** The bounds of each partition, as `FOR VALUES` takes them. */
  partitions?: { by: Column; bounds: string[] };
}

export class Draft {
  readonly setup: SetupStep[] = [];
  private readonly names: Names;
  private readonly onSearchPath: boolean;
  private unsettled: string[] = [];
  readonly dialect: Dialect;

  /** The tables come from `tableRandom` alone, so that statements can share them. */
  constructor(
    readonly random: Random,
    readonly tableRandom: Random,
    readonly role: string,
  ) {
    const convention = tableRandom.pick(ORMS);
    this.dialect = new Dialect(random === tableRandom ? convention : random.pick(ORMS), random);
    this.names = new Names(tableRandom, convention);
    const schema = quoted(this.names.schema);
    const setsPath = this.names.schema !== 'public' && tableRandom.chance(40);
    this.onSearchPath = setsPath || this.names.schema === 'public';
    this.run(`CREATE SCHEMA IF NOT EXISTS ${schema};
GRANT USAGE ON SCHEMA ${schema} TO ${APPLICATION};
ALTER DEFAULT PRIVILEGES GRANT SELECT, INSERT, UPDATE, DELETE ON TABLES TO ${APPLICATION}`);
    if (setsPath) this.run(`ALTER DATABASE ${DATABASE} SET search_path = ${schema}, public`);
  }

  run(...steps: (string | SetupStep)[]): void {
    this.setup.push(...steps.map((step) => (typeof step === 'string' ? { sql: step } : step)));
  }

  /** Vacuums and analyzes the new tables. Without a call, that is the set-up's last step. */
  settle(): void {
    if (this.unsettled.length > 0) this.run(`VACUUM ANALYZE ${this.unsettled.join(', ')}`);
    this.unsettled = [];
  }

  qualified(name: string): string {
    return `${quoted(this.names.schema)}.${quoted(name)}`;
  }

  table(entity: Entity, wanted: Column[], options: TableOptions = {}): Table {
    const random = this.tableRandom;
    const { rows = random.int(25, 30) * 10_000, indexes = [], partitions } = options;
    const owners = options.owners ?? Math.ceil(rows / ROWS_PER_OWNER);
    const softDeletes: Column[] = random.chance(30) ? ['deleted'] : [];
    const columns = [...new Set<Column>(['id', ...wanted, ...softDeletes, 'note'])].map((key) => ({
      key,
      name: this.names.column(key, entity),
      ...SHAPES[key](random, rows, owners),
      ...options.shapes?.[key],
    }));
    const byKey = (text: (name: string) => string) =>
      Object.fromEntries(columns.map(({ key, name }) => [key, text(name)])) as Record<Column, string>;

    const bare = this.names.table(entity);
    const name = this.qualified(bare);
    const column = byKey(quoted);
    const insert: Table['insert'] = (first, last, values) =>
      `INSERT INTO ${name} SELECT ${columns.map(({ key, value }) => values?.[key] ?? value).join(', ')} FROM generate_series(${first}, ${last}) g`;
    const definition = `${name} (${columns.map(({ key, type }) => `${column[key]} ${type}`).join(', ')})`;
    const creation = partitions
      ? [
          `CREATE TABLE ${definition} PARTITION BY RANGE (${column[partitions.by]})`,
          ...partitions.bounds.map(
            (bounds, index) =>
              `CREATE UNLOGGED TABLE ${this.qualified(`${bare}_p${index}`)} PARTITION OF ${name} FOR VALUES ${bounds}`,
          ),
        ]
      : [`CREATE UNLOGGED TABLE ${definition}`];
    const keys = [
      ...(partitions || options.primaryKey === false ? [] : [`ALTER TABLE ${name} ADD PRIMARY KEY (id)`]),
      ...indexes.map(
        (keys) =>
          `CREATE INDEX ON ${name} (${[keys]
            .flat()
            .map((key) => column[key])
            .join(', ')})`,
      ),
    ];
    this.run([...creation, insert(1, rows), ...keys].join(';\n'));
    this.unsettled.push(name);

    const { dialect } = this;
    const qualifies = !this.onSearchPath || dialect.orm === 'prisma';
    const { from, prefix } = dialect.reference(qualifies ? this.names.schema : undefined, bare);
    const ref = byKey((each) => `${prefix}.${dialect.name(each)}`);
    const all =
      dialect.orm === 'rails' || dialect.orm === 'plain' ? `${prefix}.*` : Object.values(ref).join(', ');
    const live = ref.deleted ? [`${ref.deleted} IS NULL`] : [];
    return { name, column, rows, owners, from, ref, all, live, insert };
  }

  value(value: string | number): string {
    return this.dialect.value(value);
  }

  select(select: Select): string {
    return this.dialect.select(select);
  }

  /** Whole rows of one table, as an ORM loads them. */
  find(table: Table, where: string[], rest: Partial<Select> = {}): string {
    return this.select({ columns: table.all, from: table.from, where: [...table.live, ...where], ...rest });
  }

  /** The number of a row in the table's later part, which is not soft-deleted. */
  someRow(table: Table): number {
    const row = this.random.int(Math.floor(table.rows * 0.7), Math.floor(table.rows * 0.9));
    return row % DELETED_EVERY === 0 ? row + 1 : row;
  }

  /** Never the first, which a skewed table favours. */
  someOwner(table: Table): number {
    return this.random.int(2, table.owners);
  }
}

export function generate(kind: Kind, seed: number, role: string): Case {
  const random = new Random(`${seed}/${kind.name}`);
  const draft = new Draft(
    random,
    kind.sharedTables ? new Random(`${seed}/${kind.sharedTables}`) : random,
    role,
  );
  const { sql, cure, rewrite, ...circumstances } = kind.write(draft);
  draft.settle();
  const { dialect, setup } = draft;
  const referenceCure = rewrite
    ? { rewrite: dialect.statement(rewrite) }
    : cure
      ? { script: cure }
      : undefined;
  return {
    kind,
    style: dialect.orm,
    setup,
    statement: dialect.statement(sql),
    referenceCure,
    ...circumstances,
  };
}
