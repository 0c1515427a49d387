import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { Worker } from 'node:worker_threads';
import { SingleBar } from 'cli-progress';
import { AuditFault } from '../../core/audit/fault.js';
import { OutcomeIndex } from '../../core/audit/outcome-index.js';
import { Replay } from '../../core/audit/replay.js';
import { verifyCheckpoint, type Checkpoint } from '../../core/merkle/checkpoint.js';
import { ProofError } from '../../core/merkle/fields.js';
import { parseVerifierKey, type NoteVerifier } from '../../core/merkle/note.js';
import type { Recorded } from '../../core/state/records.js';
import { StartupError } from '../../platform/startup-error.js';
import { batchesOf, checkpointAtEnd, piecesOf } from './export-file.js';
import type { IntegrityJob, IntegrityResult } from './integrity-thread.js';

export interface FileChecks {
  earlier?: Checkpoint;
  /** Hears of each record as it passes the replay, which is before the log is known to be intact. */
  onRecord?: (record: Recorded) => void;
  key: NoteVerifier;
  archives?: string[];
}

export async function readVerifierKey(given: string): Promise<NoteVerifier> {
  try {
    return parseVerifierKey(existsSync(given) ? await readFile(given, 'utf8') : given);
  } catch (error) {
    throw error instanceof ProofError
      ? new StartupError(`--key is neither a file with a verifier key nor a key. ${error.message}`)
      : error;
  }
}

/** Verifies and replays an export, or throws an `AuditFault`. */
export async function verifyFile(
  file: string,
  checks: FileChecks,
): Promise<{ checkpoint: Checkpoint; replay: Replay }> {
  const { key, archives = [], earlier, onRecord } = checks;
  const note = await checkpointAtEnd(file);
  if (note === undefined)
    throw new AuditFault(
      'incomplete',
      null,
      'The file does not end with a checkpoint: it was cut off, or is no export.',
    );
  const checkpoint = proved('The checkpoint', () => verifyCheckpoint(note, key));

  const progress = new SingleBar({
    format: '{bar} {value} of {total} records, {eta_formatted} left',
    clearOnComplete: true,
    noTTYOutput: checkpoint.size > 1e6,
    notTTYSchedule: 10_000,
  });
  progress.start(checkpoint.size, 0);
  const replayAll = async (): Promise<Replay> => {
    const outcomes = new OutcomeIndex(checkpoint.size);
    for await (const piece of piecesOf(file)) if (piece.includes('outcome"')) outcomes.scan(piece.toString());
    const replay = new Replay(checkpoint.origin, outcomes.has);
    for await (const { bodies } of batchesOf(file, archives)) {
      await replay.forEach(bodies, (body) => {
        const record = replay.step(body);
        onRecord?.(record);
      });
      progress.increment(bodies.length);
    }
    return replay;
  };
  const replayed = replayAll();
  // Only a log that proves intact can be said to have decided wrongly.
  const [intact] = await Promise.allSettled([checkIntegrity({ file, archives, checkpoint, earlier }), replayed]);
  progress.stop();
  if (intact.status === 'rejected') throw intact.reason;
  return { checkpoint, replay: await replayed };
}

async function checkIntegrity(job: IntegrityJob): Promise<void> {
  const thread = new Worker(new URL('integrity-thread.js', import.meta.url), { workerData: job });
  const [fault] = (await once(thread, 'message')) as [IntegrityResult];
  if (fault) throw new AuditFault(fault.kind, fault.record, fault.message);
}

/** A proof that fails means that something was altered, or that the key is another log's. */
export function proved<Result>(what: string, check: () => Result): Result {
  try {
    return check();
  } catch (error) {
    throw error instanceof ProofError
      ? new AuditFault('altered', null, `${what} does not verify. ${error.message}`)
      : error;
  }
}
