// How each ORM writes a statement: its quoting, aliases, placeholders and paging.
import pg from 'pg';
import type { Statement } from './case';
import { quoted, quotedIfNeeded } from './names';
import type { Random } from './random';

export const ORMS = ['plain', 'django', 'rails', 'prisma', 'hibernate'] as const;
export type Orm = (typeof ORMS)[number];

export interface Select {
  columns: string;
  from: string;
  where?: string[];
  group?: string;
  order?: string;
  limit?: number;
  offset?: number;
}

const PLACEHOLDERS = { plain: ['$', ':'], django: ['%s'], rails: ['$'], prisma: ['$'], hibernate: ['?'] };

export class Dialect {
  private readonly values: (string | number)[] = [];
  private readonly placeholder?: string;
  private readonly aliased: boolean;
  private aliases = 0;

  constructor(
    readonly orm: Orm,
    random: Random,
  ) {
    if (random.chance(55)) this.placeholder = random.pick(PLACEHOLDERS[orm]);
    this.aliased = orm === 'hibernate' || (orm === 'plain' && random.chance(60));
  }

  name(name: string): string {
    return this.orm === 'plain' || this.orm === 'hibernate' ? quotedIfNeeded(name) : quoted(name);
  }

  /** What stands in FROM, and what stands before a column's name. */
  reference(schema: string | undefined, table: string): { from: string; prefix: string } {
    const name = [schema ?? [], table]
      .flat()
      .map((part) => this.name(part))
      .join('.');
    if (!this.aliased) return { from: name, prefix: this.orm === 'prisma' ? name : this.name(table) };
    const alias = `${table.charAt(0).toLowerCase()}${++this.aliases}${this.orm === 'hibernate' ? '_0' : ''}`;
    return { from: `${name} ${alias}`, prefix: alias };
  }

  /** A mark that `statement` turns into a literal or a placeholder. A `bound` value is never a literal. */
  value(value: string | number, bound = false): string {
    return `«${bound ? '!' : ''}${this.values.push(value) - 1}»`;
  }

  select({ columns, from, where = [], group, order, limit, offset }: Select): string {
    const wraps = where.length > 1 && (this.orm === 'django' || this.orm === 'prisma');
    const condition = where.join(' AND ') || (this.orm === 'prisma' ? '1=1' : '');
    const clauses = [
      `SELECT ${columns}`,
      `FROM ${from}`,
      condition && `WHERE ${wraps ? `(${condition})` : condition}`,
      group && `GROUP BY ${group}`,
      order && `ORDER BY ${order}`,
      limit && this.paging(limit, offset),
    ];
    return clauses.filter(Boolean).join(this.orm === 'plain' ? '\n' : ' ');
  }

  statement(marked: string): Statement {
    const parameters: Record<string, string> = {};
    const cased = this.orm === 'hibernate' ? lowerKeywords(marked) : marked;
    const sql = cased.replace(/«(!?)(\d+)»/g, (_, bound: string, index: string) => {
      const value = this.values[Number(index)]!;
      const placeholder = this.placeholder ?? (bound && PLACEHOLDERS[this.orm][0]);
      if (!placeholder) return typeof value === 'number' ? String(value) : pg.escapeLiteral(value);
      const name = `${placeholder === ':' ? 'p' : ''}${Object.keys(parameters).length + 1}`;
      parameters[name] = String(value);
      return placeholder === '$' || placeholder === ':' ? placeholder + name : placeholder;
    });
    return { sql: this.orm === 'rails' ? `${sql} /*action='index',application='Shop'*/` : sql, parameters };
  }

  private paging(limit: number, offset?: number): string {
    if (this.orm === 'hibernate') {
      return `${offset ? `OFFSET ${this.value(offset)} ROWS ` : ''}FETCH FIRST ${this.value(limit)} ROWS ONLY`;
    }
    const count = (rows: number) => (this.orm === 'rails' || this.orm === 'prisma' ? this.value(rows) : rows);
    return `LIMIT ${count(limit)}${offset || this.orm === 'prisma' ? ` OFFSET ${count(offset ?? 0)}` : ''}`;
  }
}

function lowerKeywords(sql: string): string {
  return sql.replace(
    /"[^"]*"|'[^']*'|\b([A-Z]+)\b/g,
    (text, keyword?: string) => keyword?.toLowerCase() ?? text,
  );
}
