import { readFile } from 'node:fs/promises';
import { verifyCheckpoint, type Checkpoint } from '../../core/merkle/checkpoint.js';
import type { NoteVerifier } from '../../core/merkle/note.js';
import { verifyReceipt } from '../../core/merkle/receipt.js';
import { checkpointAtEnd } from './export-file.js';
import { conclude, counted, type Outcome } from './outcome.js';
import { proved, readVerifierKey, verifyFile, type FileChecks } from './verify-file.js';

export interface VerifyOptions {
  key: string;
  since?: string;
  archive: string[];
  receipt?: string;
  threads?: number;
  json?: boolean;
}

export function verify(file: string, options: VerifyOptions): Promise<void> {
  return conclude(options.json, async () => {
    const key = await readVerifierKey(options.key);
    if (options.receipt !== undefined) return verifyOne(file, options.receipt, key);
    const earlier = options.since === undefined ? undefined : await readEarlier(options.since, key);
    return verifyExport(file, { key, archives: options.archive, earlier, threads: options.threads });
  });
}

export async function verifyExport(file: string, checks: FileChecks): Promise<Outcome> {
  const { earlier } = checks;
  const { checkpoint, counts } = await verifyFile(file, checks);
  const { origin, size } = checkpoint;
  const { agreement: agreements = 0, decision: decisions = 0 } = counts;
  const lines = [
    `OK. ${counted(size, 'record')} of ${origin} are as they were signed${earlier ? `, and continue the earlier ${earlier.size}` : ''}.`,
    `${counted(agreements, 'agreement')} verified with the agents' keys. ${counted(decisions, 'decision')} replayed, with the same verdicts and charges.`,
  ];
  return {
    ok: true,
    lines,
    origin,
    size,
    root: checkpoint.root.toString('base64'),
    since: earlier?.size,
    records: counts,
  };
}

async function readEarlier(file: string, key: NoteVerifier): Promise<Checkpoint> {
  const note = (await checkpointAtEnd(file)) ?? (await readFile(file, 'utf8'));
  return proved('The earlier checkpoint', () => verifyCheckpoint(note, key));
}

async function verifyOne(file: string, receiptFile: string, key: NoteVerifier): Promise<Outcome> {
  const [record, receipt] = [(await readFile(file, 'utf8')).trim(), await readFile(receiptFile, 'utf8')];
  const { index, checkpoint } = proved('The receipt', () => verifyReceipt(receipt, record, key));
  const { origin, size } = checkpoint;
  return {
    ok: true,
    lines: [`OK. This is record ${index} of ${origin}, which then had ${counted(size, 'record')}.`],
    index,
    origin,
    size,
  };
}
