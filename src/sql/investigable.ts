// Which statements deserve a lens, judged by their first words. `prepareStatement` has the last word.
import { afterExplain } from './explain-prefix';
import { readSetting } from './settings';
import type { Statement } from './split';
import { tokensOf } from './tokens';

const QUERY = /^(?:\(|(?:select|with|values|table|insert|update|delete|merge)\b)/i;
const NEEDS_A_CLOSER_LOOK = /^(?:explain\b|create\s+(?:\w+\s+){0,2}(?:table|materialized)\b)/i;
/** Options and column names come before the word that decides. */
const TOKENS_TO_READ = 60;

export function canInvestigate({ text }: Pick<Statement, 'text'>): boolean {
  if (QUERY.test(text)) return !readSetting(text);
  if (!NEEDS_A_CLOSER_LOOK.test(text) || !/^explain|\bas\b/i.test(text)) return false;

  const tokens = tokensOf(text, TOKENS_TO_READ);
  const words = tokens.slice(afterExplain(tokens)).map(({ value }) => value);
  if (words[0] !== 'create') return QUERY.test(words[0] ?? '');
  let depth = 0;
  return words.some((word, index) => {
    depth += Number(word === '(') - Number(word === ')');
    return depth === 0 && word === 'as' && QUERY.test(words[index + 1] ?? '');
  });
}
