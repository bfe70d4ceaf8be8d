// What is known to be private in one part of a record is removed from all the others.

export type NameKind = 'user' | 'host' | 'application' | 'target';

/** These identify nobody, and removing them would garble paths, commands and advice. */
const COMMON_NAMES =
  /^(?:postgres(?:ql)?|root|nobody|local(?:host)?|psql|pgplumb|user|host|server|database|default|dev)$/i;
/** A shorter literal, or a number that could be a measured figure, is removed only where it stands as SQL. */
const TELLING_LITERAL = /^(?=[^]{4})(?=[^]*\p{L})|^(?![\d.]*000$)(?:\D*\d){7}/u;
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

export class Terms {
  private readonly names = new Map<string, NameKind>();
  private readonly literals = new Set<string>();
  /** Quoted in a tool's output, such as the kernel's 'tsc'. */
  readonly toolQuotes = new Set<string>();

  addName(kind: NameKind, name: string): void {
    if (name.length < 2 || name.length > LONGEST_TERM || !/\p{L}/u.test(name) || COMMON_NAMES.test(name))
      return;
    if (!this.names.has(name.toLowerCase())) this.names.set(name.toLowerCase(), kind);
    const [shortName = ''] = name.split('.');
    if (kind === 'host' && shortName !== name && shortName.length > 2) this.addName(kind, shortName);
  }

  addLiteral(value: string): void {
    this.literals.add(value.slice(0, LONGEST_TERM));
  }

  isLiteral(value: string): boolean {
    return this.literals.has(value);
  }

  /** For the terms added so far. A playbook's own words are spared literals: a gap there would give one away. */
  remover(): (text: string, sparesLiterals: boolean) => string {
    const names = patternsFor(this.names.keys(), 'gi');
    const telling = [...this.literals].filter((value) => TELLING_LITERAL.test(value));
    const literals = patternsFor(telling, 'g');
    const standInFor = (name: string): string => standIn(this.names.get(name.toLowerCase()) ?? 'user');
    return (text, sparesLiterals) => {
      const rest = sparesLiterals
        ? text
        : literals.reduce((result, pattern) => result.replace(pattern, '…'), text);
      return names.reduce((result, pattern) => result.replace(pattern, standInFor), rest);
    };
  }
}
