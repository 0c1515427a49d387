import type { Checkpoint } from '../merkle/checkpoint.js';
import { Frontier, leafDigest, type Digest } from '../merkle/tree.js';
import { linkTo, type Recorded } from '../state/records.js';
import { stubIn } from './export-format.js';
import { AuditFault } from './fault.js';

const altered = (record: number | null, message: string): AuditFault => new AuditFault('altered', record, message);

/** Checks that lines, given in order, are the records that a checkpoint signed. Throws at the first that is not. */
export class Integrity {
  private readonly tree = new Frontier();
  private link: string | undefined;
  /** A record whose hash is not the next one's `prev`: one of the two was edited, and the record after them tells which. */
  private suspect: number | undefined;
  private forked = false;

  constructor(
    private readonly checkpoint: Checkpoint,
    private readonly earlier: Checkpoint | undefined,
  ) {
    if (earlier && earlier.size > checkpoint.size) {
      throw altered(null, `The log has ${checkpoint.size} records, but had ${earlier.size} at the earlier checkpoint.`);
    }
  }

  /** Gives the record, or undefined for a pruned one whose body is in none of `archived`, the archives' lines at this place. */
  accept(line: string, archived?: readonly (string | undefined)[]): Recorded | undefined {
    const index = this.tree.size;
    if (index >= this.checkpoint.size) {
      throw (
        this.edited() ?? altered(index, `It was appended: the checkpoint covers only ${this.checkpoint.size} records.`)
      );
    }
    const stub = stubIn(line);
    const text = stub ? archived?.find((candidate) => candidate !== undefined && !stubIn(candidate)) : line;
    const digest = leafDigest(text ?? stub ?? line);
    if (stub && stub.digest !== digest)
      throw altered(index, 'Its body in the archive does not have the hash that the export gives.');

    const record = text === undefined ? undefined : this.parse(text, index);
    const found: unknown = (record ?? stub)?.index;
    if (found !== index) {
      throw (
        this.edited() ??
        altered(index, `It was dropped, moved or renumbered: in its place is the index ${JSON.stringify(found)}.`)
      );
    }
    this.follow(!record || record.prev === this.link, digest);
    return record;
  }

  finish(): void {
    const { size } = this.tree;
    if (size < this.checkpoint.size) {
      throw (
        this.edited() ??
        altered(size, `It is missing: the checkpoint covers ${this.checkpoint.size} records, and there are ${size}.`)
      );
    }
    if (this.suspect !== undefined) throw editedAt(this.suspect);
    if (!this.tree.root().equals(this.checkpoint.root)) {
      throw altered(
        null,
        "The records do not give the checkpoint's root: the last one was edited, or all from some point on.",
      );
    }
    if (this.forked) {
      throw altered(
        null,
        `The log was rewritten and signed again: its first ${this.earlier?.size ?? 0} records are not those of the earlier checkpoint.`,
      );
    }
  }

  private parse(text: string, index: number): Recorded {
    try {
      const record: unknown = JSON.parse(text);
      if (typeof record === 'object' && record !== null) return record as Recorded;
    } catch {
      // Reported below, like any other line that is no record.
    }
    throw this.edited() ?? altered(index, 'Its line is not a JSON object.');
  }

  private follow(linked: boolean, digest: Digest): void {
    const index = this.tree.size;
    if (this.suspect !== undefined) throw editedAt(linked ? this.suspect : this.suspect + 1);
    if (!linked) this.suspect = Math.max(index - 1, 0);
    this.link = linkTo(digest);
    this.tree.append({ digest });
    if (this.tree.size === this.earlier?.size && !this.tree.root().equals(this.earlier.root)) this.forked = true;
  }

  private edited(): AuditFault | undefined {
    return this.suspect === undefined ? undefined : editedAt(this.suspect);
  }
}

const editedAt = (index: number): AuditFault =>
  altered(index, "It was edited: its hash is not the next record's `prev`.");
