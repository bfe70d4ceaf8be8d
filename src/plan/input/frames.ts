// Takes off what psql, a GUI or a mail program put around a plan, and keeps each line's number:
//
//   ║   ->  Seq Scan on users u  (cost=0.00..41.40 rows=1 width=129)   ║
//   "        Filter: (""userName"" = 'ada'::text)"
//   QUERY PLAN |   ->  Seq Scan on users u  (cost=0.00..41.40 rows=1 width=129)

export interface Line {
  number: number;
  text: string;
}

/** Only a plan's own lines tell how it is framed: the text around it may be anything. */
const PLAN_LINE = /\(cost=|\(actual |-> {1,2}[A-Z]|"Node Type"|Scan on /;
const RULE = /^[-+=|:\u2500-\u257f ]+$/;
const RECORD_HEADER = /^(?:[-+\u2500-\u257f]{1,3}\[ RECORD \d+ \]|\* Record \d+)/;
const LEFT_BORDER = /^ {0,8}[|│║]/;
const COLOUR_CODE = new RegExp(String.raw`${String.fromCharCode(27)}\[[\d;]{0,20}[mK]`, 'g');

export function linesOf(text: string): Line[] {
  return text
    .replace(/^\ufeff/, '')
    .replace(COLOUR_CODE, '')
    .replace(/[\u00a0\u2007\u202f]/g, ' ')
    .split(/\r\n|\r|\n/)
    .map((line, index) => ({ number: index + 1, text: line }));
}

export function mapLines(lines: readonly Line[], change: (text: string) => string): Line[] {
  return lines.map(({ number, text }) => ({ number, text: change(text) }));
}

export function indentOf(text: string): number {
  return text.length - text.trimStart().length;
}

function isRule(text: string): boolean {
  return RECORD_HEADER.test(text) || (/[-=─═]{3}/.test(text) && RULE.test(text));
}

function withoutEnding(text: string, ending: RegExp): string {
  const trimmed = text.trimEnd();
  return ending.test(trimmed.slice(-1)) ? trimmed.slice(0, -1) : text;
}

/** `\x` repeats the column's name before each row, and blanks of its width before a row's further lines. */
function withoutColumnName(lines: Line[], sample: string): Line[] {
  const name = /^(?:[|│║] )?QUERY PLAN(?: [|│║]|\|| )/;
  if (!name.test(sample) && !lines.some(({ text }) => RECORD_HEADER.test(text))) return lines;
  const gutter = /^(?:[|│║] )?(?:QUERY PLAN(?: [|│║]|\|| )| {10} ?[|│║:;])/;
  return mapLines(lines, (text) => text.replace(gutter, '')).filter(({ text }) => text !== '');
}

/** psql's wrapped format ends a broken line with a mark, and starts the rest with another. */
function joinMarkedWraps(lines: readonly Line[]): Line[] {
  const joined: Line[] = [];
  let open: { line: Line; mark: string } | undefined;
  for (const { number, text } of lines) {
    const mark = /[.…]/.exec(text.slice(-1))?.[0];
    // With no border there is no room for the second mark.
    const continues = open && (text.startsWith(open.mark) || open.mark === '…');
    if (open && continues) {
      open.line.text = open.line.text.slice(0, -1) + (text.startsWith(open.mark) ? text.slice(1) : text);
    }
    const line = open && continues ? open.line : { number, text };
    if (!continues) joined.push(line);
    open = mark ? { line, mark } : undefined;
  }
  return joined;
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

export function unframe(input: readonly Line[]): Line[] {
  let lines = [...input];
  const sample = (): string => lines.find(({ text }) => PLAN_LINE.test(text))?.text ?? '';

  if (/^ ?>/.test(sample())) lines = mapLines(lines, (text) => text.replace(/^(?: ?>){1,20}/, ''));
  if (sample().startsWith('--')) lines = mapLines(lines, (text) => text.replace(/^--/, ''));
  lines = withoutColumnName(lines, sample());
  lines = lines.flatMap((line) => {
    if (RECORD_HEADER.test(line.text)) return [];
    return isRule(line.text) ? { ...line, text: '' } : line;
  });
  if (LEFT_BORDER.test(sample())) lines = mapLines(lines, (text) => text.replace(LEFT_BORDER, ''));
  if (/[|│║]/.test(sample().trimEnd().slice(-1)))
    lines = mapLines(lines, (text) => withoutEnding(text, /[|│║]/));
  lines = joinMarkedWraps(lines);

  if (sample().includes('"Node Type"')) {
    const doubled = sample().includes('""Node Type""');
    return mapLines(lines, (text) => withoutEnding(doubled ? text.replaceAll('""', '"') : text, /[+↵]/));
  }
  if (lines.some(({ text }) => PLAN_LINE.test(text) && /^["']|\)"$/.test(text.trimEnd()))) {
    lines = mapLines(lines, unquoteRow);
  }
  return mapLines(lines, (text) => withoutEnding(text, /↵/).replaceAll('\t', '        '));
}
