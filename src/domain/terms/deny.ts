/** Works out why a call is denied, and which answer helps its agent most. */
import { isFor } from '../../lib/odrl/evaluate/rule.js';
import { clip, quoteAsJson } from '../../lib/odrl/evaluate/show.js';
import { Bill, type Blocker, dutyBlocker } from './bill.js';
import type { CallContext } from './call-context.js';
import { type Call, type Decision, type Limit, orAbsent, type TermsDenial, type TrackedDuty } from './call.js';
import { distinctLimits, limitOf } from './counters.js';
import { instanceOf, stepsDue } from './duties.js';
import { MOST_REASONS, ruleReasons } from './reasons.js';
import { hardLimitOf } from './limits.js';
import type { CallRules } from './periods.js';
import type { LiveMatch, Terms } from './terms.js';

/** All that bears on one call. */
export interface CallEvaluation extends CallRules {
  terms: Terms;
  call: Call;
  ctx: CallContext;
  violations: readonly TrackedDuty[];
}

const FORBIDDEN = 'UIM-POL-002';

/** Among blockers that must all go, the answer names one that waiting or paying cannot cure before one that it can. */
const HARDEST_FIRST: TermsDenial[] = [FORBIDDEN, 'UIM-AUZ-005', 'UIM-AUZ-006', 'UIM-AUZ-007', 'UIM-AUZ-004'];

/** Among permissions of which any would do, it names the quickest way on: paying, and then waiting. */
const QUICKEST_FIRST = [undefined, 'UIM-AUZ-007', 'UIM-AUZ-006', 'UIM-AUZ-004', 'UIM-AUZ-005', FORBIDDEN];

const CONFLICT = ' A permission covers it too, and under the conflict strategy "invalid" such a conflict denies it.';

const hardestOf = (blockers: readonly Blocker[]): TermsDenial | undefined =>
  HARDEST_FIRST.find((code) => blockers.some((blocker) => blocker.code === code));

export function denyCall(evaluation: CallEvaluation): Decision {
  const { call, ctx, violations } = evaluation;
  const options = blockersByPermission(evaluation);
  const [best = [uncovered(call)], ...others] = options;
  const blockers = [
    ...violations.map((duty) => dutyBlocker(duty, call.now)),
    ...evaluation.prohibitions.filter((match) => ctx.test(match) !== false).map(prohibitionBlocker(evaluation)),
    ...best,
  ];
  const denial = hardestOf(blockers) ?? FORBIDDEN;
  blockers.sort((a, b) => HARDEST_FIRST.indexOf(a.code) - HARDEST_FIRST.indexOf(b.code));

  // The other permissions are worth naming unless one is open, or they are plainly for other calls.
  const alternatives = others.filter(
    (option) => best.length && (denial === FORBIDDEN || hardestOf(option) !== FORBIDDEN),
  );
  const named = [...blockers, ...alternatives.flat()];
  const reasons = new Map(named.flatMap((blocker) => blocker.reasons).map((reason) => [reason.message, reason]));
  const duties = [...new Map(named.flatMap(({ owed = [] }) => owed).map((duty) => [duty.id, duty])).values()];
  const limits = distinctLimits(blockers.flatMap((blocker) => limitsToTell(blocker, evaluation)));
  return {
    allowed: false,
    code: denial,
    reasons: orAbsent([...reasons.values()].slice(0, MOST_REASONS)),
    changed_duties: orAbsent(duties.filter((duty) => duty !== call.account.duties.get(duty.id))),
    limits: orAbsent(limits),
    owed: orAbsent(duties.filter(({ state }) => state !== 'fulfilled')),
  };
}

