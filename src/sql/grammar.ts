// The little of SQL's grammar that tells where a statement ends.
import { tokensOf, wordSet } from './tokens';

export const COMMAND_WORDS = wordSet(`
  abort alter analyse analyze begin call checkpoint close cluster comment commit copy create deallocate declare
  delete discard do drop end execute explain fetch grant import insert listen load lock merge move notify prepare
  reassign refresh reindex release reset revoke rollback savepoint security select set show start table truncate
  unlisten update vacuum values with (`);

const AWAITS_A_QUERY = wordSet('with insert explain');
/** After these, no second query can follow outside parentheses, but for a set operation. */
const QUERY_WORDS = wordSet('select values table update delete set reset show');
const CONTINUED = /(?<=\b(?:union|intersect|except|all|distinct|as|for|do|key|then)|\.)/iy;
const OPENING_WORDS = wordSet('select with insert update delete explain create');
const BLANK_LINE_BEFORE = /(?<=(?:\n[ \t]*\r?\n|\r\r)(?:--[^\r\n]*(?:\r\n?|\n)){0,20})/y;
const LINE_START = /(?<=[\r\n])/y;
/** Most of those words can also be a column's name, or part of a clause. */
const OPENING =
  /^(?:select|create|insert into|delete from|update (?!from )\S+ (?:set|\.|as|\w+ set)|with (?:recursive|(?!ordinality )\S+ (?:as|\())|explain (?:\(|analy[sz]e|verbose|select|with)) /;
const LOOKAHEAD = 200;
const DEFINITIONS = wordSet('rule function procedure');

const PLAIN = String.raw`[^;'"$\\()\r\n/-]+|(?<!e)'[^'\r\n]*'(?!')|"[^"\r\n]*"(?!")|-(?!-)|/(?!\*)`;
const PLAIN_PARENTHESES = String.raw`\([^;'"$\\()\r\n/-]*\)`;
const PLAIN_LINE_BREAK = String.raw`[\r\n](?!${[...OPENING_WORDS].join('|')})`;
/** Tokens that cannot end a statement. Passing them in one match is what makes splitting fast. */
export const UNEVENTFUL = new RegExp(`(?:${PLAIN}|${PLAIN_PARENTHESES}|${PLAIN_LINE_BREAK}){0,999}`, 'iy');

function matchesAt(pattern: RegExp, text: string, at: number): boolean {
  pattern.lastIndex = at;
  return pattern.test(text);
}

/** Follows one statement, token by token. Tokens other than words and punctuation come as ''. */
export class Progress {
  depth = 0;
  previous = '';
  readsCopyData = false;
  private first = '';
  private count = 0;
  private defines?: string;
  private inAtomicBody = false;
  private hasQuery = false;

  add(token: string): void {
    if (this.count++ === 0) {
      this.first = token;
      this.hasQuery = QUERY_WORDS.has(token) || !COMMAND_WORDS.has(token);
    }
    if (token === '(') this.depth++;
    else if (token === ')') this.depth = Math.max(0, this.depth - 1);
    else if (this.depth === 0) this.addOutsideParentheses(token);
    this.previous = token;
  }

  /** Whether the next word could matter. Otherwise what is UNEVENTFUL need not be added. */
  get needsEveryToken(): boolean {
    const { first } = this;
    if (this.holdsSemicolons) return true;
    if (this.depth > 0) return false;
    if (first === 'create') return this.count < 4 || this.defines !== undefined;
    return first === 'copy' || (!this.hasQuery && AWAITS_A_QUERY.has(first));
  }

  /** A rule's list of actions and a `BEGIN ATOMIC` body have semicolons of their own. */
  get holdsSemicolons(): boolean {
    return this.inAtomicBody || (this.defines === 'rule' && this.depth > 0);
  }

  /** Whether this word looks like the start of the next statement, after one that lacks its semicolon. */
  seemsToEndBefore(word: string, text: string, at: number, previousEnd: number): boolean {
    if (!this.hasQuery || !OPENING_WORDS.has(word) || matchesAt(CONTINUED, text, previousEnd)) return false;
    if (word === 'select' && this.depth === 0) return matchesAt(LINE_START, text, at);
    if (!matchesAt(BLANK_LINE_BEFORE, text, at)) return false;
    const ahead = tokensOf(text.slice(at, at + LOOKAHEAD), 4).map(({ value }) => `${value} `);
    return OPENING.test(ahead.join(''));
  }

  private addOutsideParentheses(token: string): void {
    const { first, previous } = this;
    if (first === 'create') {
      if (this.count <= 4) {
        if (DEFINITIONS.has(token) && (previous === 'create' || previous === 'replace')) this.defines = token;
      } else if (this.inAtomicBody) {
        this.inAtomicBody = token !== 'end' || (previous !== ';' && previous !== 'atomic');
      } else if (token === 'atomic' && previous === 'begin') {
        this.inAtomicBody = this.defines === 'function' || this.defines === 'procedure';
      }
    } else if (first === 'copy') {
      this.readsCopyData ||= token === 'stdin' && previous === 'from';
    } else if (!this.hasQuery && AWAITS_A_QUERY.has(first)) {
      this.hasQuery = token === 'select' || (token === 'values' && previous !== 'with');
    }
  }
}
