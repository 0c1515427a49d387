import type { Checkpoint } from '../../lib/merkle/checkpoint.js';
import type { TreeHead } from '../../lib/merkle/proofs.js';
import { type Digest, Frontier, leafDigest } from '../../lib/merkle/tree.js';
import type { RestoreEntry } from '../history/restore.js';
import { unsupportedVersionIn } from '../history/upgrade.js';
import { AuditFault, needsNewerProgram } from '../kernel/audit-fault.js';
import { branchingsOf } from '../kernel/origin.js';
import { headerOf } from '../kernel/record-text.js';
import { linkTo } from '../kernel/record.js';
import { stubIn } from './export-format.js';

const altered = (record: number | null, message: string): AuditFault => new AuditFault('altered', record, message);

/** Checks that lines, given in order, are the records that a checkpoint signed. Throws at the first that is not. */
export class Integrity {
  private readonly tree = new Frontier();
  private link: string | undefined;
  /** A record whose hash is not the next one's `prev`: one of the two was edited, and the record after them tells which. */
  private suspect: number | undefined;
  private forked = false;
  /** The indexes at which the origin says that the log was restored. */
  private readonly restores: number[];
  private miscited: number | undefined;
  /**
   * Set at the first line that may be of a later format. From there on only the root is checked: if it matches, the log
   * is intact, and the replay asks for a newer program. If not, this is the finding.
   */
  private ifRootDiffers: AuditFault | undefined;

  constructor(
    private readonly checkpoint: Checkpoint,
    private readonly earlier: TreeHead | undefined,
  ) {
    this.restores = branchingsOf(checkpoint.origin).map(({ index }) => index);
    if (earlier && earlier.size > checkpoint.size) {
      throw altered(null, `The log has ${checkpoint.size} records, but had ${earlier.size} at the earlier checkpoint.`);
    }
  }

  /** `body` is the line itself or, for a pruned record, what an archive holds of it. */
  accept(line: string, body: string | undefined): void {
    const index = this.tree.size;
    if (index >= this.checkpoint.size) {
      throw (
        this.ifRootDiffers ??
        this.edited() ??
        altered(index, `It was appended: the checkpoint covers only ${this.checkpoint.size} records.`)
      );
    }
    const stub = stubIn(line);
    const digest = leafDigest(body ?? stub ?? line);
    if (this.ifRootDiffers) return this.append(digest);
    if (stub && stub.digest !== digest)
      throw altered(index, 'Its body in the archive does not have the hash that the export gives.');

    const { index: found = stub?.index, prev, kind } = headerOf(body ?? '') ?? {};
    if (found === undefined) {
      this.ifRootDiffers = this.edited() ?? altered(index, 'Its line is not a record.');
      return this.append(digest);
    }
    if (found !== index) {
      throw this.edited() ?? altered(index, `It was dropped, moved or renumbered: in its place is record ${found}.`);
    }
    if (this.restores.includes(index) && rootCitedIn(body) !== this.tree.root().toString('base64')) {
      this.miscited ??= index;
    }
    this.follow(body === undefined || prev === this.link, digest);
    const unknown = (kind === 'upgrade' || kind === 'deployment') && unsupportedVersionIn(parsed(body) ?? {});
    if (unknown) this.ifRootDiffers = needsNewerProgram(index, unknown);
  }

  finish(): void {
    const { size } = this.tree;
    if (this.ifRootDiffers && !this.tree.root().equals(this.checkpoint.root)) throw this.ifRootDiffers;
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
    if (this.miscited !== undefined) {
      throw altered(
        this.miscited,
        'The origin names it as a restore, but it does not cite the root of the records before it.',
      );
    }
    if (this.forked) {
      throw altered(
        null,
        `The log was rewritten and signed again: its first ${this.earlier?.size ?? 0} records are not those of the earlier checkpoint.`,
      );
    }
  }

  private follow(linked: boolean, digest: Digest): void {
    const index = this.tree.size;
    if (this.suspect !== undefined) throw editedAt(linked ? this.suspect : this.suspect + 1);
    if (!linked) this.suspect = Math.max(index - 1, 0);
    this.append(digest);
  }

  private append(digest: Digest): void {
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

function rootCitedIn(body: string | undefined): string | undefined {
  return (parsed(body) as Partial<RestoreEntry> | undefined)?.from?.root;
}

function parsed(body = ''): object | undefined {
  try {
    return JSON.parse(body) as object;
  } catch {
    return undefined;
  }
}
