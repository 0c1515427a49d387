/** What an agent may do as an OAuth client, on the strength of an assertion that works once. */
import { isOwnAddress } from '../decision/audience.js';
import { digestOf } from '../digest.js';
import { Refusal } from '../refusal.js';
import { checkAssertion, LONGEST_LIFE } from '../signing/assertion.js';
import type { SignedContent } from '../signing/jws.js';
import { publicKeyAt } from '../signing/key-cache.js';
import type { PublicKey } from '../signing/public-key.js';
import { markIds } from '../state/keys.js';
import type { SpentSignature } from '../state/records.js';
import type { AgentRow } from '../state/rows.js';
import type { State } from '../state/state.js';
import type { Transaction, View } from '../state/transaction.js';
import { SECOND, timestamp } from '../time.js';
import { fromCatalog } from './catalog.js';
import { grantToken, type PatClaims, type TokenOrder } from './grant-token.js';
import { doubtAbout, refuseWhileHeld } from './recovery.js';
import { requireOpenAgreement } from './reissue.js';
import { refuseOn, suspensionOf } from './standing.js';
import { trustInSignature, type Arrival } from './trust.js';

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
  const doubt = doubtAbout({ state, now }, payload, LONGEST_LIFE);
  if (doubt) throw new Refusal('signature_stale', doubt);
  const digest = digestOf(JSON.stringify([agentId, jti]));
  if (state.markOf(markIds.signature(digest), now)) {
    throw new Refusal('signature_stale', 'This client assertion was used before. Sign one with a new `jti`.');
  }
  return { agent, signature: { digest, fresh_until: timestamp(freshUntil) } };
}

/** Uses up an assertion that buys no token, so that it cannot buy one later. */
export function spendAssertion(tx: Transaction, assertion: Assertion): void {
  tx.append({ kind: 'assertion', agent_id: assertion.agentId, signature: authenticate(tx, assertion).signature });
}

export interface ClientOrder extends Pick<TokenOrder, 'issuer' | 'jti' | 'ttl' | 'intents' | 'audience'> {
  policy: string | undefined;
  arrival: Arrival;
}

/** The token cannot be renewed, as another assertion gets another. */
export function issueForAssertion(tx: Transaction, assertion: Assertion, order: ClientOrder): PatClaims {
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
