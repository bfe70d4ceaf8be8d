// A result grid that psql or a GUI exported as HTML or XML:
//
//   <td align="left">&nbsp;&nbsp;-&gt;  Seq Scan on users …</td>
//   <QUERY_PLAN>  -&gt;  Seq Scan on users …</QUERY_PLAN>
import { type Line, mapLines } from './lines';

/** psql's heading of a record spans its columns. */
const CELL = /^\s{0,99}(?:<tr[^<>]{0,99}>)?<(?:td|QUERY_PLAN)(?! colspan)[ >]/;
const ENTITIES: Record<string, string> = {
  nbsp: ' ',
  lt: '<',
  gt: '>',
  quot: '"',
  amp: '&',
  apos: "'",
  '#39': "'",
};

export function withoutEntities(text: string): string {
  return text.replace(/&(nbsp|lt|gt|quot|amp|apos|#39);/g, (_, name: string) => ENTITIES[name] ?? '');
}

/** The cells' own lines. Undefined when the text is no such export. */
export function markupCells(lines: readonly Line[]): Line[] | undefined {
  if (!lines.some(({ text }) => CELL.test(text))) return undefined;
  return mapLines(
    lines.filter(({ text }) => CELL.test(text) || !/^\s{0,99}</.test(text)),
    (text) => withoutEntities(text.replace(/^.{0,99}<(?:td|QUERY_PLAN)[^<>]{0,99}>|<[^<>]{1,99}>/g, '')),
  );
}
