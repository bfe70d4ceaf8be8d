// Edits a text, and remembers where each part of the result was written.

/** Replaces the range from `start` to `end`. */
export interface TextEdit {
  start: number;
  end: number;
  text: string;
}

export interface Rewritten {
  text: string;
  /** An offset inside a replacement maps to the start of what it replaced. */
  writtenOffset(offset: number): number;
}

/** An edit that starts inside an earlier one is dropped. */
export function rewrite(written: string, edits: readonly TextEdit[]): Rewritten {
  const applied: (TextEdit & { at: number })[] = [];
  let text = '';
  let copied = 0;
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    if (edit.start < copied) continue;
    text += written.slice(copied, edit.start);
    applied.push({ ...edit, at: text.length });
    text += edit.text;
    copied = edit.end;
  }
  return {
    text: text + written.slice(copied),
    writtenOffset(offset) {
      let [low, high] = [0, applied.length];
      while (low < high) {
        const middle = (low + high) >>> 1;
        if ((applied[middle]?.at ?? 0) <= offset) low = middle + 1;
        else high = middle;
      }
      const edit = applied[low - 1];
      if (!edit) return offset;
      const beyond = offset - edit.at - edit.text.length;
      return beyond < 0 ? edit.start : edit.end + beyond;
    },
  };
}
