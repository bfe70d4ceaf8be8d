// Keeps a long series within a size by merging the neighbours that differ least. Totals stay exact, and a
// stall keeps its edges, since it differs from what lies on both sides of it.
import { sum } from '../statistics';
import type { Span } from './timeline';

export interface Stretch<Content> extends Span {
  /** The milliseconds that went to each thing, by which neighbours are compared. */
  spentMs: ReadonlyMap<string, number>;
  content: Content;
}

export interface Merging<Content> {
  maxCharacters: number;
  charactersOf(content: Content): number;
  merge(earlier: Content, later: Content): Content;
}

const lengthOf = ({ fromMs, toMs }: Span): number => toMs - fromMs;

/** Ward's criterion, on a logarithmic scale, where one more waiter counts for more than one more idler of 500. */
function lossFromMerging(a: Stretch<unknown>, b: Stretch<unknown>): number {
  if (lengthOf(a) === 0 || lengthOf(b) === 0) return 0;
  const level = (stretch: Stretch<unknown>, key: string): number =>
    Math.log1p((stretch.spentMs.get(key) ?? 0) / lengthOf(stretch));
  const keys = [...new Set([...a.spentMs.keys(), ...b.spentMs.keys()])];
  const distance = sum(keys.map((key) => (level(a, key) - level(b, key)) ** 2));
  return distance / (1 / lengthOf(a) + 1 / lengthOf(b));
}

export class Stretches<Content> {
  all: Stretch<Content>[] = [];
  private characters = 0;

  constructor(private readonly merging: Merging<Content>) {}

  add(stretch: Stretch<Content>): void {
    const last = this.all.at(-1);
    if (last && lossFromMerging(last, stretch) === 0) {
      this.all.pop();
      this.characters -= this.merging.charactersOf(last.content);
      this.append(this.merged(last, stretch));
    } else this.append(stretch);
    while (this.characters > this.merging.maxCharacters && this.all.length > 1) this.mergeQuietest();
  }

  private append(stretch: Stretch<Content>): void {
    this.all.push(stretch);
    this.characters += this.merging.charactersOf(stretch.content);
  }

  private merged(a: Stretch<Content>, b: Stretch<Content>): Stretch<Content> {
    const spentMs = new Map(a.spentMs);
    for (const [key, ms] of b.spentMs) spentMs.set(key, (spentMs.get(key) ?? 0) + ms);
    return { fromMs: a.fromMs, toMs: b.toMs, spentMs, content: this.merging.merge(a.content, b.content) };
  }

  /** Merges across the quietest third of the boundaries, each stretch at most once. */
  private mergeQuietest(): void {
    const { all } = this;
    const losses = all.slice(1).map((next, at) => lossFromMerging(all[at] ?? next, next));
    const tolerated = losses.toSorted((a, b) => a - b)[Math.floor(losses.length / 3)] ?? 0;
    [this.all, this.characters] = [[], 0];
    let merged: Stretch<Content> | undefined;
    for (const [at, stretch] of all.entries()) {
      if (stretch === merged) continue;
      merged = Number(losses[at]) <= tolerated ? all[at + 1] : undefined;
      this.append(merged ? this.merged(stretch, merged) : stretch);
    }
  }
}
