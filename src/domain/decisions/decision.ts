import { type Static, Type } from '@sinclair/typebox';
import type { UimCode } from '../../lib/refusal.js';
import { CLOCK_LEEWAY } from '../../lib/time.js';
import { applyDuties } from '../duties/duty.js';
import { demand, demandSame } from '../kernel/audit-fault.js';
import { readPostings } from '../kernel/postings.js';
import type { RecordKind, Verifier } from '../kernel/record-kind.js';
import { entryShape, Index, ListOf, ObjectOf, Text, TextOf } from '../kernel/record.js';
import type { Charge, Counter, Limit, Reason, TrackedDuty } from '../terms/call.js';
import { versionMovedTo } from '../tokens/binding.js';
import { FRESHNESS } from '../tokens/nonce.js';
import type { Trust } from '../tokens/trust.js';
import { decide } from './decide.js';
import { checkRequestSignature, type SignatureCheck, signedRequestId } from './request-signature.js';

/** A `DecisionInput`, and the `Decision` that was made from it. */
const DecisionEntry = entryShape('decision', {
  /** The version of the rules by which policies are evaluated. */
  semantics: Index,
  agent_id: Text,
  jti: Text,
  /** The version that decided, if not the token's own: one that the agent signed early. */
  version: Type.Optional(Index),
  /** What ties the call to its sender's own logs. */
  trace: Type.Optional(ObjectOf<{ traceparent?: string; message_id?: string; correlation_id?: string }>()),
  intent_uid: Text,
  context: Type.Optional(ObjectOf<Record<string, unknown>>()),
  audience: Type.Optional(Text),
  trust: ObjectOf<Trust>(),
  signature: Type.Optional(ObjectOf<SignatureCheck>()),
  body_digest: Type.Optional(Text),
  allowed: Type.Boolean(),
  code: Type.Optional(TextOf<UimCode>()),
  rule: Type.Optional(Text),
  reasons: Type.Optional(ListOf<Reason>()),
  counters: Type.Optional(ListOf<Counter>()),
  charges: Type.Optional(ListOf<Charge>()),
  changed_duties: Type.Optional(ListOf<TrackedDuty>()),
  meters: Type.Optional(ListOf<string>()),
  zone_offsets: Type.Optional(ObjectOf<Record<string, number>>()),
  /**
   * With an idempotency key: its fingerprint, that of the call, and until when a repeat is answered from this record.
   */
  repeat: Type.Optional(Type.Object({ id: Text, digest: Text, until: Text })),
  /** Recorded only with an idempotency key. They change no state, but the answer to a repeat must include them. */
  limits: Type.Optional(ListOf<Limit>()),
  owed: Type.Optional(ListOf<TrackedDuty>()),
});
export type DecisionEntry = Static<typeof DecisionEntry>;

declare module '../kernel/record.js' {
  interface Entries {
    decision: DecisionEntry;
  }
}

/** The deduplication key under which an idempotency key is stored. */
export const idempotencyId = (id: string): string => `repeat:${id}`;

export const decision: RecordKind<DecisionEntry> = {
  shape: DecisionEntry,
  changes: ({ changed_duties }) => (changed_duties ? 'account' : 'totals'),
  concerns: 'its agent',
  visibleTo: 'its agent',
  totals: {
    postings: ({ charges = [] }) =>
      charges.map(({ fee, amount, currency }) => ({ kind: fee ?? 'call', amount, currency })),
    counters: ({ counters = [] }) => counters,
  },
  apply(state, record, now) {
    const { index, signature, repeat } = record;
    applyDuties(state, record);
    if (signature?.result === 'valid') {
      state.dedupKeys.put({
        id: signedRequestId(signature.id),
        until: now + FRESHNESS + CLOCK_LEEWAY,
        record: index,
        value: null,
      });
    }
    if (repeat) {
      state.dedupKeys.put({
        id: idempotencyId(repeat.id),
        until: Date.parse(repeat.until),
        record: index,
        value: { digest: repeat.digest },
      });
    }
  },
  verify: verifyDecision,
  summary: ({ intent_uid, allowed, code = '', reasons }) =>
    `${intent_uid} ${allowed ? 'allowed' : `denied ${code}${reasons?.[0] ? `: ${reasons[0].message}` : ''}`}`,
};

/** A decision's charges from its postings, which are all that the database keeps of them once it is pruned. */
export function chargesIn(postings: string | null): Charge[] | undefined {
  if (postings === null) return undefined;
  return readPostings(postings).map(({ kind, ...money }) =>
    kind === 'recurring' || kind === 'once' ? { ...money, fee: kind } : money,
  );
}

/** Decides the call again. The wording of reasons is not compared, as it may improve. */
function verifyDecision(verifier: Verifier, record: DecisionEntry): void {
  const { state } = verifier;
  const { by, signature, repeat } = record;
  demandSame('semantics', record.semantics, state.service.semantics);
  // Checked for decisions alone: they recheck their API key in the same commit, while any other request may have been
  // authenticated just before a revocation.
  demand(by === undefined || !verifier.isRevokedKey(by), 'Its API key was revoked.');
  const token = state.tokens.get(record.jti);
  demand(token?.agent_id === record.agent_id, 'Its token was never issued to this agent.');
  if (signature && signature.result !== 'invalid') {
    demandSame('request signature', signature, checkRequestSignature(verifier, record.agent_id, signature.jws, record));
  }
  demand(
    signature?.result === 'valid' || !record.trust.verified.includes('signed-envelope'),
    'It claims a signed call, and holds no signature.',
  );

  demandSame('version', record.version, versionMovedTo(verifier, token)?.version);
  const again = decide(verifier, token, record, {});
  demandSame('verdict', record.code ?? 'allowed', again.code ?? 'allowed');
  demandSame('`allowed`', record.allowed, again.allowed);
  demandSame('rule', record.rule, again.rule);
  if (!alike(record.charges, again.charges, isSameCharge)) demandSame('list of charges', record.charges, again.charges);
  if (!alike(record.counters, again.counters, isSameCounter))
    demandSame('list of counters', record.counters, again.counters);
  demandSame('list of changed duties', record.changed_duties, again.changed_duties);
  demandSame('list of meters', record.meters, again.meters);
  if (record.limits) demandSame('list of limits', record.limits, again.limits);
  if (record.owed) demandSame('list of duties owed', record.owed, again.owed);
  if (repeat)
    demand(
      verifier.claim(repeat.id, Date.parse(repeat.until)),
      'Its idempotency key was in use, so the call had been decided already.',
    );
}

// Nearly every decision has these two lists, and comparing them as text would take a fifth of a replay.
function alike<Item>(a: Item[] | undefined, b: Item[] | undefined, isSame: (a: Item, b: Item) => boolean): boolean {
  return a?.length === b?.length && (a ?? []).every((item, place) => isSame(item, b?.[place] as Item));
}

const isSameCharge = (a: Charge, b: Charge): boolean =>
  a.amount === b.amount && a.currency === b.currency && a.fee === b.fee;

const isSameCounter = (a: Counter, b: Counter): boolean => a.id === b.id && a.value === b.value && a.until === b.until;
