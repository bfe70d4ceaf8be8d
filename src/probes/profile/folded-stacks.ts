// Adds up stacks in bounded memory. To stay in bounds it shortens the lightest stacks and drops none,
// so that totals, and the frames that signatures look for, stay exact.
import { isKernelFrame, kernelFrame, UNNAMED_KERNEL_FRAME } from './frames';

const SHORTENED = '[shortened]';
const OTHER_PROCESSES = '[other processes]';
const MAX_CHARACTERS_IN_MEMORY = 8_000_000;
const CHARACTERS_OF_A_WEIGHT = 12;

type Entry = [stack: string, weight: number];

function sizeOf(stack: string): number {
  return stack.length + CHARACTERS_OF_A_WEIGHT;
}

export class StackFolder {
  /** Some stacks were cut down to the frames that matter. */
  shortened = false;
  private weights = new Map<string, number>();
  private characters = 0;

  /** `telling` picks, in order, the frames that a shortened stack keeps. */
  constructor(private readonly telling: (frames: string[]) => string[]) {}

  add(frames: readonly string[], weight: number): void {
    this.addStack(frames.join(';'), weight);
    if (this.characters > MAX_CHARACTERS_IN_MEMORY) this.shrink(MAX_CHARACTERS_IN_MEMORY / 2);
  }

  /** The heaviest stack first. */
  text(maxCharacters: number): string {
    this.shrink(maxCharacters);
    return this.heaviestFirst()
      .map(([stack, weight]) => `${stack} ${Math.round(weight)}\n`)
      .join('');
  }

  private addStack(stack: string, weight: number): void {
    const before = this.weights.get(stack);
    if (before === undefined) this.characters += sizeOf(stack);
    this.weights.set(stack, (before ?? 0) + weight);
  }

  private heaviestFirst(): Entry[] {
    return [...this.weights].sort((a, b) => b[1] - a[1]);
  }

  /** Each pass is harsher than the last, and is made only if that one was not enough. */
  private shrink(limit: number): void {
    const passes: { spared: number; shorten: (frames: string[]) => string[] }[] = [
      { spared: 0.7, shorten: (frames) => this.essentials(frames) },
      { spared: 0.5, shorten: (frames) => [OTHER_PROCESSES, ...this.essentials(frames).slice(1)] },
      { spared: 0.9, shorten: () => [OTHER_PROCESSES, SHORTENED] },
    ];
    for (const { spared, shorten } of passes) {
      if (this.characters <= limit) return;
      const entries = this.heaviestFirst();
      this.shortened = true;
      this.weights = new Map();
      this.characters = 0;
      let seen = 0;
      for (const [stack, weight] of entries) {
        seen += sizeOf(stack);
        this.addStack(seen <= spared * limit ? stack : shorten(stack.split(';')).join(';'), weight);
      }
    }
  }

  /** The process, the telling frames, and a leaf that still tells kernel from user time. */
  private essentials([root = '', ...frames]: string[]): string[] {
    const kept = this.telling(frames);
    const leaf = frames.at(-1);
    if (leaf === kept.at(-1) || leaf === UNNAMED_KERNEL_FRAME)
      return [root, ...new Set([...kept, leaf ?? SHORTENED])];
    return [root, ...new Set(kept), isKernelFrame(leaf) ? kernelFrame(SHORTENED) : SHORTENED];
  }
}
