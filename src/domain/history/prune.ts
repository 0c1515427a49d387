import type { Static } from '@sinclair/typebox';
import { demand } from '../kernel/audit-fault.js';
import { changeNothing, demandApiKey, type RecordKind } from '../kernel/record-kind.js';
import { entryShape, Index, Text } from '../kernel/record.js';

/** From here on, the bodies of decisions before `before` may be missing from the database. */
const PruneEntry = entryShape('prune', {
  before: Index,
  /** The root of the tree over those records, which the archive that holds them must have. */
  root: Text,
});
export type PruneEntry = Static<typeof PruneEntry>;

declare module '../kernel/record.js' {
  interface Entries {
    prune: PruneEntry;
  }
}

export const prune: RecordKind<PruneEntry> = {
  shape: PruneEntry,
  // Another replica may have needed the pruned records to catch up, so it must drop its whole cache.
  changes: 'configuration',
  concerns: 'everyone',
  visibleTo: 'auditors',
  totals: null,
  apply: changeNothing,
  verify(verifier, record) {
    demandApiKey(verifier, record);
    demand(record.before <= record.index, 'It covers records that came after it.');
  },
  summary: ({ before }) => `Archived the decisions before #${before}`,
};
