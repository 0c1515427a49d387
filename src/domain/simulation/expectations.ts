/** Compares what a step expects with what happened. */
import type { Money } from '../../lib/money.js';
import type { Finding } from '../../lib/odrl/model.js';
import { canonicalAction } from '../../lib/odrl/vocabulary.js';
import type { Answer } from '../decisions/authorize.js';
import type { Account, TrackedDuty } from '../terms/call.js';
import type { Expectation } from './format.js';
import { moneyFrom } from './simulated-agent.js';

export type StepResult = Pick<Answer, 'allowed' | 'code' | 'reasons' | 'charges'>;

const moneyText = ({ amount, currency }: Money): string => `${amount} ${currency}`;

/** Order does not count. */
const listText = (items: string[]): string => items.toSorted().join(', ') || 'nothing';

function difference(member: keyof Expectation, what: string, expected: string, actual: string): Finding | undefined {
  if (expected === actual) return undefined;
  return { pointer: `/expect/${member}`, message: `Expected ${what} ${expected}, but it is ${actual}.` };
}

/** `subject` is what was asked, such as "call 3 of 5". */
export function unmetByResult(
  { allowed, code, charges }: Expectation,
  result: StepResult,
  subject: string,
): Finding | undefined {
  const wrongCode = code !== undefined && code !== result.code;
  if (wrongCode || (allowed !== undefined && allowed !== result.allowed)) {
    return {
      pointer: `/expect/${wrongCode ? 'code' : 'allowed'}`,
      message: `Expected ${subject} to be ${decisionText(allowed ?? false, code)}, but it was ${decisionText(result.allowed, result.code)}.`,
      hint:
        result.reasons.map(({ message, pointer }) => (pointer ? `${message} (${pointer})` : message)).join(' ') ||
        undefined,
    };
  }
  if (!charges) return undefined;
  const expected = listText(charges.map(moneyFrom).map(moneyText));
  return difference('charges', `the charge for ${subject} to be`, expected, listText(result.charges.map(moneyText)));
}

const decisionText = (allowed: boolean, code: string | null | undefined): string =>
  allowed ? 'allowed' : `denied${code ? ` with ${code}` : ''}`;

export function unmetByAccount({ balance, owes, violated }: Expectation, account: Account): Finding | undefined {
  const duties = (
    member: 'owes' | 'violated',
    what: string,
    expected: string[],
    test: (duty: TrackedDuty) => boolean,
  ): Finding | undefined => {
    const actual = [...account.duties.values()].filter(test).map(({ action }) => action);
    return difference(member, what, listText(expected.map((action) => canonicalAction(action))), listText(actual));
  };
  return (
    (balance === undefined ? undefined : unmetBalance(moneyFrom(balance), account)) ??
    (owes && duties('owes', 'what is owed to be', owes, ({ state }) => state !== 'fulfilled')) ??
    (violated && duties('violated', 'what is violated to be', violated, ({ state }) => state === 'violated'))
  );
}

function unmetBalance({ amount, currency }: Money, { balances }: Account): Finding | undefined {
  const owed = balances.get(currency)?.owed ?? '0';
  return difference(
    'balance',
    'the balance to be',
    moneyText({ amount, currency }),
    moneyText({ amount: owed, currency }),
  );
}
