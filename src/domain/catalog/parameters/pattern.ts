/** An owner's pattern, run by RE2, whose time is at most the text's length times the pattern's size. */
import { LRUCache } from 'lru-cache';
import { RE2JS, RE2JSException } from 're2js';

const LARGEST_PROGRAM = 5000;
const STEPS_PER_CALL = 4_000_000;

/** In instructions, each of which takes about 200 bytes. */
const CACHE_SIZE = 100_000;
/** An instruction for a Unicode class, such as `\p{L}`, holds hundreds of ranges. */
const UNICODE_WEIGHT = 50;
/** What compiling one instruction costs, in steps of matching. */
const COMPILING_STEPS = 50;

const weightOf = (program: RE2JS, pattern: string): number =>
  (program.programSize() + pattern.length) * (/\\p/i.test(pattern) ? UNICODE_WEIGHT : 1);

const compiled = new LRUCache<string, RE2JS>({
  maxSize: CACHE_SIZE,
  // Even the largest must fit, or it would be compiled for each call.
  sizeCalculation: (program, pattern) => Math.min(weightOf(program, pattern), CACHE_SIZE / 2),
});

function programOf(pattern: string): RE2JS {
  let program = compiled.get(pattern);
  if (!program) compiled.set(pattern, (program = RE2JS.compile(RE2JS.translateRegExp(pattern))));
  return program;
}

/** The most steps that matching can take, and those of compiling if that had to be done. */
export function stepsToMatch(pattern: string, text: string): number {
  const wasCompiled = compiled.has(pattern);
  const program = programOf(pattern);
  return program.programSize() * text.length + (wasCompiled ? 0 : weightOf(program, pattern) * COMPILING_STEPS);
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

/** Matches the values of one call, within one budget of steps. */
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
