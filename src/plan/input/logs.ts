// Plans that auto_explain wrote to a server's log, in its stderr, CSV, JSON or syslog form:
//
//   2026-03-01 10:00:00.000 UTC [812] LOG:  duration: 12.345 ms  plan:
//   	Query Text: SELECT count(*) FROM orders
//   	Aggregate  (cost=17.50..17.51 rows=1 width=8) (actual time=12.301..12.302 rows=1 loops=1)
import { type Line, mapLines } from './lines';
import { endOfString, stringAt } from './strings';

const ENTRY = /duration: (\d{1,12}(?:\.\d{1,9})?) ms {1,2}plan:/;
const SEVERITY = /^.{0,200}?\b(?:LOG|ERROR|WARNING|NOTICE|STATEMENT|CONTEXT|DETAIL): {2}/;
/** syslog numbers the pieces of a message, and spells a tab `#011`. */
const SYSLOG_PREFIX = /^.{0,200}?\[\d+-\d+\] (?:#011)?/;

const ENVELOPE = /^\{(?:.{0,2000}?, ?)?"(log|MESSAGE)" ?: ?"/;

/** Stands for the rest of a message whose closing quote never comes. */
const CUT = '[truncated]';

export interface LogEntry {
  durationMs: number;
  lines: Line[];
  /** How many plans the log holds. */
  count: number;
}

/** Docker's json-file log, and journald's export, hold each line of the server's log in an object. */
export function withoutEnvelopes(lines: Line[]): Line[] {
  if (!lines.some(({ text }) => ENVELOPE.test(text))) return lines;
  const opened: Line[] = [];
  let unfinished: Line | undefined;
  for (const { number, text } of lines) {
    const [envelope, key] = ENVELOPE.exec(text) ?? [];
    const message = envelope === undefined ? text : stringAt(text, envelope.length, '"');
    const [first = '', ...others] = message.replace(/\r?\n$/, '').split(/\r?\n/);
    if (unfinished) unfinished.text += first;
    else opened.push({ number, text: first });
    for (const other of others) opened.push({ number, text: other });
    // Docker breaks a long line into several objects, and only the last ends with a line break.
    unfinished =
      key === 'log' && !message.endsWith('\n') && message.length >= 4000 ? opened.at(-1) : undefined;
  }
  return opened;
}

/** A message on one line, with its line breaks escaped, as jsonlog and log collectors keep it. */
function escapedLines({ number, text }: Line, isQuoted: boolean): Line[] {
  const isCut = isQuoted && endOfString(text, 0, '"') >= text.length;
  return `${stringAt(text, 0, '"')}${isCut ? `\n${CUT}` : ''}`
    .split(/\r?\n/)
    .map((line) => ({ number, text: line.replace(/^\t/, '') }));
}

/** To the quote that closes the CSV field. */
function csvLines(lines: readonly Line[]): Line[] {
  const field: Line[] = [];
  for (const { number, text } of lines) {
    const closing = text.replaceAll('""', '  ').indexOf('"');
    field.push({ number, text: text.slice(0, closing < 0 ? undefined : closing).replaceAll('""', '"') });
    if (closing >= 0) return field;
  }
  return [...field, { number: field.at(-1)?.number ?? 1, text: CUT }];
}

function bodyOf(header: Line, after: readonly Line[]): Line[] {
  const entry = ENTRY.exec(header.text);
  const [before, rest] = [
    header.text.slice(0, entry?.index),
    header.text.slice((entry?.index ?? 0) + (entry?.[0].length ?? 0)),
  ];
  if (/^\\[rn]/.test(rest)) return escapedLines({ ...header, text: rest }, before.endsWith('"'));
  // rsyslog can keep a message on one line, with its control characters in octal.
  if (rest.startsWith('#012')) return rest.split(/#012(?:#011)?/).map((text) => ({ ...header, text }));
  if (before.endsWith('"')) return csvLines(after);
  if (SYSLOG_PREFIX.test(before)) {
    const end = after.findIndex(({ text }) => /\[\d+-1\] /.test(text));
    const pieces = after.slice(0, end < 0 ? undefined : end).filter(({ text }) => SYSLOG_PREFIX.test(text));
    return mapLines(pieces, (text) => text.replace(SYSLOG_PREFIX, '').replace(/^\t/, ''));
  }
  // Further lines begin with a tab, perhaps after a container's name or a timestamp.
  const tabAt = after[0]?.text.indexOf('\t') ?? -1;
  // A timestamp's trailing zeros may be left out.
  const tabIn = (text: string): number => text.slice(0, tabAt > 0 ? tabAt + 10 : 1).indexOf('\t');
  const startsEntry = (text: string): boolean => (tabAt < 0 ? SEVERITY.test(text) : tabIn(text) < 0);
  const end = after.findIndex(({ text }) => startsEntry(text));
  const lines = after.slice(0, end < 0 ? undefined : end);
  return mapLines(lines, (text) => text.slice(tabAt < 0 ? 0 : tabIn(text) + 1));
}

/** The slowest plan is the one that sent someone to the log. Undefined when the text is no such log. */
export function slowestEntry(lines: readonly Line[]): LogEntry | undefined {
  const entries = lines.flatMap((header, at) => {
    const duration = ENTRY.exec(header.text)?.[1];
    return duration === undefined ? [] : { header, at, durationMs: Number(duration) };
  });
  if (entries.length === 0) return undefined;
  const slowest = entries.reduce((best, entry) => (entry.durationMs > best.durationMs ? entry : best));
  const next = entries.find(({ at }) => at > slowest.at);
  const body = bodyOf(slowest.header, lines.slice(slowest.at + 1, next?.at));
  return {
    durationMs: slowest.durationMs,
    lines: [{ number: slowest.header.number, text: '' }, ...body],
    count: entries.length,
  };
}
