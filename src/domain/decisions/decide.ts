import { REFUSALS } from '../../lib/refusal.js';
import { targetOf } from '../catalog/targets.js';
import type { View } from '../kernel/state.js';
import type { Call, Decision } from '../terms/call.js';
import { refuseCostlyCall } from '../terms/cost.js';
import { judge } from '../terms/judge.js';
import type { Terms } from '../terms/terms.js';
import { audienceRejection } from '../tokens/audience.js';
import { versionMovedTo } from '../tokens/binding.js';
import { inScope, scopeFor } from '../tokens/scope.js';
import type { Trust } from '../tokens/trust.js';
import { agentContextOf, type Grant, type Rejection, rejectionOf } from '../tokens/validity.js';
import type { SignatureCheck } from './request-signature.js';

/** All that a decision depends on, beside the state and the time. */
export interface DecisionInput {
  intent_uid: string;
  context?: Record<string, unknown>;
  audience?: string;
  trust: Trust;
  signature?: SignatureCheck;
  body_digest?: string;
}

/**
 * The one decision function: live calls, dry runs, every protocol and every replay come here. It changes nothing.
 * A `replay` is of a call that was once decided, so it is never refused as too costly. Its `draft` stands in for the
 * terms that the agent signed.
 */
export function decide(view: View, grant: Grant, input: DecisionInput, replay?: { draft?: Terms }): Decision {
  const { state, now } = view;
  const rejection = rejectionOf(view, grant) ?? trustRejection(input.trust);
  if (rejection) return denied(rejection);

  const { intent_uid } = input;
  const intent = state.intents.of().get(intent_uid)?.definition;
  if (!intent) return denied({ code: 'intent_not_found', message: `There is no intent "${intent_uid}".` });

  const { service } = state;
  const misdirected = 'scope' in grant && audienceRejection(grant.audience, input.audience, intent, service);
  if (misdirected) return denied(misdirected);

  const { agent, account, agreedAt, purpose, zones } = agentContextOf(view, grant);
  const moved = versionMovedTo(view, grant);
  const terms = replay?.draft ?? state.termsOf(moved ?? state.versions.require(grant.version_id));
  const call: Call = {
    now,
    agent,
    account,
    agreedAt,
    purpose,
    zones,
    target: targetOf(intent, service.issuers),
    context: input.context,
    channels: channelsOf(input.trust),
    signature: input.signature?.result ?? 'absent',
  };
  if (!replay) refuseCostlyCall(terms, call);
  const decision = judge(terms, call);
  // The terms are judged first, or a narrow scope would spare an agent the remedy for a prohibited attempt.
  const owesRemedy = !decision.allowed && decision.changed_duties?.some(({ kind }) => kind === 'remedy');
  // A scope that was not asked for only lists what the token's own version permits.
  const isScoped = 'scope' in grant && (grant.narrowed || !moved);
  if (isScoped && !inScope(grant.scope, intent_uid) && !owesRemedy) {
    const message = `The token's scope does not hold "${scopeFor(intent_uid)}".`;
    return { ...denied({ code: 'out_of_scope', message }), zone_offsets: zones.read };
  }
  if (zones.read) decision.zone_offsets = zones.read;
  return decision;
}

export function denied({ code, message }: Rejection): Decision {
  return { allowed: false, code: REFUSALS[code].uim, reasons: [{ message }] };
}

/** What a policy's `trustChannel` reads. What a message merely declares is never among them. */
export const channelsOf = ({ verified, attested }: Trust): readonly string[] =>
  attested ? [...verified, attested.channel] : verified;

/** Whatever the policy says, a message that was changed, or that claims more than it proves, changes nothing. */
export function trustRejection(trust: Trust): Rejection | undefined {
  const { declared, declared_principal, principal, integrity } = trust;
  if (integrity === 'mismatch') {
    return {
      code: 'integrity_failed',
      message: 'The message is not the one that its checksum or signature was made for.',
    };
  }
  if (declared === null) return undefined;
  if (integrity !== 'verified')
    return { code: 'integrity_failed', message: "The message's checksum cannot be verified." };
  if (declared_principal !== principal) {
    return {
      code: 'insufficient_trust',
      message: `The message's principal must be the token's agent, "${principal}".`,
    };
  }
  if (channelsOf(trust).includes(declared)) return undefined;
  return {
    code: 'insufficient_trust',
    message: `The message declares the channel ${declared}, but proves only ${channelsOf(trust).join(', ')}.`,
  };
}
