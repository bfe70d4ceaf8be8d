// What a log writes before a statement, on its line or the line above.
import { entityFrameworkBinds } from './bind-lines';
import type { Binds } from './binds';
import { endOfLine, headOfLine } from './lines';

export interface Header {
  end: number;
  /** PostgreSQL's own, which starts each further line with a tab. */
  ofServer?: boolean;
  binds?: Binds;
}

const SERVER = /\b(?:statement|STATEMENT|Query Text|(?:parse|bind|execute)(?: fetch from)? \S+?):(?=\s|$)/;
const ENTITY_FRAMEWORK = '[Parameters=[';
const ORMS = [
  // Rails and Django
  /\(\d+\.\d+(?:ms)?\)(?: \(db time [\d.]+ms\))?(?=\s)/,
  /\bQUERY (?:OK|ERROR)\b.*/,
  /\b(?:Hibernate|org\.hibernate\.SQL\]?) *[:-]/,
  /\b(?:knex|prisma):query /,
  /\bsqlalchemy\.engine[\w.]*\]?[ :-]*/,
  /\bExecut(?:ing|ed) \([\w-]+\):/,
];
const QUERY = String.raw`select\s|insert\s+into\s|update\s+\S+(?:\s+\w+){0,2}\s+set\s|delete\s+from\s|merge\s+into\s|with\s+(?:recursive\s|\S+\s+as\s)`;
/** Any other logger: a label, and then plainly a query. An error's words may start like one. */
const LABELLED = new RegExp(
  String.raw`^[^']*?(?<!\b(?:ERROR|FATAL|WARNING|HINT|DETAIL|LINE \d+))(?:[:\]]| -)\s+(?=(?:/\*[^*]*\*/\s*)?(?:${QUERY}))`,
  'i',
);
/** A model or a log_line_prefix may begin with one of SQL's words, as in `Comment Load (0.3ms)`. */
export const CERTAIN_HEADER = /^(?:(?!--|\/\*)[^'"])*?(?:\b(?:LOG|STATEMENT): {2}|\(\d+\.\d+ms\) )/;

/** Those that the line may have, likeliest first. The one that SQL follows is right. */
export function headersAt(text: string, at: number): Header[] {
  const head = headOfLine(text, at);
  const listAt = head.indexOf(ENTITY_FRAMEWORK);
  if (listAt >= 0) {
    const end = endOfLine(text, at);
    const list = text.slice(at + listAt + ENTITY_FRAMEWORK.length, end);
    const [tail = ''] = /\], CommandType='\w+', CommandTimeout='\d+'\]/.exec(list) ?? [];
    const listEnd = list.indexOf(tail);
    if (tail)
      return [
        {
          end: end - list.length + listEnd + tail.length,
          binds: entityFrameworkBinds(list.slice(0, listEnd)),
        },
      ];
  }
  return [SERVER, ...ORMS, LABELLED]
    .flatMap((pattern) => {
      const match = pattern.exec(head);
      return match ? [{ end: at + match.index + match[0].length, ofServer: pattern === SERVER }] : [];
    })
    .sort((a, b) => a.end - b.end);
}
