/** Hashes an export on a thread of its own, while the main one replays it. */
import { parentPort, workerData } from 'node:worker_threads';
import { AuditFault } from '../../core/audit/fault.js';
import { Integrity } from '../../core/audit/integrity.js';
import type { TreeHead } from '../../core/merkle/proofs.js';
import { batchesOf } from './export-file.js';

export interface IntegrityJob {
  file: string;
  archives: string[];
  checkpoint: TreeHead;
  earlier: TreeHead | undefined;
}

/** Null when the log is intact. */
export type IntegrityResult = Pick<AuditFault, 'kind' | 'record' | 'message'> | null;

async function check({ file, archives, checkpoint, earlier }: IntegrityJob): Promise<IntegrityResult> {
  try {
    const integrity = new Integrity(checkpoint, earlier);
    for await (const { lines, bodies } of batchesOf(file, archives)) {
      lines.forEach((line, place) => integrity.accept(line, bodies[place]));
    }
    integrity.finish();
    return null;
  } catch (error) {
    if (error instanceof AuditFault) return { kind: error.kind, record: error.record, message: error.message };
    throw error;
  }
}

parentPort?.postMessage(await check(workerData as IntegrityJob));
