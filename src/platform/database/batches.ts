interface Waiting<Item, Result> {
  item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** A row can hold a backend's whole answer, so a batch is kept short. */
const MOST_IN_BATCH = 32;

/** Turns calls for one row each into statements for many: what arrives during one goes into the next. */
export function batched<Item, Result>(run: (items: Item[]) => Promise<Result[]>): (item: Item) => Promise<Result> {
  const queue: Waiting<Item, Result>[] = [];
  let draining = false;

  async function drain(): Promise<void> {
    while (queue.length) {
      const batch = queue.splice(0, MOST_IN_BATCH);
      try {
        const results = await run(batch.map(({ item }) => item));
        for (const [place, result] of results.entries()) batch[place]?.resolve(result);
      } catch (error) {
        for (const waiting of batch) waiting.reject(error);
      }
    }
    draining = false;
  }

  return (item) =>
    new Promise((resolve, reject) => {
      queue.push({ item, resolve, reject });
      if (!draining) setImmediate(() => void drain());
      draining = true;
    });
}
