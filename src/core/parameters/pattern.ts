/** An owner's pattern, run by RE2, whose time is at most the text's length times the pattern's size. */
import { LRUCache } from 'lru-cache';
import { RE2JS, RE2JSException } from 're2js';

const LARGEST_PROGRAM = 5000;
const STEPS_PER_CALL = 4_000_000;

const compiled = new LRUCache<string, RE2JS>({ max: 500 });

function programOf(pattern: string): RE2JS {
  let program = compiled.get(pattern);
  if (!program) compiled.set(pattern, (program = RE2JS.compile(RE2JS.translateRegExp(pattern))));
  return program;
}

/** Why a pattern cannot be used, if it cannot. */
export function flawInPattern(pattern: string): string | undefined {
  try {
    if (programOf(pattern).programSize() <= LARGEST_PROGRAM) return undefined;
    return 'repeats too much; state lengths with `minLength` and `maxLength`';
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    return `must be a regular expression with no look-around or back-reference, so that it runs in linear time (${error.message})`;
  }
}

/** Matches the values of one call, within one allowance of work. */
export class Matcher {
  private stepsLeft = STEPS_PER_CALL;

  breach(pattern: string, text: string): string | undefined {
    const program = programOf(pattern);
    const steps = program.programSize() * text.length;
    if (steps > this.stepsLeft) return 'is too long to be checked against its pattern';
    this.stepsLeft -= steps;
    return program.matcher(text).find() ? undefined : `must match ${pattern}`;
  }
}
