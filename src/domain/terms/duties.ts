/** The life of a tracked duty: pending, then fulfilled, or violated and perhaps fulfilled late. */
import { isDeepStrictEqual } from 'node:util';
import { dueAt } from '../../lib/odrl/evaluate/duty-shape.js';
import { MET_BY_AUTHORITY } from '../../lib/odrl/vocabulary.js';
import { CallContext } from './call-context.js';
import type { Account, AgentContext, DutyTemplate, Evidence, Party, TrackedDuty } from './call.js';
import { shortId } from './identity.js';
import type { DutyStep, LiveDuty, TrackedStep } from './live-duty.js';
import type { Terms } from './terms.js';

/** They go into the token's record. Any others open at the first call that needs them. */
const MOST_OPENED_AT_ONCE = 100;

const agentSuffixes = new WeakMap<Party, string>();

const idOf = ({ key }: TrackedStep, { call, parties }: CallContext): string =>
  `d${key.idFor(parties)}${agentSuffixes.getOrInsertComputed(call.agent, ({ id }) => shortId(id))}`;

/** A deadline given as a duration runs from this moment: the use, the token or the miss that opened the duty. */
function open(template: DutyTemplate, id: string, policy: string, kind: TrackedDuty['kind'], now: number): TrackedDuty {
  const { deadline, ...described } = template;
  const duty: TrackedDuty = {
    id,
    policy,
    kind,
    ...described,
    state: 'pending',
    opened_at: now,
    due_at: dueAt(deadline, now),
    fulfilled_at: null,
    evidence: null,
  };
  return MET_BY_AUTHORITY.has(template.action) && isPenalty(duty) ? fulfil(duty, 'checked', now) : duty;
}

const isPenalty = ({ kind }: TrackedDuty): boolean => kind === 'consequence' || kind === 'remedy';

/**
 * A step's current duty: the tracked one, or a new one if that is missing or used up. A new one takes
 * the old one's id, so an agent has one instance of each duty however many calls it makes.
 */
export function instanceOf(step: TrackedStep, policy: string, ctx: CallContext): TrackedDuty {
  const { account, now } = ctx.call;
  const id = idOf(step, ctx);
  const tracked = account.duties.get(id);
  return tracked && !isUsedUp(tracked, step, now) ? tracked : open(step.template, id, policy, step.kind, now);
}

function isUsedUp(duty: TrackedDuty, { repeats, intervalEnd, template }: TrackedStep, now: number): boolean {
  // Past its last date a duty could never be met in time again, so once it is fulfilled it is not opened again.
  if (duty.fulfilled_at === null || (duty.kind !== 'remedy' && now >= (template.deadline?.at ?? Infinity)))
    return false;
  if (repeats || !intervalEnd) return repeats;
  return now >= intervalEnd(duty.kind === 'precondition' ? duty.fulfilled_at : duty.opened_at);
}

export const isOverdue = ({ state, due_at }: TrackedDuty, now: number): boolean =>
  state === 'pending' && due_at !== null && due_at <= now;

/** The duty as violated, then its consequences. */
export function missDeadline(duty: TrackedDuty, now: number): TrackedDuty[] {
  const consequences = (duty.consequences ?? []).map((template, index) =>
    open(template, `${duty.id}-${index}`, duty.policy, 'consequence', duty.due_at ?? now),
  );
  return [{ ...duty, state: 'violated' }, ...consequences];
}

/** A violated duty can be fulfilled late; its consequences stay owed. Better evidence keeps the first time. */
export function fulfil(duty: TrackedDuty, evidence: Evidence, now: number): TrackedDuty {
  return { ...duty, state: 'fulfilled', fulfilled_at: duty.fulfilled_at ?? now, evidence };
}

/** A violation is made good once the duty itself and each consequence or remedy is fulfilled. */
export function blockingDuties(account: Account, policyName: string, now: number): TrackedDuty[] {
  const blocking: TrackedDuty[] = [];
  for (const duty of account.duties.values()) {
    if (duty.policy !== policyName || duty.state === 'fulfilled') continue;
    if (duty.state === 'violated' || isPenalty(duty) || isOverdue(duty, now)) blocking.push(duty);
  }
  return blocking;
}

/** The steps of a duty that apply to this call. A duty whose conditions are unknown still binds. */
export function stepsDue({ party, applies, steps, stepsOfOthers }: LiveDuty, ctx: CallContext): readonly DutyStep[] {
  if (applies(ctx) === false) return [];
  const isAgents = party(ctx);
  return isAgents === undefined ? [...steps, ...stepsOfOthers] : isAgents ? steps : stepsOfOthers;
}

const isTracked = (step: DutyStep): step is TrackedStep => step.type === 'tracked';

/**
 * The preconditions and obligations that an agent takes on with a token. An obligation that depends on the facts of
 * a call waits for one. A pending obligation follows the version now signed: it takes that deadline, or loses its own
 * if the version drops it. What a use or a violation has already made owed stays owed.
 */
export function dutiesOnAgreement(terms: Terms, agentContext: AgentContext): TrackedDuty[] {
  const { agent, account, now } = agentContext;
  const known = terms.viewOf(agent);
  const ctx = new CallContext(terms, known, agentContext);
  ctx.mode = 'unknown';

  const preconditions = terms.withPreconditions
    .filter(({ party }) => party(ctx) !== false)
    .flatMap(({ duties }) => duties.flatMap((duty) => stepsDue(duty, ctx)))
    .filter(isTracked)
    .filter(({ kind }) => kind === 'precondition');
  const obligations = known.obligations
    .filter(({ party, applies }) => party(ctx) && applies(ctx))
    .flatMap(({ steps }) => steps.filter(isTracked));
  const changed = new Map<string, TrackedDuty>();
  for (const step of [...obligations, ...preconditions]) {
    if (changed.size === MOST_OPENED_AT_ONCE) break;
    const duty = instanceOf(step, terms.name, ctx);
    if (duty !== account.duties.get(duty.id)) changed.set(duty.id, duty);
  }

  const templates = new Map(
    known.obligations.flatMap(({ steps }) => steps.filter(isTracked)).map((step) => [idOf(step, ctx), step.template]),
  );
  for (const duty of account.duties.values()) {
    if (duty.policy !== terms.name || duty.kind !== 'obligation' || duty.state !== 'pending') continue;
    const template = templates.get(duty.id);
    const due_at = movedDeadline(duty, template, ctx);
    const isSame = due_at === duty.due_at && isDeepStrictEqual(template?.consequences, duty.consequences);
    if (!isSame && !isOverdue(duty, now))
      changed.set(duty.id, { ...duty, due_at, consequences: template?.consequences });
  }
  return [...changed.values()];
}

/** A shorter time runs from now, or an agent could be late under terms that it has only just taken on. */
function movedDeadline(
  duty: TrackedDuty,
  template: DutyTemplate | undefined,
  { now, terms }: CallContext,
): number | null {
  const before = duty.due_at ?? Infinity;
  const moved = dueAt(template?.deadline, duty.opened_at);
  if (moved === null || moved >= before || terms.semantics.backdatesDeadlines) return moved;
  return Math.min(before, dueAt(template?.deadline, now) ?? moved);
}
