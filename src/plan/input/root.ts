// Where a text plan starts, among other text.
import { FIGURES_START, isKnownHeading } from './heading';
import { ARROW, KNOWN_LABEL, TARGET_TABLE } from './labels';
import type { Line } from './lines';

export function isRoot(lines: readonly Line[], at: number): boolean {
  const text = lines[at]?.text.trim() ?? '';
  if (!/^(?:-> {1,2})?[A-Z]/.test(text)) return false;
  const ownFigures = text.search(FIGURES_START);
  if (ownFigures >= 0) {
    const label = text.slice(0, ownFigures).trim();
    return (
      isKnownHeading(label) ||
      (!label.includes(':') && /^\((?:cost|actual (?:time|rows))=\d/.test(text.slice(ownFigures)))
    );
  }
  // A long first line may be broken before its figures.
  const rest = lines.slice(at + 1, at + 3).map((line) => line.text);
  const next = rest[0]?.split('(')[0]?.trim() ?? '';
  if (!rest[0]?.trim() || [text, ...rest].some(({ length }) => length > 1000) || isKnownHeading(next))
    return false;
  return ['', ' '].some((glue) => {
    const joined = [text, ...rest].join(glue);
    const figures = joined.search(FIGURES_START);
    return figures > 0 && isKnownHeading(joined.slice(0, figures).trim());
  });
}

export function findRoot(lines: readonly Line[], from = 0): number {
  for (let at = from; at < lines.length; at++) if (isRoot(lines, at)) return at;
  return -1;
}

/** With COSTS OFF a word such as `Result` could be prose, so a lone one needs a plan's other lines about it. */
export function findBareRoot(lines: readonly Line[]): number {
  return lines.findIndex(({ text }, at) => {
    if (!isKnownHeading(text.trim().replace(ARROW, ''))) return false;
    const next = lines[at + 1]?.text ?? '';
    const headed = lines[at - 2]?.text.includes('QUERY PLAN') === true;
    return (
      headed ||
      text.includes('Scan ') ||
      KNOWN_LABEL.test(next) ||
      TARGET_TABLE.test(next.trim()) ||
      /^ *(?:->|CTE |InitPlan )|^ +[A-Z][\w -]{0,40}:/.test(next)
    );
  });
}
