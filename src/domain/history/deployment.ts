import { type Static, Type } from '@sinclair/typebox';
import { demandSame } from '../kernel/audit-fault.js';
import { firstOriginOf } from '../kernel/origin.js';
import type { RecordKind } from '../kernel/record-kind.js';
import { entryShape, Index, Text } from '../kernel/record.js';
import type { Transaction } from '../kernel/state.js';
import { THIS_RELEASE, upgradeLedger } from './upgrade.js';

/** The first record, and one more for each new public URL. */
const DeploymentEntry = entryShape('deployment', {
  format: Index,
  /** Absent in format 1, which had only semantics 1. */
  semantics: Type.Optional(Index),
  origin: Text,
  issuer: Text,
});
export type DeploymentEntry = Static<typeof DeploymentEntry>;

declare module '../kernel/record.js' {
  interface Entries {
    deployment: DeploymentEntry;
  }
}

export const deployment: RecordKind<DeploymentEntry> = {
  shape: DeploymentEntry,
  changes: 'configuration',
  concerns: 'everyone',
  visibleTo: 'auditors',
  totals: null,
  apply(state, { origin, issuer, format, semantics = 1 }) {
    const { issuers = [], description = null } = state.services.of().get(origin) ?? {};
    state.services.put({ origin, issuers: [...issuers, issuer], description, format, semantics });
  },
  verify({ state, origin }, record) {
    const { index, format, semantics = 1 } = record;
    demandSame('origin', record.origin, index ? state.service.origin : firstOriginOf(origin));
    if (index) demandSame('format and semantics', [format, semantics], [state.service.format, state.service.semantics]);
  },
  summary: ({ issuer }) => `Serving as ${issuer}`,
};

/** Records a public URL, unless the ledger has it. Rules can name intents by it, so a replay needs it too. */
export function deploy(tx: Transaction, issuer: string, newOrigin: string): void {
  const [service] = tx.state.services.of().values();
  if (service) upgradeLedger(tx);
  if (!service?.issuers.includes(issuer))
    tx.append({ kind: 'deployment', ...THIS_RELEASE, origin: service?.origin ?? newOrigin, issuer });
}