/** A limit that is spent is why the call is denied, so it is told even if another permission goes on from it. */
function limitsToTell({ limits = [], match }: Blocker, { terms, ctx, permissions }: CallEvaluation): Limit[] {
  if (!match || !limits.length || !terms.semantics.alignsCounters) return limits;
  return match.compiled.counting.ceilings.flatMap((ceiling, place) => {
    const [own, hard] = [limits[place] as Limit, hardLimitOf(match, ceiling, permissions, ctx, 0)];
    return own.remaining || hard?.remaining === 0 ? (hard ?? []) : own;
  });
}

function uncovered({ agent, target }: Call): Blocker {
  const message = `No permission lets ${quoteAsJson(agent.id)} ${clip(target.action)} ${quoteAsJson(target.uid)}.`;
  return { code: FORBIDDEN, reasons: [{ message }] };
}

/**
 * For each of the agent's most promising permissions, what blocks it. The one that is easiest to unblock comes first.
 */
function blockersByPermission({ terms, ctx, permissions, obligations }: CallEvaluation): Blocker[][] {
  const options: Blocker[][] = [];
  let closed = 0;
  for (const match of permissions) {
    if (ctx.test(match) === true) {
      options.push(new Bill(terms.name, ctx, match, obligations).blockers);
      continue;
    }
    const code = codeOf(match, ctx, true);
    if (code !== FORBIDDEN) {
      options.push([blockerOf(match, ctx, code), ...new Bill(terms.name, ctx, match, obligations).blockers]);
    } else if (isFor(match.compiled, ctx.parties) && closed++ < MOST_REASONS) {
      options.push([blockerOf(match, ctx, code)]);
    }
  }
  const rank = (option: Blocker[]): number => QUICKEST_FIRST.indexOf(hardestOf(option));
  return options
    .map((option) => ({ option, rank: rank(option), readyAt: readyAt(option) }))
    .sort((a, b) => a.rank - b.rank || a.readyAt - b.readyAt)
    .slice(0, MOST_REASONS)
    .map(({ option }) => option);
}

/** When the last of these blockers' exhausted limits resets. */
const readyAt = (option: readonly Blocker[]): number =>
  option
    .flatMap(({ limits = [] }) => limits)
    .reduce(
      (latest, { remaining, reset_at }) => (remaining || !reset_at ? latest : Math.max(latest, Date.parse(reset_at))),
      0,
    );

/**
 * It is a rate limit if the rule would give `wanted` once its windows reset, and a quota if only with no use at all.
 */
function codeOf(match: LiveMatch, ctx: CallContext, wanted: boolean): TermsDenial {
  if (!match.compiled.counting.measures.length) return FORBIDDEN;
  if (ctx.test(match, 'after_reset') === wanted) return 'UIM-AUZ-004';
  return ctx.test(match, 'never_used') === wanted ? 'UIM-AUZ-005' : FORBIDDEN;
}

function blockerOf(match: LiveMatch, ctx: CallContext, code: TermsDenial, note?: string): Blocker {
  const { counting } = match.compiled;
  ctx.selectRule(counting, match.targets);
  const limits = code === FORBIDDEN ? [] : counting.ceilings.map((ceiling) => limitOf(ceiling, ctx, 0));
  return { code, reasons: ruleReasons(match, ctx, note), limits, match };
}

/**
 * An attempt at what is certainly prohibited makes the remedies owed. A fact that is missing denies, but blames nobody.
 */
function prohibitionBlocker({ terms, ctx, permissions }: CallEvaluation): (match: LiveMatch) => Blocker {
  const isConflict = terms.policy.conflict === 'invalid' && permissions.some((match) => ctx.test(match) === true);
  return (match) => {
    const code = codeOf(match, ctx, false);
    const blocker = blockerOf(match, ctx, code, code === FORBIDDEN && isConflict ? CONFLICT : '');
    if (ctx.test(match) !== true) return blocker;
    const owed = match.compiled.duties
      .flatMap((remedy) => stepsDue(remedy, ctx))
      .flatMap((step) => (step.type === 'tracked' ? [instanceOf(step, terms.name, ctx)] : []));
    return { ...blocker, owed };
  };
}
