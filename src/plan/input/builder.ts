// Puts a document together as it is read, so that one which breaks off is kept as far as it went.
import { failAt, type Fields, LIMITS, TOO_DEEP, TOO_MANY_NODES } from '../explain';

/** Each level of a plan is an object in a list. */
const MAX_NESTING = 2 * LIMITS.depth + 10;
const ALWAYS_TEXT = /^(?!Rows ).*(?:Name|Cond|Filter|Identifier|Text)$|^(?:Alias|Schema|Relation)$|^[a-z]/;
const NUMBER = /^-?\d{1,120}(?:\.\d{1,20})?(?:e[-+]?\d{1,3})?$/i;

/** Undefined for an item of a list. */
export type Key = string | undefined;

/** For the formats that do not quote their text. */
export function typed(key: Key, text: string): string | number | boolean {
  if (key === undefined || ALWAYS_TEXT.test(key)) return text;
  if (text === 'true' || text === 'false') return text === 'true';
  return NUMBER.test(text) ? Number(text) : text;
}

export class Builder {
  private readonly levels: { key: Key; value?: Fields | unknown[] }[] = [];
  private nodes = 0;
  private outermost: unknown;

  /** `line` says where the reader is, should the plan pass a limit. */
  constructor(private readonly line: () => number) {}

  get depth(): number {
    return this.levels.length;
  }

  /** Starts a list or an object. Its first member shows which. */
  open(key: Key): void {
    if (this.levels.push({ key }) > MAX_NESTING) failAt(this.line(), TOO_DEEP);
  }

  add(key: Key, value: unknown): void {
    if (key === 'Node Type' && ++this.nodes > LIMITS.nodes) failAt(this.line(), TOO_MANY_NODES);
    const level = this.levels.at(-1);
    if (!level) return void (this.outermost = value);
    level.value ??= key === undefined ? [] : {};
    if (Array.isArray(level.value)) level.value.push(value);
    else if (key !== '__proto__') level.value[key ?? ''] = value;
  }

  close(): void {
    const level = this.levels.pop();
    if (level) this.add(level.key, level.value ?? []);
  }

  /** Closes whatever is still open. */
  finish(): unknown {
    while (this.depth > 0) this.close();
    return this.outermost;
  }
}
