import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { SingleBar } from 'cli-progress';
import { AuditFault } from '../../core/audit/fault.js';
import { OutcomeIndex } from '../../core/audit/outcome-index.js';
import { Verifier, type Verification } from '../../core/audit/verifier.js';
import { verifyCheckpoint, type Checkpoint } from '../../core/merkle/checkpoint.js';
import { ProofError } from '../../core/merkle/fields.js';
import { parseVerifierKey, type NoteVerifier } from '../../core/merkle/note.js';
import { StartupError } from '../../platform/startup-error.js';
import { checkpointAtEnd, RecordReader, textsOf } from './export-file.js';

const BATCH = 500;

export interface FileChecks extends Pick<Verification, 'earlier' | 'onRecord'> {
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
): Promise<{ checkpoint: Checkpoint; verifier: Verifier }> {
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
  try {
    const outcomes = new OutcomeIndex(checkpoint.size);
    for await (const text of textsOf(file)) outcomes.scan(text);

    const verifier = new Verifier({ checkpoint, earlier, onRecord, hasOutcome: outcomes.has });
    const [reader, archiveReaders] = [new RecordReader(file), archives.map((archive) => new RecordReader(archive))];
    for (let lines = await reader.take(BATCH); lines.length; lines = await reader.take(BATCH)) {
      await verifier.read(lines, await Promise.all(archiveReaders.map((archive) => archive.take(BATCH))));
      progress.increment(lines.length);
    }
    verifier.finish();
    return { checkpoint, verifier };
  } finally {
    progress.stop();
  }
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
