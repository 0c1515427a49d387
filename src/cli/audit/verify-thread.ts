import { parentPort, workerData } from 'node:worker_threads';
import type { Replay, Shard } from '../../domain/audit/replay.js';
import { AuditFault } from '../../domain/kernel/audit-fault.js';
import { checkIntegrity, type Export, replayShard } from './export-checks.js';

/** The thread replays `shard`, or checks integrity if there is none. */
export interface ThreadJob {
  source: Export;
  shard?: Shard;
}

export type ThreadResult = { counts: Replay['counts'] } | { fault: Pick<AuditFault, 'kind' | 'record' | 'message'> };

async function run({ source, shard }: ThreadJob): Promise<ThreadResult> {
  try {
    if (shard) return { counts: (await replayShard(source, shard)).counts };
    await checkIntegrity(source);
    return { counts: {} };
  } catch (error) {
    if (error instanceof AuditFault)
      return { fault: { kind: error.kind, record: error.record, message: error.message } };
    throw error;
  }
}

parentPort?.postMessage(await run(workerData as ThreadJob));
