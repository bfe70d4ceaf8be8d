// pgplumb adds its own EXPLAIN, so one that the user wrote is left out.
import { type Token, wordSet } from './tokens';

const BARE_OPTIONS = wordSet('analyze analyse verbose');
const QUERY_STARTS = wordSet('select values table with (');

/** The index of the first token after `EXPLAIN` and its options; 0 without one. */
export function afterExplain(tokens: readonly Token[]): number {
  if (tokens[0]?.value !== 'explain') return 0;
  if (tokens[1]?.value === '(' && !QUERY_STARTS.has(tokens[2]?.value ?? '')) {
    return tokens.findIndex(({ value }) => value === ')') + 1;
  }
  let index = 1;
  while (BARE_OPTIONS.has(tokens[index]?.value ?? '')) index++;
  return index;
}
