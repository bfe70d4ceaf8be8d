// What tables and columns are called: a trade's words, in an ORM's convention, some of them awkward.
import pg from 'pg';
import type { Column } from './columns';
import type { Orm } from './dialect';
import type { Random } from './random';

/** A parent has many children, and a child many details. The others are for kinds that need more tables. */
const ENTITIES = ['parent', 'child', 'detail', 'sibling', 'log', 'queue', 'lookup', 'archive'] as const;
export type Entity = (typeof ENTITIES)[number];

const TRADES = [
  ['customer', 'purchase', 'line_item', 'review', 'audit_event', 'job', 'region', 'page_view'],
  ['device', 'reading', 'sample', 'alarm', 'change_record', 'command', 'site', 'heartbeat'],
  ['account', 'invoice', 'payment', 'contact', 'ledger_line', 'reminder', 'plan', 'usage_record'],
  ['author', 'article', 'remark', 'follower', 'revision', 'outbox_message', 'topic', 'impression'],
  ['patient', 'visit', 'lab_result', 'referral', 'access_record', 'task', 'clinic', 'vital_sign'],
];
const RESERVED_TABLES = ['user', 'order', 'column', 'group', 'check', 'do', 'table', 'window'];

const COLUMN_WORDS: Record<Exclude<Column, 'owner'>, string[]> = {
  id: ['id'],
  tenant: ['tenant_id', 'org_id', 'shop_id'],
  status: ['status', 'state', 'stage'],
  created: ['created_at', 'placed_at', 'recorded_on'],
  deleted: ['deleted_at', 'archived_at', 'discarded_at'],
  email: ['email', 'login', 'contact_email'],
  token: ['token', 'external_ref', 'public_id'],
  title: ['title', 'label', 'display_name'],
  amount: ['amount', 'total_cents', 'score'],
  number: ['serial_no', 'ticket_no', 'sequence_no'],
  tags: ['tags', 'labels', 'keywords'],
  document: ['payload', 'attributes', 'meta_data'],
  place: ['spot', 'geo_point'],
  note: ['note', 'body', 'details'],
};
const RESERVED_COLUMNS: Partial<Record<Column, string>> = {
  owner: 'user',
  tenant: 'group',
  status: 'case',
  created: 'when',
  email: 'to',
  token: 'references',
  title: 'desc',
  amount: 'limit',
  number: 'order',
};
const RESERVED = new Set([...RESERVED_TABLES, ...Object.values(RESERVED_COLUMNS)]);

export const quoted = pg.escapeIdentifier;

/** As someone who types SQL writes a name. */
export function quotedIfNeeded(name: string): string {
  return /^[a-z_][a-z0-9_]*$/.test(name) && !RESERVED.has(name) ? name : quoted(name);
}

const camelCase = (name: string): string =>
  name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());

export class Names {
  readonly schema: string;
  private readonly trade: string[];
  private readonly oddity: 'none' | 'reserved' | 'quote' | 'space';

  constructor(
    private readonly random: Random,
    private readonly orm: Orm,
  ) {
    this.schema = random.pick(['public', 'public', 'public', 'sales', 'Tenant 42']);
    this.trade = random.pick(TRADES);
    this.oddity = random.pick(['none', 'none', 'none', 'reserved', 'reserved', 'quote', 'space']);
  }

  table(entity: Entity): string {
    const word = this.word(entity);
    if (this.oddity === 'reserved') return RESERVED_TABLES[ENTITIES.indexOf(entity)]!;
    if (this.oddity !== 'none') return this.odd(word);
    if (this.orm === 'prisma') return camelCase(`_${word}`);
    if (this.orm === 'django') return `core_${word.replace('_', '')}`;
    return this.orm === 'hibernate' ? word : `${word}s`;
  }

  column(column: Column, entity: Entity): string {
    const word =
      column === 'owner'
        ? `${this.word(entity === 'detail' ? 'child' : 'parent')}_id`
        : this.random.pick(COLUMN_WORDS[column]);
    if (column === 'id') return word;
    if (this.oddity === 'reserved') return RESERVED_COLUMNS[column] ?? word;
    if (this.oddity !== 'none' && this.random.chance(60)) return this.odd(word);
    return this.orm === 'prisma' ? camelCase(word) : word;
  }

  private word(entity: Entity): string {
    return this.trade[ENTITIES.indexOf(entity)]!;
  }

  private odd(word: string): string {
    return this.oddity === 'quote' ? `${word}"s` : `Old ${word.replace('_', ' ')}`;
  }
}
