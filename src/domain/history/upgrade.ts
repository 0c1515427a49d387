import type { Static } from '@sinclair/typebox';
import { demand } from '../kernel/audit-fault.js';
import type { RecordKind } from '../kernel/record-kind.js';
import { entryShape, Index, RECORD_FORMAT } from '../kernel/record.js';
import type { Transaction } from '../kernel/state.js';
import { CURRENT_SEMANTICS } from '../terms/semantics.js';

/** A newer release takes the ledger over. The records before it keep their own format and semantics. */
const UpgradeEntry = entryShape('upgrade', {
  format: Index,
  semantics: Index,
});
export type UpgradeEntry = Static<typeof UpgradeEntry>;

declare module '../kernel/record.js' {
  interface Entries {
    upgrade: UpgradeEntry;
  }
}

type Release = Pick<UpgradeEntry, 'format' | 'semantics'>;

export const THIS_RELEASE: Release = { format: RECORD_FORMAT, semantics: CURRENT_SEMANTICS.version };

const isNewer = (one: Release, other: Release): boolean => one.format > other.format || one.semantics > other.semantics;

/** What a record or a ledger declares that this program does not know, if anything. */
export function unsupportedVersionIn({ format = 1, semantics = 1 }: Partial<Release>): string | undefined {
  if (format > THIS_RELEASE.format) return `format ${format}`;
  return semantics > THIS_RELEASE.semantics ? `semantics ${semantics}` : undefined;
}

export const upgrade: RecordKind<UpgradeEntry> = {
  shape: UpgradeEntry,
  changes: 'configuration',
  concerns: 'everyone',
  visibleTo: 'auditors',
  totals: null,
  apply: (state, { format, semantics }) => state.services.put({ ...state.service, format, semantics }),
  verify({ state: { service } }, record) {
    demand(isNewer(record, service) && !isNewer(service, record), 'It does not move to a later format or semantics.');
  },
  summary: ({ format, semantics }) => `Upgraded to format ${format} and semantics ${semantics}`,
};

/** Must come before any other record that this release adds to a ledger. */
export function upgradeLedger(tx: Transaction): void {
  if (isNewer(THIS_RELEASE, tx.state.service)) tx.append({ kind: 'upgrade', ...THIS_RELEASE });
}
