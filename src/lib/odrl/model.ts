/** A policy after reading: normalised, valid, and the same for every spelling of one document. */

/** An ODRL or UIM term by its canonical local name (`execute`, `dateTime`); anything else as an absolute IRI. */
export type Term = string;

/** Where a part stands in its document. */
export interface Placed {
  /** A JSON Pointer. */
  pointer: string;
  uid?: string;
  /** The IRI of the parent policy that holds the part, when it is inherited. */
  inheritedFrom?: string;
}

export type Value =
  /** A string or an IRI: the two are equal when their text is. */
  | { type: 'text'; text: string }
  | { type: 'number'; decimal: string }
  | { type: 'boolean'; boolean: boolean }
  /** Epoch milliseconds, `from` included and `until` not. A date is a whole day, an instant one millisecond. */
  | { type: 'time'; from: number; until: number }
  | { type: 'duration'; iso: string }
  /** Milliseconds since midnight. */
  | { type: 'timeOfDay'; milliseconds: number }
  /** Milliseconds since midnight, `start` included and `end` not. It crosses midnight when `end` is the smaller. */
  | { type: 'dailyWindow'; start: number; end: number };

export type Operator =
  | 'eq'
  | 'neq'
  | 'lt'
  | 'lteq'
  | 'gt'
  | 'gteq'
  | 'isA'
  | 'hasPart'
  | 'isPartOf'
  | 'isAllOf'
  | 'isAnyOf'
  | 'isNoneOf'
  | 'within'
  | 'outside'
  | 'use';

export type TimeUnit = 'second' | 'minute' | 'hour' | 'day' | 'week' | 'month' | 'year';

export interface Comparison extends Placed {
  kind: 'comparison';
  /**
   * Synonyms are folded: `rateLimit` and `rate` into `count`, `intentPrice` and `paymentAmount` into `payAmount`,
   * `timeRange` and `timeWindow` into `timeOfDay` (daily) or `dateTime` (two instants).
   */
  leftOperand: Term;
  operator: Operator;
  /**
   * One value, a list for the set operators, or for `within` and `outside` a daily window or the two ends of a range.
   * A `dayOfWeek` is a number, Monday 1 to Sunday 7. Empty when `reference` is given.
   */
  values: Value[];
  /** `rightOperandReference`: the name under which supplied state holds the value. */
  reference?: string;
  /** A `TimeUnit` or an ISO 8601 duration for `count`, an ISO 4217 code for `payAmount`, otherwise as written. */
  unit?: string;
  /** The IANA zone of `timeOfDay`, `dayOfWeek` or a count's window; UTC when absent. */
  timeZone?: string;
  /** For a `delayPeriod`: the member before it in an `andSequence`, from which it runs. */
  follows?: Constraint;
}

export interface LogicalConstraint extends Placed {
  kind: 'and' | 'or' | 'xone' | 'andSequence';
  members: Constraint[];
}

export type Constraint = Comparison | LogicalConstraint;

/** An action, an asset or a party. A refined collection is named by its `source`. */
export interface Refinable extends Omit<Placed, 'uid'> {
  id: Term;
  refinements: Constraint[];
}

/** A party or an asset in one of ODRL's other roles (`attributedParty`, `output`). It plays no part in matching. */
export interface RelatedParty {
  role: Term;
  id: string;
}

interface RuleBase extends Placed {
  /** Lists stay lists: a rule covers every combination without being split into them. */
  actions: Refinable[];
  /** Empty means every asset. */
  targets: Refinable[];
  /** Empty means everyone. */
  assignees: Refinable[];
  assigners: Refinable[];
  constraints: Constraint[];
  related?: RelatedParty[];
}

export interface Price {
  /** A decimal that is not negative. */
  amount: string;
  currency: string;
  /** An ISO 8601 duration, for a price that recurs. */
  interval?: string;
}

export interface Duty extends RuleBase {
  kind: 'duty';
  /** For `compensate` with an exact amount, however it was spelt. The constraints that spelt it are taken out. */
  price?: Price;
  consequences: Duty[];
  /** Set for UIM's `duty` on the policy itself, which belongs to every permission. */
  topLevel?: true;
}

export interface Permission extends RuleBase {
  kind: 'permission';
  /** A duty that several permissions share is one object. */
  duties: Duty[];
}

export interface Prohibition extends RuleBase {
  kind: 'prohibition';
  remedies: Duty[];
}

export type Rule = Permission | Prohibition | Duty;

export type PolicyClass = 'Set' | 'Offer' | 'Agreement' | 'Ticket' | 'Privacy' | 'Request' | 'Assertion';

export type ConflictStrategy = 'perm' | 'prohibit' | 'invalid';

export interface Policy {
  uid?: string;
  class: PolicyClass;
  conflict: ConflictStrategy;
  /** In document order, inherited rules last. */
  permissions: Permission[];
  prohibitions: Prohibition[];
  obligations: Duty[];
  /** `partOf` links that the document itself states: member to collections. */
  memberships: ReadonlyMap<string, readonly string[]>;
  /** `includedIn` links that the document declares for actions of its own: action to broader action. */
  actionParents: ReadonlyMap<Term, Term>;
}

/** A fault or a warning, for the policy's author. */
export interface Finding {
  pointer: string;
  message: string;
  hint?: string;
  /** Set when `pointer` leads into this parent policy, so that placing can point at `inheritFrom` instead. */
  inheritedFrom?: string;
  /** Counted from 1. */
  line?: number;
  column?: number;
}

export interface Findings {
  faults: Finding[];
  warnings: Finding[];
}
