/** Kleene's three-valued logic. Undefined is unknown: it satisfies no permission and lifts no prohibition or duty. */
export type Truth = boolean | undefined;

export type Test<Ctx> = (ctx: Ctx) => Truth;

export const ALWAYS = (): Truth => true;

export const not = (truth: Truth): Truth => (truth === undefined ? undefined : !truth);

export const both = (a: Truth, b: Truth): Truth => (a === false || b === false ? false : a && b);

export const either = (a: Truth, b: Truth): Truth => not(both(not(a), not(b)));

function shortCircuitOn<Ctx>(decisive: boolean, tests: readonly Test<Ctx>[]): Test<Ctx> {
  const [only] = tests;
  if (only && tests.length === 1) return only;
  return (ctx) => {
    let result: Truth = !decisive;
    for (const test of tests) {
      const truth = test(ctx);
      if (truth === decisive) return decisive;
      if (truth === undefined) result = undefined;
    }
    return result;
  };
}

export const allOf = <Ctx>(tests: readonly Test<Ctx>[]): Test<Ctx> =>
  tests.length ? shortCircuitOn(false, tests) : ALWAYS;

export const anyOf = <Ctx>(tests: readonly Test<Ctx>[]): Test<Ctx> => shortCircuitOn(true, tests);

/** Exactly one, not parity: false once two hold, and otherwise unknown while any is. */
export function oneOf<Ctx>(tests: readonly Test<Ctx>[]): Test<Ctx> {
  return (ctx) => {
    let holding = 0;
    let doubtful = false;
    for (const test of tests) {
      const truth = test(ctx);
      if (truth && ++holding > 1) return false;
      doubtful ||= truth === undefined;
    }
    return doubtful ? undefined : holding === 1;
  };
}

/** The truth that all the items share; unknown when they differ or there are none. */
export function agreed<T>(items: readonly T[], truthOf: (item: T) => Truth): Truth {
  const [first, ...others] = items.map(truthOf);
  return others.every((truth) => truth === first) ? first : undefined;
}
