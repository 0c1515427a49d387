import { wasRolledBack } from '../../platform/outage.js';

interface Waiting<Item, Result> {
  item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** Turns calls for one row each into statements for many: what arrives during one goes into the next. */
export function batched<Item, Result>(
  run: (items: Item[]) => Promise<Result[]>,
  mostInBatch = 32,
): (item: Item) => Promise<Result> {
  const queue: Waiting<Item, Result>[] = [];
  let draining = false;

  async function drain(): Promise<void> {
    while (queue.length) await runBatch(queue.splice(0, mostInBatch));
    draining = false;
  }

  async function runBatch(batch: Waiting<Item, Result>[]): Promise<void> {
    try {
      const results = await run(batch.map(({ item }) => item));
      for (const [place, result] of results.entries()) batch[place]?.resolve(result);
    } catch (error) {
      // A row that the database refuses must fail alone.
      if (batch.length > 1 && wasRolledBack(error)) for (const waiting of batch) await runBatch([waiting]);
      else for (const waiting of batch) waiting.reject(error);
    }
  }

  return (item) =>
    new Promise((resolve, reject) => {
      queue.push({ item, resolve, reject });
      if (!draining) setImmediate(() => void drain());
      draining = true;
    });
}
