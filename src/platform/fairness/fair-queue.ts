/** A queue for each owner, served in turn, so that an owner with many items delays another by one item at most. */
export class FairQueue<Owner, Item> {
  size = 0;
  /** In the order of their next turns. None is empty. */
  private queues = new Map<Owner, Item[]>();

  constructor(private readonly capacity: number) {}

  /** False if the owner already has as many items waiting as there are places free. So one owner never fills the queue. */
  push(owner: Owner, item: Item): boolean {
    const items = this.queues.get(owner);
    if ((items?.length ?? 0) >= this.capacity - this.size) return false;
    if (items) items.push(item);
    else this.queues.set(owner, [item]);
    this.size++;
    return true;
  }

  /** Returns items that were taken too early, in the order of taking. Their owners have the next turns, in that order. */
  putBack(items: readonly Item[], ownerOf: (item: Item) => Owner): void {
    const queues = new Map<Owner, Item[]>();
    for (const item of items) queues.getOrInsertComputed(ownerOf(item), () => []).push(item);
    for (const [owner, later] of this.queues) queues.set(owner, queues.get(owner)?.concat(later) ?? later);
    this.queues = queues;
    this.size += items.length;
  }

  has(owner: Owner): boolean {
    return this.queues.has(owner);
  }

  /** Removes items, one of each owner in turn. An owner is passed over from the first item that `accept` declines. */
  take(most = Infinity, accept: (item: Item) => boolean = () => true): Item[] {
    const taken: Item[] = [];
    // A map's iterator also visits what is added meanwhile, so an owner that goes to the back comes round again.
    for (const [owner, items] of this.queues) {
      if (taken.length >= most) break;
      if (!accept(items[0] as Item)) continue;
      taken.push(items.shift() as Item);
      this.queues.delete(owner);
      if (items.length) this.queues.set(owner, items);
    }
    this.size -= taken.length;
    return taken;
  }
}
