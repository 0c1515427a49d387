/** The facts of a live call. The clock, the counts, the channel and the agent's attributes are ours alone. */
import type { Call, Standing } from '../decision/call.js';
import type { OwnFact } from '../odrl/evaluate/constraint.js';
import {
  Accounts,
  operandOf,
  reachable,
  readFacts,
  Span,
  type Facts,
  type Scene,
  type Subject,
} from '../odrl/evaluate/facts.js';
import type { Match } from '../odrl/evaluate/rule-index.js';
import type { Truth } from '../odrl/evaluate/truth.js';
import type { Comparison, Policy, Value } from '../odrl/model.js';
import { KeyError, readPublicKey } from '../signing/public-key.js';
import { gaugeOf, type CounterIds, type Gauge, type Tally } from './tally.js';

/** An agent as one policy sees it. */
export interface Known {
  parties: readonly string[];
  attributes: Facts;
}

/** The counters as they are, as they will be after waiting, as they were at first, or set aside as unknown. */
export type Outlook = 'actual' | 'later' | 'unused' | 'aside';

/** Stands for the time of the last call before the first, which every gap lets through. */
const LONG_AGO = -1e15;

export class LiveScene implements Scene {
  readonly now: number;
  readonly parties: readonly string[];
  outlook: Outlook = 'actual';
  /** The counters of the rule that is being tested. */
  counterIds: readonly CounterIds[] = [];
  private context?: Facts;

  constructor(
    private readonly policy: Policy,
    private readonly known: Known,
    readonly call: Standing & Partial<Call>,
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

  turnTo(tally: Tally, targets: readonly { id: string }[], outlook: Outlook = 'actual'): this {
    if (tally.gauges.length) this.counterIds = tally.idsFor(targets);
    this.outlook = outlook;
    return this;
  }

  /** Whether a rule applies, duties aside. It leaves the scene turned to that rule. */
  test({ compiled, targets, test }: Match<LiveScene, { tally: Tally }>, outlook?: Outlook): Truth {
    return test(this.turnTo(compiled.tally, targets, outlook));
  }

  /** Undefined when the counter has lapsed or was never moved. */
  counter(id: string | undefined): number | undefined {
    const counter = id === undefined ? undefined : this.call.account.counters.get(id);
    return counter && (counter.until === null || this.now < counter.until) ? counter.value : undefined;
  }

  /** The highest of the rule's counters of one kind, before this call. */
  reading(gauge: Gauge): number | undefined {
    if (this.outlook === 'unused' || (this.outlook === 'later' && gauge !== 'ever' && gauge !== 'metered')) {
      return undefined;
    }
    let highest: number | undefined;
    for (const ids of this.counterIds) {
      const value = this.counter(ids.get(gauge));
      if (value !== undefined && (highest === undefined || value > highest)) highest = value;
    }
    return highest;
  }
}

export function ownFacts(comparison: Comparison): OwnFact<LiveScene> | undefined {
  const { leftOperand, unit } = comparison;
  switch (leftOperand) {
    case 'count':
    case 'meteredTime':
    case 'timeInterval':
      return { read: usage(gaugeOf(comparison)) };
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
function usage(gauge: Gauge | undefined): (scene: LiveScene) => unknown {
  return (scene) => {
    if (gauge === undefined || scene.outlook === 'aside') return undefined;
    const before = scene.reading(gauge);
    if (gauge === 'last') return new Span(before ?? LONG_AGO, scene.now);
    return gauge === 'metered' ? new Span(0, (before ?? 0) + 1) : (before ?? 0) + 1;
  };
}

/** A call is on each channel that was verified, so one listed channel is enough. */
function channel({ operator, values }: Comparison): (scene: LiveScene) => unknown {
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
function registeredKey({ operator, values }: Comparison): OwnFact<LiveScene> {
  const thumbprints = values.map(thumbprintOf).filter((thumbprint) => thumbprint !== undefined);
  if (operator === 'use' && !thumbprints.length) {
    return { read: () => REGISTERED, values: [{ type: 'text', text: REGISTERED }] };
  }
  return { read: ({ call }) => call.agent.key_thumbprint, values: thumbprints.map((text) => ({ type: 'text', text })) };
}
