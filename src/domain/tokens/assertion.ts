/** Client assertions (RFC 7523): the single-use JWTs with which an agent authenticates as an OAuth client. */
import type { Static } from '@sinclair/typebox';
import { digestOf } from '../../lib/digest.js';
import type { SignedContent } from '../../lib/jws/jws.js';
import { type PublicKey, publicKeyAt } from '../../lib/jws/keys.js';
import { Refusal } from '../../lib/refusal.js';
import { CLOCK_LEEWAY, HOUR, SECOND, timestamp } from '../../lib/time.js';
import { fromCatalog } from '../catalog/targets.js';
import { reuseRiskAfterRestore, refuseWhileHeld } from '../history/restore.js';
import type { RecordKind } from '../kernel/record-kind.js';
import { entryShape, Text } from '../kernel/record.js';
import type { AgentRow } from '../kernel/rows.js';
import type { State, Transaction, View } from '../kernel/state.js';
import { isOwnAddress } from './audience.js';
import { checkTimes, namesAudience } from './claims.js';
import { grantToken, type PatClaims, type TokenOrder } from './grant-token.js';
import { requireOpenAgreement } from './reissue.js';
import { demandUnspent, isSpent, spendSignature, SpentSignature } from './spent-signature.js';
import { type Arrival, trustInSignature } from './trust.js';
import { refuseOn, suspensionOf } from './validity.js';

// Signed policies and request signatures are in the ledger, and have other members. None of them must pass for this.
const CLAIMS = ['iss', 'sub', 'aud', 'exp', 'nbf', 'iat', 'jti'];

const LONGEST_LIFE = HOUR;

/** An OAuth client assertion that was used for something other than a token. */
const AssertionEntry = entryShape('assertion', {
  agent_id: Text,
  signature: SpentSignature,
});
export type AssertionEntry = Static<typeof AssertionEntry>;

declare module '../kernel/record.js' {
  interface Entries {
    assertion: AssertionEntry;
  }
}

export const assertion: RecordKind<AssertionEntry> = {
  shape: AssertionEntry,
  changes: 'account',
  concerns: 'its agent',
  visibleTo: 'auditors',
  totals: null,
  apply: (state, { signature, index }) => spendSignature(state, signature, index),
  verify: (verifier, { signature }) => demandUnspent(verifier, signature),
  summary: () => 'Used an OAuth client assertion',
};

/** An assertion whose signature has been checked with `key`. */
export interface Assertion extends SignedContent {
  agentId: string;
  key: PublicKey;
  /** The issuer first. */
  audiences: [string, ...string[]];
}

/** One answer for each cause, so that it does not tell who is registered. */
export const unknownClient = (): Refusal =>
  new Refusal(
    'signature_invalid',
    'The assertion is not signed with the registered key of this client id. A new agent signs the policy at /pat/issue first.',
  );

export function keyOfClient(state: State, agentId: string): PublicKey {
  const agent = state.agents.get(agentId);
  const key = agent && state.agentKeys.require(agent.key_thumbprint);
  if (!key || key.revoked_record) throw unknownClient();
  return publicKeyAt(key.jwk);
}

function authenticate({ state, now }: View, assertion: Assertion): { agent: AgentRow; signature: SpentSignature } {
  const { agentId, key, payload, audiences } = assertion;
  const agent = state.agents.require(agentId);
  if (agent.key_thumbprint !== key.thumbprint || state.agentKeys.require(key.thumbprint).revoked_record) {
    throw unknownClient();
  }
  refuseOn(suspensionOf(agent));
  const { jti, freshUntil } = checkAssertion(payload, agentId, audiences, now);
  refuseWhileHeld(state);
  const risk = reuseRiskAfterRestore({ state, now }, payload, LONGEST_LIFE);
  if (risk) throw new Refusal('signature_stale', risk);
  const digest = digestOf(JSON.stringify([agentId, jti]));
  if (isSpent({ state, now }, digest)) {
    throw new Refusal('signature_stale', 'This client assertion was used before. Sign one with a new `jti`.');
  }
  return { agent, signature: { digest, fresh_until: timestamp(freshUntil) } };
}

/** Uses up an assertion that buys no token, so that it cannot buy one later. */
export function spendAssertion(tx: Transaction, assertion: Assertion): void {
  tx.append({ kind: 'assertion', agent_id: assertion.agentId, signature: authenticate(tx, assertion).signature });
}

export interface ClientTokenRequest extends Pick<TokenOrder, 'issuer' | 'jti' | 'ttl' | 'intents' | 'audience'> {
  policy: string | undefined;
  arrival: Arrival;
}

/** The token cannot be renewed, as another assertion gets another. */
export function issueForAssertion(tx: Transaction, assertion: Assertion, order: ClientTokenRequest): PatClaims {
  const { agent, signature } = authenticate(tx, assertion);
  const agreement = requireOpenAgreement(tx, agent, order.policy);
  if (order.audience !== undefined && !isOwnResource(tx.state, order.audience)) {
    throw Refusal.at('/resource', "The resource is not at the service's URL, nor at that of any intent's endpoint.");
  }
  return grantToken(tx, agreement, {
    ...order,
    signature,
    asserted: true,
    purpose: agreement.purpose,
    trust: trustInSignature(agent, digestOf(assertion.input), order.arrival),
    chainEndsAt: tx.now + order.ttl * SECOND,
  });
}

const endpointOrigins = fromCatalog(
  (intents) => new Set(intents.map(({ endpoint }) => URL.parse(endpoint?.url ?? '')?.origin)),
);

const isOwnResource = (state: State, url: string): boolean =>
  isOwnAddress(url, undefined, state.service) || endpointOrigins(state).has(new URL(url).origin);

/** Gives its `jti`, and until when it could pass, and so must be remembered as used. */
export function checkAssertion(
  claims: Record<string, unknown>,
  agentId: string,
  audiences: readonly [string, ...string[]],
  now: number,
): { jti: string; freshUntil: number } {
  const { iss, sub, aud, jti } = claims;
  if (Object.keys(claims).some((name) => !CLAIMS.includes(name))) throw invalid(`may hold only ${CLAIMS.join(', ')}`);
  if (iss !== agentId || sub !== agentId) throw invalid("must have the agent's id as its `iss` and `sub`");
  // With a second audience, that server could present it here.
  if ([aud].flat().length !== 1 || !namesAudience(aud, audiences))
    throw invalid(`must have the one \`aud\` ${audiences[0]}`);
  if (typeof jti !== 'string' || !jti) throw invalid('has no `jti`');
  const expiry = checkTimes(claims, now);
  if (expiry === undefined || expiry > now + LONGEST_LIFE + CLOCK_LEEWAY) throw invalid('must expire within an hour');
  return { jti, freshUntil: expiry };
}

const invalid = (fault: string): Refusal => new Refusal('signature_invalid', `The client assertion ${fault}.`);
