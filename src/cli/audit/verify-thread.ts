import { parentPort, workerData } from 'node:worker_threads';
import { AuditFault } from '../../core/audit/fault.js';
import type { Replay } from '../../core/audit/replay.js';
import type { Share } from '../../core/audit/shares.js';
import { checkIntegrity, replayShare, type Export } from './passes.js';

/** With no share to replay, the thread checks integrity. */
export interface ThreadJob {
  source: Export;
  share?: Share;
}

export type ThreadResult = { counts: Replay['counts'] } | { fault: Pick<AuditFault, 'kind' | 'record' | 'message'> };

async function run({ source, share }: ThreadJob): Promise<ThreadResult> {
  try {
    if (share) return { counts: (await replayShare(source, share)).counts };
    await checkIntegrity(source);
    return { counts: {} };
  } catch (error) {
    if (error instanceof AuditFault)
      return { fault: { kind: error.kind, record: error.record, message: error.message } };
    throw error;
  }
}

parentPort?.postMessage(await run(workerData as ThreadJob));
