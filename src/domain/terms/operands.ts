/** The left operands that the server keeps. Every list of them derives from here, so no request can supply one. */

import { isStart, type OwnFact } from '../../lib/odrl/evaluate/constraint.js';
import { Span } from '../../lib/odrl/evaluate/facts.js';
import type { Comparison, Operator, Rule, Term } from '../../lib/odrl/model.js';
import { thumbprintOf } from '../../lib/odrl/values.js';
import { ORDERINGS, SERVER_OPERANDS } from '../../lib/odrl/vocabulary.js';
import type { CallContext } from './call-context.js';
import { TRUST_CHANNELS } from './call.js';
import { type Measure, measureOfCount } from './windows.js';

/** A fault or a warning, before it has its place in the document. */
export type Remark = [message: string, hint?: string];

interface ServerOperand {
  /** Its value on a live call. A value that is undefined is unknown, and is never looked for in the request. */
  fact(comparison: Comparison): OwnFact<CallContext>;
  /** The counter that calls must move for it to be read, if any. */
  measure(comparison: Comparison): Measure | undefined;
  /**
   * Whether it is a quantity. Those are left out of a rule's identity, so a new version can change the bound and keep
   * the counters.
   */
  isAmount: boolean;
  /** Whether its bound may be a `rightOperandReference`, which a request can supply. */
  takesReference: boolean;
  /** Why a policy with this comparison is not published. `operator` is as `operatorOf` reads it. */
  fault(comparison: Comparison, operator: Operator, kind: Rule['kind']): Remark | undefined;
  warning(comparison: Comparison, kind: Rule['kind']): Remark | undefined;
}

const none = (): undefined => undefined;

/** Stands for the time of the last call before the first, which every gap lets through. */
const LONG_AGO = -1e15;

/** An operand that is read from a counter. `valueOf` is given the counter as it stands before this call. */
function counted(
  measure: ServerOperand['measure'],
  valueOf: (before: number | undefined, now: number) => unknown,
): ServerOperand {
  return {
    fact(comparison) {
      const own = measure(comparison);
      return {
        read: (ctx) =>
          own === undefined || ctx.mode === 'unknown' ? undefined : valueOf(ctx.highestCounter(own)?.value, ctx.now),
      };
    },
    measure,
    isAmount: true,
    takesReference: false,
    fault: ({ leftOperand }, operator, kind) =>
      kind === 'duty' || ORDERINGS.includes(operator)
        ? undefined
        : [`"${operator}" sets no limit on ${leftOperand}.`, 'Use "lteq", "lt", "gt" or "gteq".'],
    warning: none,
  };
}

const sinceAgreement: ServerOperand = {
  fact: () => ({ read: ({ call, now }) => new Span(call.agreedAt, now) }),
  measure: none,
  isAmount: false,
  takesReference: true,
  fault: none,
  warning: none,
};

const REGISTERED = 'the registered key';

const OPERANDS: Record<keyof typeof SERVER_OPERANDS, ServerOperand> = {
  // A count includes this call, so `lteq 3` allows three.
  count: {
    ...counted(measureOfCount, (before = 0) => before + 1),
    warning: ({ operator }, kind) =>
      kind === 'prohibition' && operator.startsWith('lt')
        ? [
            'This forbids the first calls, and a denied call is not counted, so the count never gets past it.',
            'For a limit, use "gt".',
          ]
        : undefined,
  },

  // Likewise, this call needs some metered time to be left.
  meteredTime: counted(
    () => 'metered',
    (before = 0) => new Span(0, before + 1),
  ),

  timeInterval: counted(
    () => 'last',
    (last = LONG_AGO, now) => new Span(last, now),
  ),

  elapsedTime: sinceAgreement,

  delayPeriod: {
    ...sinceAgreement,
    fault: ({ follows }) =>
      !follows || isStart(follows)
        ? undefined
        : [
            'This delay would run from when the constraint before it was met, and that moment is not known.',
            'Put "dateTime gteq" or "event gteq" before it. To wait from signing, put it first or use "and".',
          ],
  },

  // All the payments recorded for the agent in that currency.
  payAmount: {
    fact: ({ unit }) => ({
      read: ({ call }) => (unit === undefined ? undefined : (call.account.balances.get(unit)?.paid ?? '0')),
    }),
    measure: none,
    isAmount: true,
    takesReference: false,
    fault({ unit }, operator, kind) {
      if (unit === undefined) return ['The amount has no currency.', 'Add a "unit" such as "USD".'];
      if (kind === 'duty' || operator.startsWith(kind === 'permission' ? 'gt' : 'lt')) return undefined;
      return [
        `On a ${kind}, payAmount is all that the agent has paid so far, and only a minimum can be asked of it.`,
        'For a price, add a duty to "compensate". To cap spending, give the agent a credit limit.',
      ];
    },
    warning: none,
  },

  // A call is on each channel that was verified, so one listed channel is enough.
  trustChannel: {
    fact({ operator, values }) {
      const listed = new Set(values.map((value) => (value.type === 'text' ? value.text : undefined)));
      const needsAll = operator === 'isAllOf' || operator === 'hasPart';
      return {
        read: ({ call: { channels } }) =>
          needsAll ? channels : (channels?.find((one) => listed.has(one)) ?? channels),
      };
    },
    measure: none,
    isAmount: false,
    takesReference: false,
    fault: ({ values }) =>
      values.every((value) => value.type === 'text' && TRUST_CHANNELS.some((name) => name === value.text))
        ? undefined
        : ['This is not a trust channel.', `Use ${TRUST_CHANNELS.join(', ')}.`],
    warning: none,
  },

  // A real key must be the agent's own. Under `use`, a value that is no key stands for whichever key it registered.
  publicKey: {
    fact({ operator, values }) {
      const thumbprints = values.map(thumbprintOf).filter((thumbprint) => thumbprint !== undefined);
      if (operator === 'use' && !thumbprints.length)
        return { read: () => REGISTERED, values: [{ type: 'text', text: REGISTERED }] };
      return {
        read: ({ call }) => call.agent.key_thumbprint,
        values: thumbprints.map((text) => ({ type: 'text', text })),
      };
    },
    measure: none,
    isAmount: false,
    takesReference: false,
    fault: ({ values }, operator) =>
      operator === 'use' || values.every(thumbprintOf)
        ? undefined
        : ['This value is no public key.', 'Give the key as PEM, base64 DER or a JWK.'],
    warning: ({ operator, values }) =>
      operator === 'use' && !values.some(thumbprintOf)
        ? ["This value is no public key, so it is taken to mean the agent's registered key."]
        : undefined,
  },
};

const BY_NAME = new Map<Term, ServerOperand>(Object.entries(OPERANDS));

export const serverOperandOf = ({ leftOperand }: Comparison): ServerOperand | undefined => BY_NAME.get(leftOperand);

export const ownFacts = (comparison: Comparison): OwnFact<CallContext> | undefined =>
  serverOperandOf(comparison)?.fact(comparison);

export const measureOf = (comparison: Comparison): Measure | undefined =>
  serverOperandOf(comparison)?.measure(comparison);

export const AMOUNT_OPERANDS: ReadonlySet<Term> = new Set(
  [...BY_NAME].filter(([, { isAmount }]) => isAmount).map(([name]) => name),
);
