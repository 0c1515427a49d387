import { type Entry, linkTo, type Recorded } from '../../domain/kernel/record.js';
import type { State, Transaction } from '../../domain/kernel/state.js';
import { applyRecord, changesOf } from '../../domain/records/registry.js';
import { type Digest, type Frontier, leafDigest, type Subtree } from '../../lib/merkle/tree.js';

type TreeNode = Subtree & { hash: Buffer };

export interface Head {
  tree: Frontier;
  /** The tables of counters and balances hold the totals of all records before this index. */
  flushed: number;
  /** Moves when other replicas must drop their whole cache. */
  version: number;
  /** No later record has an earlier time, whatever its writer's clock says. */
  time: number;
  /** The next record's `prev`. */
  link: string | undefined;
}

export const hasSameRecords = (a: Head, b: Head): boolean =>
  a.tree.size === b.tree.size && a.tree.toBytes().equals(b.tree.toBytes());

/** Whether a cache that is right at one is right at the other. A commit tests the same. */
export const isSameHead = (a: Head, b: Head): boolean => a.version === b.version && hasSameRecords(a, b);

export interface SealedGroup {
  base: Head;
  head: Head;
  records: Recorded[];
  bodies: string[];
  nodes: TreeNode[];
}

/** The records of one commit, as its commands append them. All have the same time. */
export class Group implements Transaction {
  readonly now: number;
  readonly records: Recorded[] = [];
  /** The length of all records appended. Those of commands that threw count too, as they took as long to make. */
  characters = 0;
  private readonly bodies: string[] = [];
  private readonly leaves: { digest: Digest }[] = [];
  private readonly time: string;

  constructor(
    readonly state: State,
    readonly base: Head,
    clock: number,
  ) {
    this.now = Math.max(clock, base.time);
    this.time = new Date(this.now).toISOString();
  }

  append<Kind extends Entry>(entry: Kind): Recorded<Kind> {
    const stamp = { index: this.base.tree.size + this.records.length, time: this.time, prev: this.link };
    const record = withoutAbsent(stamp, entry);
    applyRecord(this.state, record, this.now);
    const body = JSON.stringify(record);
    this.bodies.push(body);
    this.characters += body.length;
    this.leaves.push({ digest: leafDigest(body) });
    this.records.push(record);
    return record;
  }

  /** Runs a command. If it throws, the group is as it was before. */
  attempt<Result>(command: (tx: Transaction) => Result): Result {
    const records = this.records.length;
    const changes = this.state.changes.length;
    try {
      return command(this);
    } catch (error) {
      this.records.length = this.bodies.length = this.leaves.length = records;
      this.state.undoTo(changes);
      throw error;
    }
  }

  /** `behindFrom` is the first record whose totals this commit leaves out of their tables. */
  seal(behindFrom: number | undefined, changesRefusedTotals = false): SealedGroup {
    const { base, records, bodies } = this;
    const tree = base.tree.clone();
    const nodes: TreeNode[] = [];
    const keep = (level: number, position: number, hash: Buffer): void => void nodes.push({ level, position, hash });
    for (const leaf of this.leaves) tree.append(leaf, keep);
    // With no record, only the version can tell other replicas that their copy of the refused totals is stale.
    const outdatesCaches = records.length
      ? records.some((record) => changesOf(record) === 'configuration')
      : changesRefusedTotals;
    const version = base.version + (outdatesCaches ? 1 : 0);
    return {
      base,
      head: { tree, flushed: behindFrom ?? tree.size, version, time: this.now, link: this.link },
      records,
      bodies,
      nodes,
    };
  }

  private get link(): string | undefined {
    const last = this.leaves.at(-1);
    return last ? linkTo(last.digest) : this.base.link;
  }
}

/** `JSON.stringify` is slow to pass over members that are undefined, and most of a decision's are. */
function withoutAbsent<Start extends object, Rest extends object>(start: Start, rest: Rest): Start & Rest {
  const whole = start as Start & Rest;
  for (const name in rest) if (rest[name] !== undefined) whole[name] = rest[name] as (Start & Rest)[typeof name];
  return whole;
}
