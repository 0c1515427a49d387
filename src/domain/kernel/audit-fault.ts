/**
 * - `altered`: the records are not those that the checkpoint signed, or the log is not the one that was seen earlier.
 * - `decided_wrongly`: the log is intact, but a record does not follow from those before it.
 * - `incomplete`: something that the check needs is missing.
 */
export type FaultKind = 'altered' | 'decided_wrongly' | 'incomplete';

export class AuditFault extends Error {
  constructor(
    readonly kind: FaultKind,
    /** The first record that is known to be bad. */
    readonly record: number | null,
    message: string,
  ) {
    super(message);
  }
}

/** Not a finding against the ledger: a later release wrote what this program cannot judge. */
export const needsNewerProgram = (record: number | null, what: string): AuditFault =>
  new AuditFault('incomplete', record, `This program does not know ${what}, so a newer program is needed.`);

/** An assertion for `RecordKind.verify`. The replay turns its error into an `AuditFault` with the record's index. */
export function demand(condition: unknown, otherwise: string): asserts condition {
  if (!condition) throw new Error(otherwise);
}

export function demandSame(what: string, recorded: unknown, replayed: unknown): void {
  if (recorded === replayed) return;
  const [was, shouldBe] = [JSON.stringify(recorded ?? null), JSON.stringify(replayed ?? null)];
  if (was !== shouldBe)
    throw new Error(`Its ${what} is ${was.slice(0, 300)}, but the replay gives ${shouldBe.slice(0, 300)}.`);
}
