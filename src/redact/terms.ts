// What is known to be private in one part of a record is removed from all the others.

export type NameKind = 'user' | 'host' | 'application' | 'target';

export const GAP = '…';

/** These identify nobody, and removing them would garble paths, commands and advice. */
const COMMON_NAMES =
  /^(?:postgres(?:ql)?|root|nobody|local(?:host)?|psql|pgplumb|user|host|server|database|default|dev)$/i;
/** A shorter value, or a number that could be a measured figure, is removed only where it stands as a value. */
const TELLING = /^(?=[^]{4})(?=[^]*\p{L})|^(?![\d.]*000$)(?:\D*\d){7}/u;
/** Before a name that a table has too, these words show that the table is not meant. */
const INTRODUCES_NAME = /\b(?:user|role|application|host|allow|as)(?: is)?[ =]["'`]*$/i;
/** A longer term is removed even inside a word. */
const LONGEST_WORD = 7;
const LONGEST_TERM = 200;
const TERMS_PER_PATTERN = 300;

function patternsFor(terms: Iterable<string>, flags: string): RegExp[] {
  const sorted = [...terms].sort((a, b) => b.length - a.length);
  const spell = (term: string): string => {
    const escaped = term.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
    return term.length > LONGEST_WORD ? escaped : `(?<![a-zA-Z\\d‹])${escaped}(?![a-zA-Z\\d])`;
  };
  return Array.from({ length: Math.ceil(sorted.length / TERMS_PER_PATTERN) }, (_, index) => {
    const batch = sorted.slice(index * TERMS_PER_PATTERN, (index + 1) * TERMS_PER_PATTERN);
    return new RegExp(batch.map(spell).join('|'), flags);
  });
}

/** One word to SQL's lexer, and no markup in any format. */
export function standIn(kind: NameKind | 'address'): string {
  return `‹${kind}›`;
}

/** Add every term first: the patterns are made once, at the first removal. */
export class Terms {
  private readonly names = new Map<string, NameKind>();
  private readonly literals = new Set<string>();
  private readonly cells = new Set<string>();
  private readonly identifiers = new Set<string>();
  private readonly ownWords = new Set<string>();
  private readonly copies = new Map<string, () => string>();
  private patterns?: Record<'names' | 'values', RegExp[]>;
  /** Quoted in a tool's output, such as the kernel's 'tsc'. */
  readonly toolQuotes = new Set<string>();

  /** With `keys`, only those are keys of jsonb. Any other in a key's place may be a parameter's value. */
  constructor(private readonly keys?: ReadonlySet<string>) {}

  isKey(text: string): boolean {
    return this.keys?.has(text) ?? true;
  }

  addName(kind: NameKind, name: string): void {
    if (COMMON_NAMES.test(name)) return;
    if (name.length < 2 || name.length > LONGEST_TERM || !/\p{L}/u.test(name)) return this.addLiteral(name);
    // Read as prose or SQL, it would fall into pieces, and some of them would stay.
    if (/^\d|[^\p{L}\d_.-]/u.test(name)) this.addCopied(name, () => standIn(kind));
    if (!this.names.has(name.toLowerCase())) this.names.set(name.toLowerCase(), kind);
    const [shortName = ''] = name.split('.');
    if (kind === 'host' && shortName !== name && shortName.length > 2) this.addName(kind, shortName);
  }

  addLiteral(value: string): void {
    this.literals.add(value.slice(0, LONGEST_TERM));
  }

  /** Text of unknown meaning, which may as well be a catalogue's word as a user's value. */
  addCell(value: string): void {
    this.cells.add(value.slice(0, LONGEST_TERM));
  }

  /** The name of a table, column, index or key. It stays, even if a role or a value is spelled the same. */
  addIdentifier(name: string): void {
    this.identifiers.add(name.toLowerCase());
  }

  addOwnWords(text: string): void {
    for (const [word] of text.toLowerCase().matchAll(/\w+/g)) this.ownWords.add(word);
  }

  /** Text that messages repeat whole, however short it is. */
  addCopied(text: string, replacement: () => string): void {
    if (text.trim() === '') return;
    for (const form of [text, text.replace(/\s+/g, ' ')]) this.copies.set(form, replacement);
  }

  isIdentifier(text: string): boolean {
    return this.identifiers.has(text.toLowerCase());
  }

  isValue(text: string): boolean {
    const isPublic = (word: string): boolean =>
      this.isIdentifier(word) || this.ownWords.has(word.toLowerCase());
    const isCell = this.cells.has(text) && !text.split('.').every(isPublic);
    return (isCell || this.literals.has(text)) && !this.isIdentifier(text);
  }

  /** What stands for `text` wherever it is repeated. */
  withoutCopies(text: string): string {
    const found = [...this.copies].filter(([copy]) => text.includes(copy));
    return found
      .sort(([a], [b]) => b.length - a.length)
      .reduce((rest, [copy, replacement]) => {
        const pattern = copy.length > LONGEST_WORD ? copy : patternsFor([copy], 'g')[0];
        return rest.replaceAll(pattern ?? copy, replacement);
      }, text);
  }

  withoutValues(text: string): string {
    return this.compiled().values.reduce(
      (rest, pattern) =>
        rest.replace(pattern, (value, at: number) => (this.inIdentifier(rest, at, value) ? value : GAP)),
      text,
    );
  }

  /** `mayNameTables` is false for text that has nothing to do with SQL. */
  withoutNames(text: string, mayNameTables = true): string {
    return this.compiled().names.reduce(
      (rest, pattern) =>
        rest.replace(pattern, (name, at: number) => {
          const isIntroduced = INTRODUCES_NAME.test(rest.slice(Math.max(0, at - 20), at));
          const stays = mayNameTables && !isIntroduced && this.inIdentifier(rest, at, name);
          return stays ? name : standIn(this.names.get(name.toLowerCase()) ?? 'user');
        }),
      text,
    );
  }

  private inIdentifier(text: string, at: number, found: string): boolean {
    const [before] = /[\p{L}\d_]*$/u.exec(text.slice(Math.max(0, at - 63), at)) ?? [''];
    const [after] = /^[\p{L}\d_]*/u.exec(text.slice(at + found.length, at + found.length + 63)) ?? [''];
    return this.isIdentifier(before + found + after);
  }

  private compiled(): Record<'names' | 'values', RegExp[]> {
    const isTelling = (value: string): boolean => TELLING.test(value) && this.isValue(value);
    return (this.patterns ??= {
      names: patternsFor(this.names.keys(), 'gi'),
      values: patternsFor([...this.literals, ...this.cells].filter(isTelling), 'g'),
    });
  }
}
