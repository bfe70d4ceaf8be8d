// String literals as JSON, Python, Ruby and JavaScript print them.
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r', b: '\b', f: '\f' };

export function unescaped(text: string): string {
  if (!text.includes('\\')) return text;
  return text.replace(/\\(u[\da-fA-F]{4}|x[\da-fA-F]{2}|.)/g, (_, code: string) =>
    code.length > 1 ? String.fromCharCode(parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? code),
  );
}

/** Where the closing quote is of the string whose text starts at `start`, or past the end if it has none. */
export function endOfString(text: string, start: number, quote: string): number {
  let end = start;
  while (end < text.length && text[end] !== quote) end += text[end] === '\\' ? 2 : 1;
  return end;
}

/** The string that starts at `start`, up to its closing quote, without its escapes. */
export function stringAt(text: string, start: number, quote: string): string {
  return unescaped(text.slice(start, endOfString(text, start, quote)));
}
