// Takes off what psql, a GUI or a mail program put around a plan, and keeps each line's number:
//
//   ║   ->  Seq Scan on users u  (cost=0.00..41.40 rows=1 width=129)   ║
//   "        Filter: (""userName"" = 'ada'::text)"
//   QUERY PLAN |   ->  Seq Scan on users u  (cost=0.00..41.40 rows=1 width=129)
import { withoutEntities } from './grid';
import { withLineBreaks } from './labels';
import { leftAligned, withoutLead, withoutRowNumbers } from './margins';
import { joinMarkedWraps } from './marked-wraps';
import { type Line, mapLines } from './lines';

/** Only a plan's own lines tell how it is framed: the text around it may be anything. */
const PLAN_LINE = /\(cost=|\(actual |-> {1,2}[A-Z]|Node[ -]Type|Scan on /;
const RULE = /^[-+=|:\u2500-\u257f ]+$/;
const RECORD_HEADER = /^(?:[-+\u2500-\u257f]{1,3}\[ RECORD \d+ \]|\* Record \d+)/;
const COLUMN_NAME = /^(?:[|│║] )?QUERY PLAN(?: [|│║]|[|,\t ])/;
const COMMENT = /^\s{0,40}(?:--|#{1,3}|\/\/\/?|\*(?= |$))/;
/** What opens or closes a comment or a block of code, on a line of the plan. */
const BLOCK_EDGE =
  /^\s{0,40}(?:\/\*\*? ?|`{1,3}|(?:<(?:pre|code)[^<>]{0,99}>){1,2})|(?:\*\/|(?<=ms)(?:"""|''')|`{1,3}|(?:<\/(?:pre|code)>){1,2}) ?$/g;
/** As word processors and web pages change it. */
const OTHER_ARROW = /^( *)(?:[-–—]>|→|- >) {0,9}(?=[A-Z])/;
const LEFT_BORDER = /^ {0,8}[|│║]/;

function isRule(text: string): boolean {
  return RECORD_HEADER.test(text) || (/[-=─═]{3}/.test(text) && RULE.test(text));
}

function withoutEnding(text: string, ending: RegExp): string {
  const trimmed = text.trimEnd();
  return ending.test(trimmed.slice(-1)) ? trimmed.slice(0, -1) : text;
}

/** What stands in for the column's name before a row's further lines. */
function gutterUnder(name: string): RegExp | string {
  if (/ [|│║]$/.test(name)) return /^(?:[|│║] )? {11}[|│║:;]/;
  return name.endsWith(' ') ? /^ {10}(?: |(?=[.…]))/ : '';
}

/** `\x` repeats the column's name before each row. A header has nothing after the name. */
function withoutColumnName(lines: Line[]): Line[] {
  const row = lines.find(
    ({ text }) => COLUMN_NAME.test(text) && /[^\s|│║]/.test(text.replace(COLUMN_NAME, '')),
  );
  const name = row && COLUMN_NAME.exec(row.text)?.[0];
  if (!name) return lines;
  const gutter = gutterUnder(name);
  return mapLines(lines, (text) => text.replace(text.startsWith(name) ? name : gutter, '')).filter(
    ({ text }) => text.trim() !== '',
  );
}

/** Spreadsheets and CSV quote only the rows that need it, so each row is judged alone. */
function unquoteRow(text: string): string {
  const row = text.trimEnd().replace(/(?<=["']),$/, '');
  const quote = row.charAt(0);
  if ((quote === '"' || quote === "'") && row.length > 1 && row.endsWith(quote)) {
    const inner = row.slice(1, -1);
    const doubled = !inner.replaceAll(quote + quote, '').includes(quote);
    return doubled ? inner.replaceAll(quote + quote, quote) : inner;
  }
  // The opening quote is easily missed when selecting, and the closing one of the last row too.
  const unpaired = row.split('"').length % 2 === 0;
  return unpaired && /^"[ A-Z]|[)\w]"$/.test(row) ? row.replace(/^"|"$/, '') : text;
}

/** The quotes are around each row, or around the whole plan as one cell. */
function unquoted(lines: Line[], root: string): Line[] {
  const quotedRows = lines.some(
    ({ text }) => /^["'] {2}/.test(text) && /["'],?$/.test(text.trimEnd().slice(-2)),
  );
  if (!quotedRows && !/^["']|\)"$/.test(root)) return lines;
  const isOneCell = !quotedRows && root.startsWith('"') && !root.endsWith('"');
  return mapLines(lines, isOneCell ? (text) => text.replace(/"("?)/g, '$1') : unquoteRow);
}

/** A JSON, YAML or XML plan is one cell, whose lines psql ends with a mark. */
function unquotedDocument(lines: Line[]): Line[] {
  const isCsv = lines.some(({ text }) => /""Node Type""|Node Type: ""\w|xmlns=""h/.test(text));
  const unquote = (text: string): string => (isCsv ? text.replace(/"("?)/g, '$1') : text);
  return mapLines(lines, (text) => withoutEnding(unquote(text), /[+↵]/).replace(/^\/\*|\*\/$/g, ''));
}

/** A fence on a line of its own stays, since it ends the plan. */
function withoutBlockEdge(text: string): string {
  return /^```\w*$/.test(text) ? text : text.replace(BLOCK_EDGE, '');
}

export function unframe(input: readonly Line[]): Line[] {
  let lines = [...input];
  const sample = (): string => lines.find(({ text }) => PLAN_LINE.test(text))?.text ?? '';

  if (/^ ?>/.test(sample())) lines = mapLines(lines, (text) => text.replace(/^(?: ?>){1,20}/, ''));
  if (COMMENT.test(sample())) lines = mapLines(lines, (text) => text.replace(COMMENT, ''));
  lines = withoutRowNumbers(lines, sample());
  lines = withoutColumnName(lines);
  lines = lines.flatMap((line) => {
    if (RECORD_HEADER.test(line.text)) return [];
    return isRule(line.text) ? { ...line, text: '' } : line;
  });
  if (LEFT_BORDER.test(sample())) lines = mapLines(lines, (text) => text.replace(LEFT_BORDER, ''));
  if (/[|│║]/.test(sample().trimEnd().slice(-1)))
    lines = mapLines(lines, (text) => withoutEnding(text, /[|│║]/));
  // In a table with borders, the row's number is a cell like the others.
  lines = joinMarkedWraps(withoutRowNumbers(lines, sample()));

  if (/Node[ -]Type/.test(sample()) && !/\(cost=|\(actual /.test(sample())) return unquotedDocument(lines);
  if (sample().includes('\\(')) lines = mapLines(lines, (text) => text.replace(/\\([^\w\s]|_)/g, '$1'));
  if (lines.some(({ text }) => text.includes('-&gt; '))) lines = mapLines(lines, withoutEntities);
  const rows = unquoted(mapLines(lines, withoutBlockEdge), sample().trimEnd());
  lines = mapLines(rows, (text) =>
    withoutEnding(text, /↵/).replaceAll('\t', '        ').replace(OTHER_ARROW, '$1->  '),
  );
  lines = withoutLead(leftAligned(lines, sample()), sample().trim());
  return withLineBreaks(lines, sample());
}
