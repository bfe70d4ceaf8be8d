// What a terminal or `docker compose logs` adds to the lines of a log.
import { rewrite, type Rewritten } from '../rewrite';

/** Pasting often drops the escape character, and keeps the rest. */
// eslint-disable-next-line no-control-regex
const COLOUR = /\x1b?\[\d\d?(?:;\d{1,3}){0,4}m/g;
const RESETS = ['[0m', '[39m'];
const SERVICE = /^(?:\S{0,9}m)?[\w.-]+[-_]\d+ +\| /;
const EACH_SERVICE = new RegExp(`${SERVICE.source}|${COLOUR.source}`, 'gm');

/** Undefined where there is none. */
export function withoutDecoration(text: string): Rewritten | undefined {
  const ofServices = SERVICE.test(text.slice(0, 200).trimStart());
  if (!ofServices && !RESETS.some((reset) => text.includes(reset))) return undefined;
  const marks = [...text.matchAll(ofServices ? EACH_SERVICE : COLOUR)];
  return rewrite(
    text,
    marks.map(({ index, 0: mark }) => ({ start: index, end: index + mark.length, text: '' })),
  );
}

/** Moves a range of the plain text to its place in the decorated one. */
export function asWritten<T extends { start: number; end: number }>(plain: Rewritten, range: T): T {
  return { ...range, start: plain.writtenOffset(range.start), end: plain.writtenOffset(range.end - 1) + 1 };
}
