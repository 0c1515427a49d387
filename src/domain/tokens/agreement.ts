import { type Static, Type } from '@sinclair/typebox';
import { publicKeyAt } from '../../lib/jws/keys.js';
import { refuseWhileHeld } from '../history/restore.js';
import { demand, demandSame } from '../kernel/audit-fault.js';
import { versionId } from '../kernel/ids.js';
import type { RecordKind, Verifier } from '../kernel/record-kind.js';
import { entryShape, Index, ObjectOf, Text } from '../kernel/record.js';
import { State } from '../kernel/state.js';
import { versionsOpenTo } from './binding.js';
import { checkClaims } from './claims.js';
import { reopenSignature, type StoredSignature } from './signed-policy.js';
import { demandUnspent, spendSignature, SpentSignature } from './spent-signature.js';
import type { Trust } from './trust.js';
import { refuseOn, suspensionOf } from './validity.js';

/** The members that the records of an agreement and of a token share. */
export const UNDER_VERSION = {
  agent_id: Text,
  policy: Text,
  version: Index,
  digest: Text,
  purpose: Type.Optional(Text),
  trust: ObjectOf<Trust>(),
};

/** An agent's first signature of a version. */
const AgreementEntry = entryShape('agreement', {
  ...UNDER_VERSION,
  key_thumbprint: Text,
  /** Present if the signature bought no token, whose record would have used it up. */
  spent: Type.Optional(SpentSignature),
  /** Always written last, so that a reader can stop before it. */
  signature: ObjectOf<StoredSignature>(),
});
export type AgreementEntry = Static<typeof AgreementEntry>;

declare module '../kernel/record.js' {
  interface Entries {
    agreement: AgreementEntry;
  }
}

export const agreement: RecordKind<AgreementEntry> = {
  shape: AgreementEntry,
  changes: 'account',
  concerns: 'its agent',
  visibleTo: 'its agent',
  totals: null,
  apply(state, record, now) {
    const { agent_id, policy, key_thumbprint } = record;
    state.agreements.put({
      agent_id,
      version_id: versionId(policy, record.version),
      policy,
      key_thumbprint,
      purpose: record.purpose ?? null,
      agreed_at: now,
      first_agreed_at: firstAgreedAt(state, agent_id, policy) ?? now,
      record: record.index,
    });
    if (record.spent) spendSignature(state, record.spent, record.index);
  },
  verify: verifyAgreement,
  summary: ({ policy, version }) => `Signed ${policy}, version ${version}`,
};

export function firstAgreedAt(state: State, agentId: string, policy: string): number | undefined {
  for (const row of state.agreements.of(agentId).values()) if (row.policy === policy) return row.first_agreed_at;
  return undefined;
}

function verifyAgreement(view: Verifier, record: AgreementEntry): void {
  const { state, now } = view;
  refuseWhileHeld(state);
  const agent = state.agents.get(record.agent_id);
  demand(agent?.key_thumbprint === record.key_thumbprint, "It is not by the agent's registered key.");
  const registered = state.agentKeys.require(agent.key_thumbprint);
  demand(!registered.revoked_record, 'Its key was revoked.');
  refuseOn(suspensionOf(agent));
  const version = versionsOpenTo(view, agent.id, agent.policies).find(
    ({ id }) => id === versionId(record.policy, record.version),
  );
  demand(version?.digest === record.digest, 'It is not to a version that this agent could sign.');

  const key = publicKeyAt(registered.jwk);
  const { claims, contentDigest, signatureDigest } = reopenSignature(record.signature, key);
  demand(
    state.policyCache.outlineOf(version.digest).contentDigest === contentDigest,
    'The document that the agent signed is not that policy.',
  );
  // Only the server can check a nonce, and any of its URLs may have been the audience.
  const issuer =
    state.service.issuers.find((url) => [claims.aud].flat().some((aud) => aud === url || aud === `${url}/`)) ?? '';
  const { purpose } = checkClaims(claims, { agentId: agent.id, issuer, now, freshNonce: 'nonce' in claims });
  demandSame('purpose', record.purpose, purpose);
  if (record.spent) {
    demandSame('spent signature', record.spent.digest, signatureDigest);
    demandUnspent(view, record.spent);
  }
  demand(view.claim(signatureDigest, Infinity), 'It repeats the signature of an earlier agreement.');
}
