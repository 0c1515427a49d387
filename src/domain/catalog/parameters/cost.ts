/** Tells beforehand whether a call's parameters are quick to check. */
import type { IntentParameter } from '../../kernel/rows.js';
import type { Arguments } from './check.js';
import { stepsToMatch } from './pattern.js';

/** A few milliseconds. The unit is one step of matching a pattern. */
const QUICK_STEPS = 30_000;
const STEPS_PER_CHOICE = 10;
/** The expressions for formats can backtrack, so their cost grows faster than the text. */
const stepsOfFormat = ({ length }: string): number => (length * length) / 10;

export function isQuickToCheck(declared: readonly IntentParameter[], given: Arguments): boolean {
  let steps = 0;
  for (const { name, enum: choices = [], format, pattern } of declared) {
    const value = given[name] ?? '';
    // Comparing an object with a choice lists all of its members.
    const size = choices.length && typeof value === 'object' ? JSON.stringify(value).length : 1;
    steps += choices.length * size * STEPS_PER_CHOICE;
    if (typeof value === 'string' && format) steps += stepsOfFormat(value);
    if (typeof value === 'string' && pattern) steps += stepsToMatch(pattern, value);
    if (steps > QUICK_STEPS) return false;
  }
  return true;
}
