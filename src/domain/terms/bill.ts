/** What a call would cost the agent under one permission, in money and in duties, and what stands in its way. */
import { add, exceeds, moneyText } from '../../lib/money.js';
import { nameOf } from '../../lib/odrl/evaluate/rule.js';
import { clip } from '../../lib/odrl/evaluate/show.js';
import type { Duty } from '../../lib/odrl/model.js';
import type { CallContext } from './call-context.js';
import type { AgentContext, Charge, Counter, Limit, Reason, TermsDenial, TrackedDuty } from './call.js';
import { instanceOf, isOverdue, missDeadline, stepsDue } from './duties.js';
import { payFee } from './fees.js';
import type { LiveDuty, PriceStep, SignatureStep, TrackedStep } from './live-duty.js';
import { dutyReason, reasonAt } from './reasons.js';
import type { LiveMatch, LiveObligation } from './terms.js';

/** One thing that stops a call from being allowed. */
export interface Blocker {
  code: TermsDenial;
  reasons: Reason[];
  /** One for each ceiling of the rule in `match`. */
  limits?: Limit[];
  match?: LiveMatch;
  /** The duties that are owed after the denial, in their new state. */
  owed?: TrackedDuty[];
}

export const UNSIGNED = {
  absent: 'The call must be signed: send a request signature in the UIM-Signature header.',
  invalid:
    "The call must be signed, and its request signature is not a fresh one by the agent's key over this request.",
  used: 'The call must be signed, and its request signature has been used before.',
};

export const dutyBlocker = (duty: TrackedDuty, now: number): Blocker => {
  const owed = isOverdue(duty, now) ? missDeadline(duty, now) : [duty];
  return { code: 'UIM-POL-002', reasons: owed.filter(({ state }) => state !== 'fulfilled').map(dutyReason), owed };
};

/**
 * Why the agent cannot be charged, if it cannot. A call may take the balance up to the credit limit, and not past it.
 */
function shortfallOf(charges: readonly Charge[], { agent, account }: AgentContext): [TermsDenial, string] | undefined {
  if (!agent.billing) {
    const prices = clip(moneyText(charges));
    return ['UIM-AUZ-006', `The call costs ${prices}, and the agent has no billing account.`];
  }
  if (!agent.credit_limit) return undefined;
  const { amount: limit, currency } = agent.credit_limit;
  const foreign = charges.find((charge) => charge.currency !== currency);
  if (foreign) {
    return [
      'UIM-AUZ-007',
      `The call is priced in ${foreign.currency}, and the agent's credit limit is in ${currency}.`,
    ];
  }
  const owed = charges.reduce((sum, { amount }) => add(sum, amount), account.balances.get(currency)?.owed ?? '0');
  if (!exceeds(owed, limit)) return undefined;
  return ['UIM-AUZ-007', `The call would take the balance to ${owed} ${currency}, past the credit limit of ${limit}.`];
}

export class Bill {
  readonly counters = new Map<string, Counter>();
  readonly charges: Charge[] = [];
  /** Pending duties that do not hold the call up. */
  readonly owed = new Map<string, TrackedDuty>();
  readonly blockers: Blocker[] = [];
  private firstPrice?: Duty;

  constructor(
    private readonly policyName: string,
    private readonly ctx: CallContext,
    { compiled, targets }: LiveMatch,
    obligations: readonly LiveObligation[],
  ) {
    ctx.selectRule(compiled.counting, targets);
    for (const duty of compiled.duties) this.take(duty);
    for (const obligation of obligations) {
      ctx.selectRule(obligation.counting, []);
      this.take(obligation);
    }
    if (!this.firstPrice) return;
    const shortfall = shortfallOf(this.charges, ctx.call);
    if (shortfall) this.refuse(...shortfall, this.firstPrice);
  }

  private take(live: LiveDuty): void {
    for (const step of stepsDue(live, this.ctx)) {
      if (step.type === 'price') this.charge(step, live.duty);
      else if (step.type === 'signature') this.checkSignature(step, live.duty);
      else this.track(step);
    }
  }

  private charge({ price, fee }: PriceStep, duty: Duty): void {
    const { ctx } = this;
    const { amount, currency } = price;
    if (fee) {
      const id = fee.key.idFor(ctx.parties);
      if (ctx.counter(id) || this.counters.has(id)) return;
      for (const counter of payFee(fee, ctx)) this.counters.set(counter.id, counter);
    }
    this.charges.push(fee ? { amount, currency, fee: fee.interval ? 'recurring' : 'once' } : { amount, currency });
    this.firstPrice ??= duty;
  }

  private checkSignature({ keys }: SignatureStep, duty: Duty): void {
    const { signature = 'absent' } = this.ctx.call;
    if (signature !== 'valid') this.refuse('UIM-POL-002', UNSIGNED[signature], duty);
    else if (keys.some(({ test }) => test(this.ctx) !== true)) {
      this.refuse(
        'UIM-POL-002',
        "The call must be signed with the key that the policy names, which is not the agent's.",
        duty,
      );
    }
  }

  private track(step: TrackedStep): void {
    const { now } = this.ctx;
    const duty = instanceOf(step, this.policyName, this.ctx);
    if (duty.state === 'fulfilled') return;
    if (duty.kind === 'precondition' || isOverdue(duty, now)) this.blockers.push(dutyBlocker(duty, now));
    else if (!this.owed.has(duty.id)) this.owed.set(duty.id, duty);
  }

  private refuse(code: TermsDenial, message: string, duty: Duty): void {
    this.blockers.push({ code, reasons: [reasonAt(message, nameOf(duty), duty.pointer)] });
  }
}
