/**
 * Long work, written once as a generator that yields wherever it may pause. A command runs it with `finish`. The server
 * runs it a slice at a time, so that live calls are decided in between.
 */
export type Steps<Result = void> = Generator<undefined, Result, undefined>;

export function finish<Result>(steps: Steps<Result>): Result {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

export function* mapInSteps<Item, Result>(items: Iterable<Item>, map: (item: Item) => Result): Steps<Result[]> {
  const results: Result[] = [];
  for (const item of items) {
    results.push(map(item));
    yield;
  }
  return results;
}
