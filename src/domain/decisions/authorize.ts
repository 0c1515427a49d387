/** A call under a token: decided, recorded and answered. */

import { fingerprintOf } from '../../lib/digest.js';
import type { Money } from '../../lib/money.js';
import { Refusal, REFUSAL_BY_CODE, REFUSALS, type UimCode } from '../../lib/refusal.js';
import { DAY, timestamp } from '../../lib/time.js';
import { type DutyView, dutyView } from '../duties/duty.js';
import { storedAnswerOf } from '../history/format-1.js';
import type { Recorded } from '../kernel/record.js';
import type { AgentRow, TokenRow } from '../kernel/rows.js';
import type { Transaction, View } from '../kernel/state.js';
import type { Decision, Limit, Reason } from '../terms/call.js';
import { versionMovedTo } from '../tokens/binding.js';
import type { Notice } from '../tokens/notice.js';
import { type Arrival, type MessageEvidence, type Trust, trustInBearer } from '../tokens/trust.js';
import { type Rejection, rejectionOf } from '../tokens/validity.js';
import { decide, denied, type DecisionInput } from './decide.js';
import { type DecisionEntry, idempotencyId } from './decision.js';
import { checkRequestSignature, type SignatureCheck } from './request-signature.js';

/** How long an idempotency key is remembered, unless its caller asks for less. */
const IDEMPOTENCY_WINDOW = DAY;

export const CONTEXT_BYTES = 2048;

export interface CallEvidence extends Pick<DecisionInput, 'body_digest'> {
  arrival?: Arrival;
  message?: MessageEvidence;
  attested?: Trust['attested'];
}

export interface CallRequest
  extends Pick<DecisionInput, 'intent_uid' | 'context' | 'audience'>, CallEvidence, Pick<DecisionEntry, 'trace'> {
  by?: string;
  /** A request signature, not yet checked. */
  signature?: string;
  idempotency_key?: string;
  /** For how many milliseconds a repeat of that key gets the first answer. A day unless given. */
  repeat_window?: number;
  dry_run?: boolean;
}

export interface Answer {
  allowed: boolean;
  /** What the service should answer its caller. */
  status: number;
  code: UimCode | null;
  /** Null when nothing was recorded. */
  record: number | null;
  agent_id: string | null;
  reasons: Reason[];
  limits: Limit[];
  charges: Money[];
  duties: DutyView[];
  /** The terms limit time of use, so the call's outcome is to be reported with `metered_ms`. */
  metered?: true;
  replayed?: true;
  /** The agent has a newer version to sign. */
  notice?: Notice;
}

/** A call that repeats an idempotency key. Its answer is that of the decision in this record. */
export interface Repeat {
  repeats: number;
}

/** Every member must be named, if only as undefined. */
type Complete<Shape> = Shape & Record<keyof Shape, unknown>;

type IdempotencyKey = NonNullable<DecisionEntry['repeat']>;

/** With `tallyDenials`, a denial that changes nothing gets no record of its own. */
export function authorizeCall(
  tx: Transaction,
  token: TokenRow,
  request: CallRequest,
  tallyDenials: boolean,
): Answer | Repeat {
  const key = idempotencyKeyOf(tx, token.agent_id, request);
  const earlier = key && findEarlier(tx, token, key);
  if (earlier) return earlier;
  return answerCall(tx, token, request, key, tallyDenials);
}

export function answerCall(
  tx: Transaction,
  token: TokenRow,
  request: CallRequest,
  key?: IdempotencyKey,
  tallyDenials = false,
): Answer {
  const { agent_id, jti } = token;
  const input = inputOf(tx, agent_id, request);
  const decision = decide(tx, token, input);
  if (request.dry_run || (tallyDenials && !decision.allowed && !decision.changed_duties))
    return answerOf(decision, agent_id, null);
  // Spelt out, as spreading two objects into a third costs more than deciding the call.
  const entry: Complete<DecisionEntry> = {
    kind: 'decision',
    semantics: tx.state.service.semantics,
    by: request.by,
    agent_id,
    jti,
    version: versionMovedTo(tx, token)?.version,
    trace: request.trace,
    intent_uid: input.intent_uid,
    context: input.context,
    audience: input.audience,
    trust: input.trust,
    signature: input.signature,
    body_digest: input.body_digest,
    allowed: decision.allowed,
    code: decision.code,
    rule: decision.rule,
    reasons: decision.reasons,
    counters: decision.counters,
    charges: decision.charges,
    changed_duties: decision.changed_duties,
    meters: decision.meters,
    zone_offsets: decision.zone_offsets,
    repeat: key,
    limits: key && decision.limits,
    owed: key && decision.owed,
  };
  return answerOf(decision, agent_id, tx.append(entry).index);
}

