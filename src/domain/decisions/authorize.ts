/** A call under a token: decided, recorded and answered. */
import { fingerprintOf } from '../../lib/digest.js';
import { Refusal, REFUSAL_BY_CODE, REFUSALS, type UimCode } from '../../lib/refusal.js';
import { DAY, timestamp } from '../../lib/time.js';
import { dutyView, type DutyView } from '../duties/duty.js';
import { dedupIds } from '../kernel/ids.js';
import type { DecisionEntry, Question } from '../kernel/records.js';
import type { TokenRow } from '../kernel/rows.js';
import type { Transaction, View } from '../kernel/state.js';
import type { Limit, Money, Reason } from '../terms/call.js';
import { type CallEvidence, trustInCall } from '../tokens/trust.js';
import { type Rejection, rejectionOf } from '../tokens/validity.js';
import { decide, type Decision, denied, SEMANTICS } from './decide.js';
import { checkRequestSignature } from './request-signature.js';

const REPEAT_WINDOW = DAY;

export interface CallRequest
  extends Pick<Question, 'intent_uid' | 'context' | 'audience'>, CallEvidence, Pick<DecisionEntry, 'trace'> {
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
}

/** Every member must be named, if only as undefined. */
type Complete<Shape> = Shape & Record<keyof Shape, unknown>;

/** With `tallyDenials`, a denial that changes nothing gets no record of its own. */
export function answerCall(tx: Transaction, token: TokenRow, request: CallRequest, tallyDenials = false): Answer {
  const { agent_id, jti } = token;
  const { repeat_window = REPEAT_WINDOW } = request;
  const repeat = repeatOf(agent_id, request);
  const earlier = repeat && earlierAnswer(tx, token, repeat);
  if (earlier) return earlier;

  const question = questionOf(tx, agent_id, request);
  const decision = decide(tx, token, question);
  const { verdict } = decision;
  const answer = answerOf(decision, agent_id);
  if (request.dry_run || (tallyDenials && !verdict.allowed && !verdict.changed_duties)) return answer;

  // Spelt out, as spreading two objects into a third costs more than deciding the call.
  const entry: Complete<DecisionEntry> = {
    kind: 'decision',
    semantics: SEMANTICS,
    by: request.by,
    agent_id,
    jti,
    trace: request.trace,
    intent_uid: question.intent_uid,
    context: question.context,
    audience: question.audience,
    trust: question.trust,
    signature: question.signature,
    body_digest: question.body_digest,
    allowed: verdict.allowed,
    code: verdict.code,
    rule: verdict.rule,
    reasons: verdict.reasons,
    counters: verdict.counters,
    charges: verdict.charges,
    changed_duties: verdict.changed_duties,
    meters: verdict.meters,
    repeat: repeat && { ...repeat, until: timestamp(tx.now + repeat_window), answer: { ...answer } },
  };
  answer.record = tx.append(entry).index;
  return answer;
}

/** For a token that is not ours or has expired. Such a call is not recorded, so nobody can fill the disk with them. */
export const answerWithoutToken = (rejection: Rejection): Answer => answerOf(denied(rejection), null);

function questionOf(view: View, agentId: string, request: CallRequest): Question {
  const { intent_uid, context, audience, body_digest } = request;
  const signature =
    request.signature === undefined ? undefined : checkRequestSignature(view, agentId, request.signature, request);
  const trust = trustInCall(view.state.agents.require(agentId), request, signature);
  return { intent_uid, context, audience, trust, signature, body_digest };
}

function answerOf({ verdict, limits, owed }: Decision, agent_id: string | null): Answer {
  const { allowed, code = null, reasons = [], charges = [] } = verdict;
  return {
    allowed,
    status: code ? REFUSALS[REFUSAL_BY_CODE[code]].status : 200,
    code,
    record: null,
    agent_id,
    reasons,
    limits,
    charges: charges.map(({ amount, currency }) => ({ amount, currency })),
    duties: owed.map(dutyView),
    metered: verdict.meters && true,
  };
}

interface Repeat {
  id: string;
  digest: string;
}

const repeatId = (by: string | undefined, agentId: string, key: string): string => fingerprintOf(by, agentId, key);

/** The record of the decision that was made under an idempotency key, if one was. */
export const recordOfRepeat = (view: View, by: string | undefined, agentId: string, key: string): number | undefined =>
  view.state.findDedupKey(dedupIds.repeat(repeatId(by, agentId, key)), view.now)?.record;

// The token and the signature are left out of the digest, since an honest retry may have new ones.
function repeatOf(agentId: string, request: CallRequest): Repeat | undefined {
  const { by, idempotency_key, intent_uid, context = {}, audience, attested, body_digest } = request;
  if (idempotency_key === undefined) return undefined;
  const facts = Object.entries(context).sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    id: repeatId(by, agentId, idempotency_key),
    digest: fingerprintOf(intent_uid, facts, audience, attested?.channel, attested?.principal, body_digest),
  };
}

function earlierAnswer(view: View, token: TokenRow, { id, digest }: Repeat): Answer | undefined {
  const earlier = view.state.findDedupKey(dedupIds.repeat(id), view.now);
  if (!earlier) return undefined;
  const rejection = rejectionOf(view, token);
  if (rejection) return answerOf(denied(rejection), token.agent_id);
  if (earlier.value?.digest !== digest) {
    throw Refusal.at(
      '/idempotency_key',
      `This idempotency key was used for another call, in record ${earlier.record}.`,
      'conflict',
    );
  }
  return { ...(earlier.value.answer as Answer), record: earlier.record, replayed: true };
}

export const CONTEXT_BYTES = 2048;

/** A decision's record keeps its context, so that stays small. */
export function checkContext(context: object | undefined): void {
  if (!context || Buffer.byteLength(JSON.stringify(context)) <= CONTEXT_BYTES) return;
  throw Refusal.at(
    '/context',
    `\`context\` is larger than ${CONTEXT_BYTES} bytes. Send only the facts that the policy reads.`,
  );
}
