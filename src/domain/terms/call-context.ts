/**
 * The evaluation context of a live call. The clock, the counts, the channel and the agent's attributes come from the
 * server, never from the request.
 */
import { runtimeOffset } from '../../lib/odrl/evaluate/calendar.js';
import {
  Alternatives,
  type EvaluationContext,
  type Facts,
  operandOf,
  reachable,
  readFacts,
  type Subject,
} from '../../lib/odrl/evaluate/facts.js';
import type { Match } from '../../lib/odrl/evaluate/rule-index.js';
import type { Truth } from '../../lib/odrl/evaluate/truth.js';
import type { AgentContext, Call, Counter } from './call.js';
import type { CounterSlot, Counting } from './counting.js';
import type { Terms } from './terms.js';
import type { Measure } from './windows.js';

/** An agent as one policy sees it. */
export interface AgentFacts {
  parties: readonly string[];
  attributes: Facts;
}

/**
 * How counters are read. A call is decided on the `current` ones. The others ask "what if", to tell a limit that
 * waiting cures (`after_reset`) from a lifetime quota (`never_used`), and to find the rules that cover a call whatever
 * its count (`unknown`).
 */
export type CounterMode = 'current' | 'after_reset' | 'never_used' | 'unknown';

export class CallContext implements EvaluationContext {
  readonly now: number;
  readonly parties: readonly string[];
  mode: CounterMode = 'current';
  /** The counters of the rule that is being tested. */
  slots: readonly CounterSlot[] = [];
  /** Counters that this call sees in place of the stored ones. See `alignCounters`. */
  aligned?: Map<string, Counter>;
  /** For each counter that shares the period of a fee, the ids of such fees. The first that is paid leads. */
  feeIds?: Map<string, string[]>;
  private counting?: Counting;
  private context?: Facts;

  constructor(
    readonly terms: Terms,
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
    return operand === 'purpose' && subject === 'request' ? Alternatives.of(this.call.purpose, supplied) : supplied;
  }

  offsetOf(timeZone: string, at?: number): number {
    return this.call.zones?.offsetOf(timeZone, at) ?? runtimeOffset(timeZone, at ?? this.now);
  }

  /** A reference is looked up as a fact is: in the agent's attributes, then in the context. */
  reference(name: string): unknown {
    return this.fact('request', operandOf(name));
  }

  wholesOf(part: string): readonly string[] {
    return reachable([part], this.terms.policy.memberships);
  }

  /** No classes are known on a live call, so `isA` holds only for the class itself. */
  classesOf(instance: string): readonly string[] {
    return [instance];
  }

  /** Makes a rule's counters, for these targets, the ones that its constraints read. */
  selectRule(counting: Counting, targets: readonly { id: string }[], mode: CounterMode = 'current'): this {
    if (counting.measures.length) [this.counting, this.slots] = [counting, counting.slotsFor(targets)];
    this.mode = mode;
    return this;
  }

  /** Whether a rule applies, duties aside. That rule stays selected afterwards. */
  test({ compiled, targets, test }: Match<CallContext, { counting: Counting }>, mode?: CounterMode): Truth {
    return test(this.selectRule(compiled.counting, targets, mode));
  }

  /** Undefined when the counter has lapsed or was never moved. */
  counter(id: string): Counter | undefined {
    const counter = this.aligned?.get(id) ?? this.call.account.counters.get(id);
    return counter && (counter.until === null || this.now < counter.until) ? counter : undefined;
  }

  /** The highest of the rule's counters of one kind, before this call. */
  highestCounter(measure: Measure): Counter | undefined {
    let highest: Counter | undefined;
    for (const slot of this.slots) if (slot.measure === measure) highest = higherOf(highest, this.counter(slot.id));
    const isReset =
      this.mode === 'never_used' || (this.mode === 'after_reset' && measure !== 'ever' && measure !== 'metered');
    return isReset && !this.isInTier(measure, highest) ? undefined : highest;
  }

  /** A tier that a call is in is held up by some other count, so "what if" must not take the call out of it. */
  private isInTier(measure: Measure, counter: Counter | undefined): boolean {
    const { counting, terms } = this;
    if (!counting?.thresholds.has(measure) || !terms.semantics.alignsCounters) return false;
    return (counter?.value ?? 0) < counting.boundOn(measure);
  }
}

export const higherOf = (a: Counter | undefined, b: Counter | undefined): Counter | undefined =>
  b && (!a || b.value > a.value) ? b : a;
