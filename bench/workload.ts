/** One set of rules and requests, from which each engine's own form is made. */
import { where } from '../test/support/policies.js';

const INTENT_PREFIX = 'example.com:intent-';
const RISK = 'https://example.com/risk';
export const [FROM, UNTIL] = ['2020-01-01T00:00:00Z', '2099-01-01T00:00:00Z'];

export interface Rule {
  target: string;
  purposes: string[];
  maxRisk: number;
}

export interface Ask {
  target: string;
  purpose: string;
  risk: number;
}

/** The one prohibition: of any target, for this purpose. */
export const BANNED = 'surveillance';

const PURPOSES = ['research', 'shopping', 'support', 'analytics', 'indexing'];

export const rulesOf = (count: number): Rule[] =>
  Array.from({ length: count }, (_, number) => ({
    target: `${INTENT_PREFIX}${number}:v1`,
    purposes: [PURPOSES[number % 5], PURPOSES[(number + 2) % 5], BANNED],
    maxRisk: 50 + (number % 40),
  }));

/** With `denials`, one in ten is denied, for each of the three causes in turn. */
export function asksOf(rules: Rule[], count: number, denials = true): Ask[] {
  return Array.from({ length: count }, (_, number) => {
    const { target, purposes } = rules[(number * 7919) % rules.length];
    const ask = { target, purpose: purposes[number % 2], risk: number % 50 };
    return denials && number % 10 === 9
      ? { ...ask, ...[{ purpose: BANNED }, { purpose: 'other' }, { risk: 99 }][number % 3] }
      : ask;
  });
}

/** `metered` adds a limit and a price to each rule, which no peer has to keep. */
export function odrlOf(rules: Rule[], metered: boolean): object {
  const price = { uid: 'https://example.com/price', action: 'compensate', amount: '0.0001', unit: 'USD' };
  const shared = [
    { uid: '_:from', ...where('dateTime', 'gteq', FROM) },
    { uid: '_:until', ...where('dateTime', 'lt', UNTIL) },
    { uid: '_:rate', ...where('count', 'lteq', 1e9), unit: 'day' },
  ].slice(0, metered ? 3 : 2);
  return {
    '@context': 'http://www.w3.org/ns/odrl.jsonld',
    uid: 'https://example.com/policy',
    type: 'Set',
    conflict: 'prohibit',
    // What all rules share is written once, and named by the others.
    permission: rules.map(({ target, purposes, maxRisk }, number) => ({
      target,
      action: 'execute',
      constraint: [
        ...shared.map((one) => (number ? one.uid : one)),
        where('purpose', 'isAnyOf', purposes),
        where(RISK, 'lteq', maxRisk),
      ],
      duty: metered ? [number ? price.uid : price] : undefined,
    })),
    prohibition: [{ action: 'execute', constraint: [where('purpose', 'eq', BANNED)] }],
  };
}

export const contextOf = ({ purpose, risk }: Ask): Record<string, unknown> => ({ purpose, [RISK]: risk });
