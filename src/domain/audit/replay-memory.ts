/** What a replay must remember of single calls, kept small because there can be billions. */

import { callsReportedIn } from '../kernel/record-text.js';

/**
 * Which decisions have an outcome, at one bit each. A replay reads this first, so that it need remember no other call.
 */
export class ReportedCalls {
  private readonly bits: Uint8Array;

  constructor(size: number) {
    this.bits = new Uint8Array(Math.ceil(size / 8));
  }

  /** Takes whole lines of records. */
  scan(lines: Buffer | string): void {
    for (const index of callsReportedIn(lines)) {
      const byte = Math.floor(index / 8);
      this.bits[byte] = (this.bits[byte] ?? 0) | (1 << (index % 8));
    }
  }

  has(index: number): boolean {
    return ((this.bits[Math.floor(index / 8)] ?? 0) & (1 << (index % 8))) !== 0;
  }
}

const FEWEST_SWEPT = 1000;

/** Things that may be used once until a time, such as idempotency keys. Expired ones are swept out. */
export class SingleUseIds {
  /** Split by an id's last character, as one map holds only 16 million entries and a day can have more. */
  private readonly groups = new Map<string, { untils: Map<string, number>; sweepAt: number }>();

  /** False if the id is in use at `now`. */
  claim(id: string, until: number, now: number): boolean {
    const group = this.groups.getOrInsertComputed(id.slice(-1), () => ({ untils: new Map(), sweepAt: FEWEST_SWEPT }));
    const { untils } = group;
    if ((untils.get(id) ?? -Infinity) >= now) return false;
    if (untils.set(id, until).size >= group.sweepAt) {
      for (const [other, end] of untils) if (end < now) untils.delete(other);
      group.sweepAt = Math.max(2 * untils.size, FEWEST_SWEPT);
    }
    return true;
  }
}
