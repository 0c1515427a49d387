import { Refusal } from '../../lib/refusal.js';

const OPERATION = ':execute';

/** Stands for every intent that the policy permits, where listing them would make the token too long. */
export const FULL_SCOPE = `*${OPERATION}`;

export const scopeFor = (intentUid: string): string => intentUid + OPERATION;

export const intentIn = (scope: string): string => scope.slice(0, -OPERATION.length);

export function inScope(scope: readonly string[], intentUid: string): boolean {
  const length = intentUid.length + OPERATION.length;
  return (
    scope[0] === FULL_SCOPE ||
    scope.some((entry) => entry.length === length && entry.slice(0, intentUid.length) === intentUid)
  );
}

/** The intents that a request for a token names; undefined if it asks for all. */
export function askedIntents(asked: readonly string[] | undefined): string[] | undefined {
  if (!asked) return undefined;
  const malformed = asked.findIndex((scope) => !scope.endsWith(OPERATION));
  if (malformed >= 0) throw Refusal.at(`/scope/${malformed}`, `A scope is written <intent_uid>${OPERATION}.`);
  return asked.includes(FULL_SCOPE) ? undefined : [...new Set(asked)].map(intentIn);
}
