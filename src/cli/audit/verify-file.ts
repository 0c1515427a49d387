import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { SingleBar } from 'cli-progress';
import { AuditFault } from '../../domain/kernel/audit-fault.js';
import type { Replay } from '../../domain/audit/replay.js';
import { parseCheckpoint, verifyCheckpoint, type Checkpoint } from '../../lib/merkle/checkpoint.js';
import { ProofError } from '../../lib/merkle/fields.js';
import { parseVerifierKey, type NoteVerifier } from '../../lib/merkle/note.js';
import { branchingsOf } from '../../domain/kernel/origin.js';
import { StartupError } from '../../platform/startup-error.js';
import { checkpointAtEnd } from './export-file.js';
import { replayShard, type Listeners } from './export-checks.js';
import type { ThreadJob, ThreadResult } from './verify-thread.js';

const WORTH_SPLITTING = 100_000;
const MOST_SHARDS = 4;

export interface FileChecks extends Pick<Listeners, 'onRecord'> {
  key: NoteVerifier;
  archives?: string[];
  earlier?: Checkpoint;
  /** The replay is split into one shard per thread. Use 1 if `onRecord` must see every record or `state` must be whole. */
  threads?: number;
}

export interface Verified extends Pick<Replay, 'counts' | 'state' | 'restores'> {
  checkpoint: Checkpoint;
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
export async function verifyFile(file: string, checks: FileChecks): Promise<Verified> {
  const { key, archives = [], earlier, onRecord } = checks;
  const note = await checkpointAtEnd(file);
  if (note === undefined)
    throw new AuditFault(
      'incomplete',
      null,
      'The file does not end with a checkpoint: it was cut off, or is no export.',
    );
  const checkpoint = proved('The checkpoint', () => signedBy(key, note));

  const progress = new SingleBar({
    format: '{bar} {value} of {total} records, {eta_formatted} left',
    clearOnComplete: true,
    noTTYOutput: checkpoint.size > 1e6,
    notTTYSchedule: 10_000,
  });
  progress.start(checkpoint.size, 0);
  const source = { file, archives, checkpoint, earlier };
  const shards =
    checks.threads ?? (checkpoint.size < WORTH_SPLITTING ? 1 : Math.min(availableParallelism(), MOST_SHARDS));
  const intact = onThread({ source });
  const own = replayShard(
    source,
    { number: 0, of: shards },
    { onRecord, onProgress: (count) => progress.increment(count) },
  );
  const others = Array.from({ length: shards - 1 }, (_, place) =>
    onThread({ source, shard: { number: place + 1, of: shards } }),
  );
  const [, ...replays] = await Promise.allSettled([intact, own, ...others]);
  progress.stop();

  // Report tampering first: a replay fault in an altered log says nothing about the server's decisions.
  await intact;
  const faults = replays.flatMap((replay) => (replay.status === 'rejected' ? [replay.reason as AuditFault] : []));
  const [first] = faults.sort((a, b) => (a.record ?? -1) - (b.record ?? -1));
  if (first) throw first;
  const { state, counts, restores } = await own;
  for (const [kind, count] of (await Promise.all(others)).flatMap((more) => Object.entries(more)))
    counts[kind] = (counts[kind] ?? 0) + count;
  return { checkpoint, counts, state, restores };
}

function signedBy(key: NoteVerifier, note: string): Checkpoint {
  const restore = branchingsOf(parseCheckpoint(note).origin).find(({ from }) => from === key.name);
  if (!restore) return verifyCheckpoint(note, key);
  throw new AuditFault(
    'incomplete',
    null,
    `The checkpoint says that the ledger was restored at record ${restore.index}, which replaces its key. ` +
      'Get the new key from the operator, and give your last checkpoint as --since to see whether records were lost.',
  );
}

async function onThread(job: ThreadJob): Promise<Replay['counts']> {
  const thread = new Worker(new URL('verify-thread.js', import.meta.url), { workerData: job });
  const [result] = (await once(thread, 'message')) as [ThreadResult];
  if ('fault' in result) throw new AuditFault(result.fault.kind, result.fault.record, result.fault.message);
  return result.counts;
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