/** For a token that is not ours or has expired. Such a call is not recorded, so nobody can fill the disk with them. */
export const answerWithoutToken = (rejection: Rejection): Answer => answerOf(denied(rejection), null, null);

export const answerToRepeat = (first: Recorded<DecisionEntry>): Answer => ({
  ...answerOf(first, first.agent_id, first.index),
  replayed: true,
});

function answerOf(decision: Decision, agent_id: string | null, record: number | null): Answer {
  const { allowed, code = null, reasons = [], limits = [], charges = [], owed = [] } = decision;
  return {
    allowed,
    status: code ? REFUSALS[REFUSAL_BY_CODE[code]].status : 200,
    code,
    record,
    agent_id,
    reasons,
    limits,
    charges: charges.map(({ amount, currency }) => ({ amount, currency })),
    duties: owed.map(dutyView),
    metered: decision.meters && true,
  };
}

function inputOf(view: View, agentId: string, request: CallRequest): DecisionInput {
  const { intent_uid, context, audience, body_digest } = request;
  const signature =
    request.signature === undefined ? undefined : checkRequestSignature(view, agentId, request.signature, request);
  const trust = trustInCall(view.state.agents.require(agentId), request, signature);
  return { intent_uid, context, audience, trust, signature, body_digest };
}

function trustInCall(agent: AgentRow, evidence: CallEvidence, signature: SignatureCheck | undefined): Trust {
  const trust = trustInBearer(agent, evidence.arrival);
  trust.attested = evidence.attested;
  trust.hash = evidence.body_digest;
  if (signature?.result === 'valid') {
    trust.verified = [...trust.verified, 'signed-envelope'];
    trust.integrity = 'verified';
  }
  Object.assign(trust, evidence.message);
  if (signature?.result === 'invalid' && signature.mismatch) trust.integrity = 'mismatch';
  return trust;
}

/** The record of the decision that was made under an idempotency key, if one was. */
export const recordUnderIdempotencyKey = (
  view: View,
  by: string | undefined,
  agentId: string,
  key: string,
): number | undefined => view.state.findDedupKey(idempotencyId(fingerprintOf(by, agentId, key)), view.now)?.record;

// The token and the signature are left out of the digest, since an honest retry may have new ones.
function idempotencyKeyOf({ now }: View, agentId: string, request: CallRequest): IdempotencyKey | undefined {
  const { by, idempotency_key, intent_uid, context = {}, audience, attested, body_digest } = request;
  if (idempotency_key === undefined) return undefined;
  const facts = Object.entries(context).sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    id: fingerprintOf(by, agentId, idempotency_key),
    digest: fingerprintOf(intent_uid, facts, audience, attested?.channel, attested?.principal, body_digest),
    until: timestamp(now + (request.repeat_window ?? IDEMPOTENCY_WINDOW)),
  };
}

function findEarlier(view: View, token: TokenRow, { id, digest }: IdempotencyKey): Answer | Repeat | undefined {
  const earlier = view.state.findDedupKey(idempotencyId(id), view.now);
  if (!earlier) return undefined;
  const rejection = rejectionOf(view, token);
  if (rejection) return answerOf(denied(rejection), token.agent_id, null);
  if (earlier.value?.digest !== digest) {
    throw Refusal.at(
      '/idempotency_key',
      `This idempotency key was used for another call, in record ${earlier.record}.`,
      'conflict',
    );
  }
  const stored = storedAnswerOf(earlier) as Answer | undefined;
  return stored ? { ...stored, replayed: true } : { repeats: earlier.record };
}

/** A decision's record keeps its context, so that stays small. */
export function checkContext(context: object | undefined): void {
  if (!context || Buffer.byteLength(JSON.stringify(context)) <= CONTEXT_BYTES) return;
  throw Refusal.at(
    '/context',
    `\`context\` is larger than ${CONTEXT_BYTES} bytes. Send only the facts that the policy reads.`,
  );
}
