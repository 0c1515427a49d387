const CITATION = /"kind":"outcome",.*?"decision":(\d+)/g;

/** Which decisions have an outcome, at one bit each. A replay reads this first, so that it need remember no other call. */
export class OutcomeIndex {
  private readonly bits: Uint8Array;

  constructor(size: number) {
    this.bits = new Uint8Array(Math.ceil(size / 8));
  }

  /** Takes whole lines. Text that only looks like an outcome does no harm: one more call is remembered. */
  scan(lines: string): void {
    for (const [, cited] of lines.matchAll(CITATION)) {
      const byte = Math.floor(Number(cited) / 8);
      this.bits[byte] = (this.bits[byte] ?? 0) | (1 << (Number(cited) % 8));
    }
  }

  readonly has = (index: number): boolean => ((this.bits[Math.floor(index / 8)] ?? 0) & (1 << (index % 8))) !== 0;
}
