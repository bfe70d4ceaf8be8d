// SQL, or a condition of a plan, without its constants and comments. Each token stays one token.
import { Lexer } from '../sql/lexer';
import { unquote } from '../sql/tokens';

/** Such a setting explains a measurement, and can hold no secret. Names with a dot are the application's. */
export const TUNING =
  /^(?:set(?: local| session)?|alter system set) [a-z]+_\w+ ?(?:=|to) ?'?[\d.]{1,7} ?[a-z]{0,3}'?;?$/i;
const NUMBERS_A_SUBPLAN = /(?<=(?:Sub|Init)Plan )/y;

export function sqlWithoutLiterals(sql: string, onLiteral?: (value: string) => void): string {
  const lexer = new Lexer(sql);
  let result = '';
  let copied = 0;
  for (let kind = lexer.next(); kind; kind = lexer.next()) {
    const { start, end } = lexer;
    const written = sql.slice(start, end);
    let replacement: string | undefined;
    NUMBERS_A_SUBPLAN.lastIndex = start;
    if (kind === 'string' || (kind === 'number' && !NUMBERS_A_SUBPLAN.test(sql))) {
      onLiteral?.(contentOf(written));
      replacement = kind === 'string' ? "'…'" : '…';
    } else if (kind === 'comment') {
      replacement = '/* … */';
    } else if (kind === 'command') {
      replacement = `${/^\\(?:set\s+)?\w*/.exec(written)?.[0]} …`;
    } else if (kind === 'unclosed') {
      // The server cuts a long query short, even inside a string of several lines.
      return `${result}${sql.slice(copied, start)}'…`;
    }
    if (replacement === undefined) continue;
    result += sql.slice(copied, start) + replacement;
    copied = end;
  }
  return result + sql.slice(copied);
}

function contentOf(literal: string): string {
  const dollarTag = /^\$[^$]*\$/.exec(literal)?.[0];
  if (dollarTag) return literal.slice(dollarTag.length, -dollarTag.length);
  return unquote(literal.replace(/^[a-z&]+(?=')/i, ''));
}
