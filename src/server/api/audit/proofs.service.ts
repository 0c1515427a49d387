import { Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { currentKey } from '../../../domain/keys/signing-key.js';
import { signCheckpoint } from '../../../lib/merkle/checkpoint.js';
import { formatVerifierKey, noteSigner, type NoteSigner } from '../../../lib/merkle/note.js';
import { type Plan, planConsistency, planInclusion, planRoot } from '../../../lib/merkle/proofs.js';
import { writeReceipt } from '../../../lib/merkle/receipt.js';
import { lookupIn, sourcesOf } from '../../../lib/merkle/stored.js';
import { Refusal } from '../../../lib/refusal.js';
import { SigningKeys } from '../keys/signing-keys.service.js';
import type { TreeNodeEntity } from '../../../store/entities/ledger.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { Records } from '../../ledger/records.service.js';

const NODES =
  'SELECT * FROM tree_nodes WHERE (level, position) IN (SELECT * FROM unnest($1::smallint[], $2::bigint[]))';

// Hashed in the database, because a record can be megabytes.
const LEAVES = `
  SELECT index, coalesce(leaf, sha256(decode('00', 'hex') || convert_to(body, 'UTF8'))) AS hash FROM records WHERE index = ANY ($1)`;

/**
 * Checkpoints and proofs. Each answer fixes one committed size first, and the hashes under that size never change,
 * so appends cannot tear it.
 */
@Injectable()
export class Proofs {
  constructor(
    private readonly ledger: Ledger,
    private readonly records: Records,
    private readonly signingKeys: SigningKeys,
    private readonly dataSource: DataSource,
  ) {}

  async verifierKey(): Promise<string> {
    return formatVerifierKey(await this.noteSigner());
  }

  /** The size that was asked for, which must have committed, or else the present one. */
  async sizeUpTo(asked: number | undefined, pointer: string): Promise<number> {
    const size = await this.records.size();
    if (asked !== undefined && asked > size) throw Refusal.at(pointer, `The ledger has only ${size} records.`);
    return asked ?? size;
  }

  rootAt(size: number): Promise<Buffer> {
    return this.carryOut(planRoot(size));
  }

  async checkpointAt(size: number): Promise<string> {
    return signCheckpoint({ size, root: await this.rootAt(size) }, await this.noteSigner());
  }

  async receipt(index: number): Promise<string> {
    const size = await this.records.size();
    if (index >= size) throw new Refusal('not_found', `There is no record ${index}.`);
    return writeReceipt({
      index,
      path: await this.carryOut(planInclusion(index, size)),
      checkpoint: await this.checkpointAt(size),
    });
  }

  consistency(from: number, to: number): Promise<Buffer[]> {
    if (from > to) throw Refusal.at('/from', `\`from\` is larger than the later size, ${to}.`);
    return this.carryOut(planConsistency(from, to));
  }

  private async carryOut<Result>(plan: Plan<Result>): Promise<Result> {
    const { nodes, indexes } = sourcesOf(plan.subtrees);
    const stored = await this.dataSource.query<TreeNodeEntity[]>(NODES, [
      nodes.map(({ level }) => level),
      nodes.map(({ position }) => position),
    ]);
    const leaves = await this.dataSource.query<{ index: number; hash: Buffer }[]>(LEAVES, [indexes]);
    return plan.assemble(
      lookupIn(stored, new Map(leaves.map(({ index, hash }) => [index, { digest: hash.toString('latin1') }]))),
    );
  }

  /** Asked for each time: a restore changes it, and a head that has gone backwards must not be signed. */
  private async noteSigner(): Promise<NoteSigner> {
    const { origin, key } = await this.ledger.read((view) => ({
      origin: view.state.service.origin,
      key: currentKey(view, 'checkpoint'),
    }));
    return noteSigner(origin, await this.signingKeys.privateHalf(key));
  }
}
