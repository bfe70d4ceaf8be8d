// What stands to the left of a plan's lines:
//
//   2.   ->  Append  (cost=0.00..850.00 rows=20000 width=0)
//   2026-03-01 10:00:00,123 INFO app.db:   ->  Append  (cost=0.00..850.00 rows=20000 width=0)
import { FIGURES_START, isKnownHeading } from './heading';
import { type Line, mapLines } from './lines';

const ROW_NUMBER = /^ {0,6}(?:\d{1,6}(?:[\t,;]| {0,6}[|│]|[.):]? )|"\d{1,6}"[\t,;])/;
const MAX_LEAD = 200;

/** A grid on a web page is copied with each row's number on a line before it. */
export function withoutRowNumbers(lines: Line[], sample: string): Line[] {
  if (ROW_NUMBER.test(sample)) return mapLines(lines, (text) => text.replace(ROW_NUMBER, ''));
  const first = lines.findIndex(({ text }, at) => text.trim() === '1' && lines[at + 2]?.text.trim() === '2');
  if (first < 0) return lines;
  let next = 1;
  return lines.filter(({ text }, at) => at < first || text.trim() !== String(next) || !next++);
}

/** pandas aligns a column to the right, which turns its indentation into noise. `sample` is a line of the plan. */
export function leftAligned(lines: Line[], sample: string): Line[] {
  const rows = lines.slice(lines.findIndex(({ text }) => text === sample)).filter(({ text }) => text !== '');
  // The row's number, now gone, may have been a digit or two longer.
  const isAligned = ({ text }: Line): boolean =>
    Math.abs(text.length - sample.length) <= 2 && !text.endsWith(' ');
  return rows.length >= 3 && rows.every(isAligned) ? mapLines(lines, (text) => text.trimStart()) : lines;
}

function leadOf(sample: string): string | undefined {
  const words = sample.slice(0, Math.max(0, sample.search(FIGURES_START))).trimEnd();
  if (words.length > 2 * MAX_LEAD || isKnownHeading(words)) return undefined;
  const starts = [...words.matchAll(/[^\w\s] *(?=[A-Z])/g)].map((match) => match.index + match[0].length);
  const start = starts.find((at) => isKnownHeading(words.slice(at)));
  return start === undefined ? undefined : words.slice(0, start).replace(/ *-> *$/, '');
}

/** A logger, a list or a diff begins each line alike but for its figures. A caption begins only the first. */
export function withoutLead(lines: Line[], sample: string): Line[] {
  const lead = leadOf(sample);
  if (!lead) return lines;
  const shape = new RegExp(`^ {0,40}${lead.replace(/[^\w ]/g, '\\$&').replace(/\d+/g, '\\d{1,20}')}`);
  return mapLines(lines, (text) => text.replace(shape, ''));
}
