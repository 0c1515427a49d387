import { createHash } from 'node:crypto';

/** Choices that follow from a seed and a name alone, whatever other streams have drawn. */
export class Random {
  private drawn = 0;

  constructor(
    private readonly seed: string,
    private readonly name: string,
  ) {}

  between(least: number, most: number): number {
    const bits = createHash('sha256').update(`${this.seed}/${this.name}/${this.drawn++}`).digest().readUInt32BE();
    return least + (bits / 2 ** 32) * (most - least);
  }

  /** Both ends included. */
  int(least: number, most: number): number {
    return Math.floor(this.between(least, most + 1));
  }

  chance(share: number): boolean {
    return this.between(0, 1) < share;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[Math.floor(this.between(0, items.length))];
  }

  shuffled<Item>(items: readonly Item[]): Item[] {
    const ranked = items.map((item) => ({ item, rank: this.between(0, 1) }));
    return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
  }
}
