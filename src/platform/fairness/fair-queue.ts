/** A queue for each owner, served in turn, so that an owner with many items delays another by one item at most. */
export class FairQueue<Owner, Item> {
  size = 0;
  /** In the order of their next turns. None is empty. */
  private readonly queues = new Map<Owner, Item[]>();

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

  /** Returns an item that was taken too early to the front of its owner's queue. */
  putBack(owner: Owner, item: Item): void {
    const items = this.queues.get(owner);
    if (items) items.unshift(item);
    else this.queues.set(owner, [item]);
    this.size++;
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
