import type { Checkpoint } from '../merkle/checkpoint.js';
import type { Recorded } from '../state/records.js';
import { AuditFault } from './fault.js';
import { Integrity } from './integrity.js';
import { Replay } from './replay.js';

export interface Verification {
  checkpoint: Checkpoint;
  earlier?: Checkpoint;
  hasOutcome: (index: number) => boolean;
  /** Hears of each record once it has passed. */
  onRecord?: (record: Recorded) => void;
}

/** Verifies an export, a batch of lines at a time. */
export class Verifier {
  readonly replay: Replay;
  /** How many records of each kind have passed. */
  readonly counts = new Map<string, number>();
  private readonly integrity: Integrity;
  private position = 0;
  /** Held back until the end: only a log that proves intact can be said to have decided wrongly. */
  private finding: AuditFault | undefined;

  constructor(private readonly verification: Verification) {
    const { checkpoint, earlier, hasOutcome } = verification;
    this.integrity = new Integrity(checkpoint, earlier);
    this.replay = new Replay(checkpoint.origin, hasOutcome);
  }

  /** `archives` holds each archive's lines at the same places, as far as it goes. */
  async read(lines: readonly string[], archives: readonly (readonly string[])[] = []): Promise<void> {
    const records = lines.map((line, place) =>
      this.integrity.accept(line, archives.length ? archives.map((held) => held[place]) : undefined),
    );
    if (this.finding) return;
    try {
      await this.replay.forEach(records, (record) => this.step(record));
    } catch (error) {
      if (!(error instanceof AuditFault)) throw error;
      this.finding = error;
    }
  }

  /** Throws an `AuditFault` unless all holds. */
  finish(): void {
    this.integrity.finish();
    if (this.finding) throw this.finding;
  }

  private step(record: Recorded | undefined): void {
    if (!record) {
      throw new AuditFault(
        'incomplete',
        this.position,
        'It was pruned. The log is intact, but replaying it needs the archive: add --archive FILE.',
      );
    }
    this.replay.step(record);
    this.position++;
    this.counts.set(record.kind, (this.counts.get(record.kind) ?? 0) + 1);
    this.verification.onRecord?.(record);
  }
}
