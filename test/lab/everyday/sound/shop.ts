// The well-kept database that most sound statements share.
import { DATABASE, type Kind, type Recipe, sound } from '../case';
import type { Draft } from '../draft';
import { byTime, ginOn, indexOn } from '../faults/parts';

function buildShop(d: Draft) {
  const parent = d.table('parent', ['email', 'title', 'tags', 'document'], {
    rows: 20_000,
    indexes: ['email'],
  });
  const child = d.table('child', ['owner', 'tenant', 'status', 'created', 'token', 'amount'], {
    rows: 120_000,
    owners: parent.rows,
    indexes: [['owner', 'created'], ['tenant', 'created'], 'created', 'token'],
  });
  const detail = d.table('detail', ['owner', 'amount'], {
    rows: 150_000,
    owners: child.rows,
    indexes: ['owner'],
  });
  const lookup = d.table('lookup', ['title'], { rows: 40 });
  const archive = d.table('archive', ['created', 'owner', 'amount'], {
    ...byTime(100_000, 12),
    indexes: ['owner'],
  });
  d.run(
    `ALTER DATABASE ${DATABASE} SET work_mem = '32MB'`,
    'CREATE EXTENSION pg_trgm',
    indexOn(parent, `lower(${parent.column.email})`),
    ginOn(parent, `${parent.column.title} gin_trgm_ops`),
    ginOn(parent, parent.column.tags),
    ginOn(parent, parent.column.document),
    `ALTER TABLE ${detail.name} ADD FOREIGN KEY (${detail.column.owner}) REFERENCES ${child.name} ON DELETE CASCADE`,
  );
  return { parent, child, detail, lookup, archive };
}

export function inShop(
  name: string,
  summary: string,
  write: (draft: Draft, shop: ReturnType<typeof buildShop>) => string | Recipe,
): Kind {
  const kind = sound(name, summary, (draft) => {
    const written = write(draft, buildShop(draft));
    return typeof written === 'string' ? { sql: written } : written;
  });
  return { ...kind, sharedTables: 'shop' };
}
