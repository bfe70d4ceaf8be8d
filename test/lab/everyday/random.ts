// Seeded choices. Each stream has a name, so adding a kind leaves the other kinds' cases as they were.
import { createHash } from 'node:crypto';

export class Random {
  private draws = 0;

  constructor(private readonly stream: string) {}

  /** Both ends included. */
  int(least: number, most: number): number {
    const hash = createHash('sha256').update(`${this.stream}/${this.draws++}`).digest();
    return least + (hash.readUInt32BE() % (most - least + 1));
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.int(0, choices.length - 1)]!;
  }

  chance(percent: number): boolean {
    return this.int(1, 100) <= percent;
  }
}
