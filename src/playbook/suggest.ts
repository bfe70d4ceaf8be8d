import { distance } from 'fastest-levenshtein';

/** ` Did you mean "x"?`, or nothing when no name is close. */
export function didYouMean(word: string, names: Iterable<string>): string {
  const [best] = [...names]
    .map((name) => ({ name, edits: distance(word.toLowerCase(), name.toLowerCase()) }))
    .sort((a, b) => a.edits - b.edits);
  return best && best.edits <= Math.max(2, word.length / 3) ? ` Did you mean "${best.name}"?` : '';
}
