// The marks of one open document. Typing only moves offsets; placing them waits for a pause, and takes turns.
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type * as vscode from 'vscode';
import { visibleMarks, type Mark, type Placed } from '../workspace/marks';
import { statementsOf } from './statements';

const PAUSE_MS = 150;
const SLICE_MS = 4;

export class AnnotatedFile {
  /** Oldest first. */
  marks: Mark[] = [];
  private timer?: NodeJS.Timeout;

  constructor(
    readonly document: vscode.TextDocument,
    private readonly onPause: () => void,
  ) {}

  follow(changes: readonly vscode.TextDocumentContentChangeEvent[]): void {
    if (changes.length === 0 || this.marks.length === 0) return;
    for (const mark of this.marks) mark.follow(changes);
    clearTimeout(this.timer);
    this.timer = setTimeout(this.onPause, PAUSE_MS);
  }

  /** Every mark whose statement is there, hidden ones too. Empty if the text changes meanwhile. */
  async placeAll(): Promise<Placed[]> {
    if (this.marks.length === 0) return [];
    const { version } = this.document;
    const placed: Placed[] = [];
    let sliceStart = performance.now();
    const statements = statementsOf(this.document);
    for (const mark of this.marks) {
      if (performance.now() - sliceStart > SLICE_MS) {
        await yieldToOthers();
        if (version !== this.document.version) return [];
        sliceStart = performance.now();
      }
      const place = mark.place(statements);
      if (place) placed.push(place);
    }
    return placed;
  }

  async visible(): Promise<Placed[]> {
    return visibleMarks(await this.placeAll());
  }

  dispose(): void {
    clearTimeout(this.timer);
  }
}
