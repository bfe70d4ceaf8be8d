// Prose knows two things: a blank line parts paragraphs, and backticks mark code.
// As in Markdown, a span ends at the next run of as many backticks as began it.

export interface Phrase {
  text: string;
  code: boolean;
}

const PADDED = /^ (?=.*[^ ]).* $/s;

/** A run of backticks longer than any in `text`. */
export function fenceFor(text: string, least = 1): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return '`'.repeat(Math.max(least, longest + 1));
}

/** Puts any name or expression into prose as code. Nothing in it can end the span or the paragraph. */
export function codeSpan(text: string): string {
  const line = text.replace(/\s+/g, (gap) => (/[\r\n]/.test(gap) ? ' ' : gap)) || ' ';
  const fence = fenceFor(line);
  const pad = /^`|`$/.test(line) || PADDED.test(line) ? ' ' : '';
  return fence + pad + line + pad + fence;
}

/** Fills a template's holes, where `texts` are its words and its holes' values in turn. A value stays in its span. */
export function filled(texts: string[]): string {
  if (!texts.some((text, index) => index % 2 === 1 && /[`\n]/.test(text))) return texts.join('');
  const outline = texts.map((text, index) => (index % 2 === 1 ? `\0${index}\0` : text)).join('');
  const fill = (text: string): string =>
    text.replace(/\0(\d+)\0/g, (_, index: string) => texts[Number(index)] ?? '');
  return phrasesOf(outline)
    .map(({ text, code }) => (code ? codeSpan(fill(text)) : fill(text)))
    .join('');
}

export function paragraphsOf(prose: string): string[] {
  return prose
    .split(/\n[ \t\r]*\n/)
    .map((paragraph) => paragraph.trim())
    .filter(Boolean);
}

export function phrasesOf(paragraph: string): Phrase[] {
  // Text and runs of backticks alternate.
  const parts = paragraph.split(/(`+)/);
  const lastAt = new Map(parts.map((part, index) => [part, index]));
  const phrases: Phrase[] = [];
  let plain = '';
  for (let index = 0; index < parts.length; index += 1) {
    const part = parts[index] ?? '';
    if (index % 2 === 0 || lastAt.get(part) === index) {
      plain += part;
      continue;
    }
    const end = parts.indexOf(part, index + 1);
    const code = parts.slice(index + 1, end).join('');
    phrases.push({ text: plain, code: false });
    phrases.push({ text: PADDED.test(code) ? code.slice(1, -1) : code, code: true });
    [plain, index] = ['', end];
  }
  return [...phrases, { text: plain, code: false }].filter(({ text }) => text !== '');
}
