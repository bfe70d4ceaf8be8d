// Lines of a text in which each ends with LF or CRLF.

/** Any prefix and label fit in this, and it bounds the work that one very long line can cause. */
const HEAD_LENGTH = 1000;

export function endOfLine(text: string, at: number): number {
  const end = text.indexOf('\n', at);
  return end < 0 ? text.length : end;
}

export function nextLine(text: string, at: number): number {
  return Math.min(endOfLine(text, at) + 1, text.length);
}

export function headOfLine(text: string, at: number): string {
  const head = text.slice(at, at + HEAD_LENGTH);
  return head.slice(0, endOfLine(head, 0));
}

export function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | undefined {
  pattern.lastIndex = at;
  return pattern.exec(text) ?? undefined;
}
