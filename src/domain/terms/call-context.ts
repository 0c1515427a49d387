/** The facts of a live call. The clock, the counts, the channel and the agent's attributes are ours alone. */
import type { Call, AgentContext } from './call.js';
import type { OwnFact } from '../../lib/odrl/evaluate/constraint.js';
import {
  Accounts,
  operandOf,
  reachable,
  readFacts,
  Span,
  type Facts,
  type EvaluationContext,
  type Subject,
} from '../../lib/odrl/evaluate/facts.js';
import type { Match } from '../../lib/odrl/evaluate/rule-index.js';
import type { Truth } from '../../lib/odrl/evaluate/truth.js';
import type { Comparison, Policy, Value } from '../../lib/odrl/model.js';
import { KeyError, readPublicKey } from '../../lib/jws/keys.js';
import { measureOf, type CounterIds, type Measure, type Counting } from './counting.js';

/** An agent as one policy sees it. */
export interface AgentFacts {
  parties: readonly string[];
  attributes: Facts;
}

/** The counters as they are, as they will be after waiting, as they were at first, or set aside as unknown. */
export type CounterMode = 'current' | 'after_reset' | 'never_used' | 'unknown';

/** Stands for the time of the last call before the first, which every gap lets through. */
const LONG_AGO = -1e15;

export class CallContext implements EvaluationContext {
  readonly now: number;
  readonly parties: readonly string[];
  mode: CounterMode = 'current';
  /** The counters of the rule that is being tested. */
  counterIds: readonly CounterIds[] = [];
  private context?: Facts;

  constructor(
    private readonly policy: Policy,
    private readonly known: AgentFacts,
    readonly call: AgentContext & Partial<Call>,
  ) {
    this.now = call.now;
    this.parties = known.parties;
  }

  /**
   * A party's refinement sees only the agent's attributes, and an asset's only the context. Elsewhere an attribute
   * comes before the context. Where the agent signed a purpose and the context names one, both must pass.
   */
  fact(subject: Subject, operand: string): unknown {
    const attribute = subject === 'asset' ? undefined : this.known.attributes.get(operand);
    if (attribute !== undefined || subject === 'party') return attribute;
    const supplied = (this.context ??= readFacts(this.call.context)).get(operand);
    return operand === 'purpose' && subject === 'request' ? Accounts.of(this.call.purpose, supplied) : supplied;
  }

  /** A reference is looked up as a fact is: in the agent's attributes, then in the context. */
  reference(name: string): unknown {
    return this.fact('request', operandOf(name));
  }

  wholesOf(part: string): readonly string[] {
    return reachable([part], this.policy.memberships);
  }

  /** No classes are known on a live call, so `isA` holds only for the class itself. */
  classesOf(instance: string): readonly string[] {
    return [instance];
  }

  turnTo(counting: Counting, targets: readonly { id: string }[], mode: CounterMode = 'current'): this {
    if (counting.measures.length) this.counterIds = counting.idsFor(targets);
    this.mode = mode;
    return this;
  }

  /** Whether a rule applies, duties aside. It leaves the scene turned to that rule. */
  test({ compiled, targets, test }: Match<CallContext, { counting: Counting }>, mode?: CounterMode): Truth {
    return test(this.turnTo(compiled.counting, targets, mode));
  }

  /** Undefined when the counter has lapsed or was never moved. */
  counter(id: string | undefined): number | undefined {
    const counter = id === undefined ? undefined : this.call.account.counters.get(id);
    return counter && (counter.until === null || this.now < counter.until) ? counter.value : undefined;
  }

  /** The highest of the rule's counters of one kind, before this call. */
  reading(measure: Measure): number | undefined {
    if (this.mode === 'never_used' || (this.mode === 'after_reset' && measure !== 'ever' && measure !== 'metered')) {
      return undefined;
    }
    let highest: number | undefined;
    for (const ids of this.counterIds) {
      const value = this.counter(ids.get(measure));
      if (value !== undefined && (highest === undefined || value > highest)) highest = value;
    }
    return highest;
  }
}

export function ownFacts(comparison: Comparison): OwnFact<CallContext> | undefined {
  const { leftOperand, unit } = comparison;
  switch (leftOperand) {
    case 'count':
    case 'meteredTime':
    case 'timeInterval':
      return { read: usage(measureOf(comparison)) };
    case 'elapsedTime':
    case 'delayPeriod':
      return { read: ({ call, now }) => new Span(call.agreedAt, now) };
    // All the payments recorded for the agent in that currency.
    case 'payAmount':
      return { read: ({ call }) => (unit === undefined ? undefined : (call.account.balances.get(unit)?.paid ?? '0')) };
    case 'trustChannel':
      return { read: channel(comparison) };
    case 'publicKey':
      return registeredKey(comparison);
    default:
      return undefined;
  }
}

/** A count includes this call, so `lteq 3` allows three. Likewise, this call needs some metered time to be left. */
function usage(measure: Measure | undefined): (ctx: CallContext) => unknown {
  return (ctx) => {
    if (measure === undefined || ctx.mode === 'unknown') return undefined;
    const before = ctx.reading(measure);
    if (measure === 'last') return new Span(before ?? LONG_AGO, ctx.now);
    return measure === 'metered' ? new Span(0, (before ?? 0) + 1) : (before ?? 0) + 1;
  };
}

/** A call is on each channel that was verified, so one listed channel is enough. */
function channel({ operator, values }: Comparison): (ctx: CallContext) => unknown {
  const listed = new Set(values.map((value) => (value.type === 'text' ? value.text : undefined)));
  return ({ call: { channels } }) => {
    return operator === 'isAllOf' || operator === 'hasPart'
      ? channels
      : (channels?.find((one) => listed.has(one)) ?? channels);
  };
}

/** Undefined for a value that is no key. */
export function thumbprintOf(value: Value): string | undefined {
  try {
    return value.type === 'text' ? readPublicKey(value.text).thumbprint : undefined;
  } catch (error) {
    if (error instanceof KeyError) return undefined;
    throw error;
  }
}

const REGISTERED = 'the registered key';

/** A real key must be the agent's own. Under `use`, a value that is no key stands for whichever key it registered. */
function registeredKey({ operator, values }: Comparison): OwnFact<CallContext> {
  const thumbprints = values.map(thumbprintOf).filter((thumbprint) => thumbprint !== undefined);
  if (operator === 'use' && !thumbprints.length) {
    return { read: () => REGISTERED, values: [{ type: 'text', text: REGISTERED }] };
  }
  return { read: ({ call }) => call.agent.key_thumbprint, values: thumbprints.map((text) => ({ type: 'text', text })) };
}
