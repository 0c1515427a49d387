/** The words of a denial. They are stored in its record, so their number and length are bounded. */
import type { Reason, TrackedDuty } from './call.js';
import type { Check } from '../../lib/odrl/evaluate/constraint.js';
import { assigneesMet } from '../../lib/odrl/evaluate/rule.js';
import { clip, showFact, showRight } from '../../lib/odrl/evaluate/show.js';
import { timestamp } from '../../lib/time.js';
import type { CallContext } from './call-context.js';
import type { LiveMatch } from './terms.js';

export const MOST_REASONS = 5;
const LONGEST = { message: 500, name: 200 };

export const reasonAt = (message: string, rule: string | undefined, pointer: string): Reason => ({
  message: clip(message, LONGEST.message),
  ...(rule !== undefined && { rule: clip(rule, LONGEST.name) }),
  pointer: clip(pointer, LONGEST.name),
});

export function dutyReason({ id, kind, action, state, price, due_at, declarable, pointer }: TrackedDuty): Reason {
  const noun = kind === 'consequence' || kind === 'remedy' || kind === 'obligation' ? kind : 'duty';
  const what = `The ${noun} to ${clip(action)}${price ? ` ${price.amount} ${price.currency}` : ''}`;
  const why = state === 'violated' && due_at !== null ? `was due by ${timestamp(due_at)}` : 'must be fulfilled first';
  const how = declarable ? `Do it, then declare it at /pat/duties/${id}.` : `The service must confirm it (duty ${id}).`;
  return reasonAt(`${what} ${why}. ${how}`, pointer, pointer);
}

/** The comparisons that keep a permission from holding, or that make a prohibition bind. */
function deciding(checks: readonly Check<CallContext>[], ctx: CallContext, wanted: boolean): Check<CallContext>[] {
  return checks
    .filter(({ test }) => test(ctx) !== wanted)
    .flatMap((check) => {
      const members = deciding(check.members, ctx, wanted);
      return members.length && check.constraint.kind !== 'xone' ? members : [check];
    });
}

/** Why a rule stands against a call. The rule must be selected in `ctx`. */
export function ruleReasons({ compiled, actions, targets }: LiveMatch, ctx: CallContext, note = ''): Reason[] {
  const { name, rule, constraints } = compiled;
  const permits = rule.kind === 'permission';
  const listed = [...actions, ...targets, ...assigneesMet(compiled, ctx.parties)];
  const checks = deciding([...listed.flatMap((member) => member.checks), ...constraints], ctx, permits);
  const subject = `The ${rule.kind} ${clip(name)}`;
  if (!checks.length) return [reasonAt(`${subject} forbids this call.${note}`, name, rule.pointer)];

  const verb = permits ? 'needs' : 'forbids a call with';
  return checks.slice(0, MOST_REASONS).map(({ constraint, read }) => {
    if (constraint.kind !== 'comparison') {
      return reasonAt(`${subject} ${verb} exactly one of these constraints met.${note}`, name, constraint.pointer);
    }
    const operand = clip(constraint.leftOperand);
    const fact = showFact(read?.(ctx), constraint);
    const found = fact === undefined ? `${operand} was not supplied` : `this call has ${fact}`;
    const comparison = `${operand} ${constraint.operator} ${showRight(constraint, ctx)}`;
    return reasonAt(`${subject} ${verb} ${comparison}, and ${found}.${note}`, name, constraint.pointer);
  });
}
