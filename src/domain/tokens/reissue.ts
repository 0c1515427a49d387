/** Tokens that rest on an earlier signature: renewals, and those that an administrator issues. */
import { Refusal } from '../../lib/refusal.js';
import { SECOND, timestamp } from '../../lib/time.js';
import type { AgentRow, AgreementRow, TokenRow } from '../kernel/rows.js';
import type { State, Transaction, View } from '../kernel/state.js';
import { hasTakenEffect } from '../kernel/versions.js';
import { blockingDuties } from '../terms/duties.js';
import { decidingVersion, versionsOpenTo } from './binding.js';
import { CHAIN_LIFETIME, grantToken, type PatClaims, type TokenOrder } from './grant-token.js';
import { intentIn } from './scope.js';
import { type Arrival, trustInApiKey, trustInBearer } from './trust.js';
import { refuseOn, rejectionOf, standingAgreement, suspensionOf } from './validity.js';

export type Order = Pick<TokenOrder, 'issuer' | 'jti' | 'ttl'>;

/** The deduplication key of a token that has been renewed. */
export const renewalId = (jti: string): string => `renewed:${jti}`;

/** The agent's agreements that buy tokens now, in the order of its policies. */
export function openAgreements(view: View, agent: AgentRow): AgreementRow[] {
  return versionsOpenTo(view, agent.id, agent.policies)
    .filter((version) => hasTakenEffect(version, view.now))
    .flatMap((version) => standingAgreement(view.state, agent.id, version) ?? []);
}

/** The first of them, or the one to the named policy. */
export function requireOpenAgreement(view: View, agent: AgentRow, policy: string | undefined): AgreementRow {
  const agreement = openAgreements(view, agent).find((open) => policy === undefined || open.policy === policy);
  if (!agreement) {
    throw new Refusal(
      'agreement_required',
      `The agent "${agent.id}" has no standing agreement to the current policy. It must sign at /pat/issue first.`,
    );
  }
  return agreement;
}

/** A second renewal is returned as a refusal, not thrown, because the revocation that it causes must be kept. */
export function renewToken(tx: Transaction, token: TokenRow, order: Order, arrival?: Arrival): PatClaims | Refusal {
  const { state, now } = tx;
  const { jti, agent_id } = token;
  refuseOn(rejectionOf(tx, token));
  if (state.findDedupKey(renewalId(jti), now)) {
    tx.append({
      kind: 'revocation',
      jti,
      agent_id,
      reason: 'The token was renewed twice, so it may have been copied.',
    });
    return new Refusal(
      'token_invalid',
      'This token was already renewed, so its chain is revoked. Sign the policy again.',
    );
  }
  return grantToken(tx, agreementForRenewal(tx, token), {
    ...order,
    ttl: Math.min(order.ttl, longestRenewalOf(state, token)),
    renews: jti,
    intents: token.narrowed ? token.scope.map(intentIn) : undefined,
    audience: token.audience ?? undefined,
    purpose: token.purpose,
    trust: trustInBearer(state.agents.require(agent_id), arrival),
    chainEndsAt: token.chain_ends_at,
  });
}

/**
 * In seconds: the life of the chain's first token. If the end of its policy or its chain cut that token short, the same
 * end cuts each renewal shorter still, so the `ttl` that was asked for need not be stored.
 */
export function longestRenewalOf(state: State, token: TokenRow): number {
  const first = state.tokens.require(token.chain);
  return secondsBetween(first.issued_at, first.expires_at);
}

/** As a token's `iat` and `exp` count them. */
export const secondsBetween = (from: number, to: number): number => Math.floor(to / SECOND) - Math.floor(from / SECOND);

/** Rechecks adherence, and refuses unless the token can be renewed. */
export function agreementForRenewal(view: View, token: TokenRow): AgreementRow {
  const { state, now } = view;
  const { agent_id } = token;
  if (token.chain_ends_at - now < SECOND || token.chain_ends_at - token.expires_at < SECOND) {
    const end = timestamp(token.chain_ends_at);
    throw new Refusal('signature_stale', `Renewals of this token end at ${end}. Sign the policy again.`);
  }
  const { id } = decidingVersion(view, token);
  const agreement = openAgreements(view, state.agents.require(agent_id)).find(({ version_id }) => version_id === id);
  if (!agreement) {
    throw new Refusal('policy_mismatch', "The token's policy version no longer buys tokens. Sign the current one.");
  }
  const broken = blockingDuties(state.accountOf(agent_id), token.policy, now);
  if (broken.length) {
    const duties = broken.map(({ id, action }) => `${action} (${id})`).join(', ');
    throw new Refusal('policy_denied', `The token is not renewed until these duties are met: ${duties}.`);
  }
  return agreement;
}

export function issueUnderAgreement(
  tx: Transaction,
  agent: AgentRow,
  order: Order & Pick<TokenOrder, 'intents'> & { by: string },
  policy: string | undefined,
): PatClaims {
  refuseOn(suspensionOf(agent) && { code: 'conflict', message: `The agent "${agent.id}" is suspended.` });
  const agreement = requireOpenAgreement(tx, agent, policy);
  const chainEndsAt = Math.max(tx.now + order.ttl * SECOND, agreement.agreed_at + CHAIN_LIFETIME);
  const trust = trustInApiKey(order.by);
  return grantToken(tx, agreement, { ...order, purpose: agreement.purpose, trust, chainEndsAt });
}
