import { readFile } from 'node:fs/promises';
import { lossSince, verifyWithRecordedKey } from '../../domain/audit/continuity.js';
import { parseCheckpoint, verifyCheckpoint, type Checkpoint } from '../../lib/merkle/checkpoint.js';
import type { NoteVerifier } from '../../lib/merkle/note.js';
import { verifyReceipt } from '../../lib/merkle/receipt.js';
import { counted } from '../../lib/odrl/describe/words.js';
import { firstOriginOf } from '../../domain/kernel/origin.js';
import { checkpointAtEnd } from './export-file.js';
import { conclude, type AuditResult } from './outcome.js';
import { proved, readVerifierKey, verifyFile, type FileChecks } from './verify-file.js';

export interface VerifyOptions {
  key: string;
  since?: string;
  archive: string[];
  receipt?: string;
  threads?: number;
  json?: boolean;
}

type Kept = Checkpoint & { note: string };

export function verifyLedger(file: string, options: VerifyOptions): Promise<void> {
  return conclude(options.json, async () => {
    const key = await readVerifierKey(options.key);
    if (options.receipt !== undefined) return verifyOne(file, options.receipt, key);
    const since = options.since === undefined ? undefined : await readEarlier(options.since, key);
    return verifyExport(file, { key, archives: options.archive, threads: options.threads }, since);
  });
}

export async function verifyExport(file: string, checks: FileChecks, since?: Kept): Promise<AuditResult> {
  const loss = since && lossSince(since, checks.key.name);
  const earlier = loss ? undefined : since;
  const { checkpoint, counts, state, restores } = await verifyFile(file, { ...checks, earlier });
  const { origin, size } = checkpoint;
  if (since) proved('The earlier checkpoint', () => verifyWithRecordedKey(since.note, since.origin, origin, state));

  const { agreement: agreements = 0, decision: decisions = 0 } = counts;
  const intact = `${counted(size, 'record')} of ${origin} are as they were signed`;
  const lines = [
    ...(loss
      ? [`LOST. ${loss.message}`, `${intact}.`]
      : [`OK. ${intact}${earlier ? `, and continue the earlier ${earlier.size}` : ''}.`]),
    `${counted(agreements, 'agreement')} verified with the agents' keys. ${counted(decisions, 'decision')} replayed, with the same verdicts and charges.`,
    ...restores.map(
      ({ index, time, from }) =>
        `RESTORED at record ${index}, on ${time}. Whatever ${from.origin} recorded after ${from.time} is not in this log.`,
    ),
  ];
  return {
    ok: !loss,
    lines,
    ...(loss && { finding: 'lost', lost: loss.records, message: loss.message }),
    origin,
    size,
    root: checkpoint.root.toString('base64'),
    since: since?.size,
    records: counts,
    restores: restores.map(({ index, time, from }) => ({ record: index, time, from })),
  };
}

/** A checkpoint from before a restore has an older key. The replay finds that key, so its signature is checked later. */
async function readEarlier(file: string, key: NoteVerifier): Promise<Kept> {
  const note = (await checkpointAtEnd(file)) ?? (await readFile(file, 'utf8'));
  return proved('The earlier checkpoint', () => {
    const claimed = parseCheckpoint(note);
    const isOfOtherOrigin = claimed.origin !== key.name && firstOriginOf(claimed.origin) === firstOriginOf(key.name);
    return { ...(isOfOtherOrigin ? claimed : verifyCheckpoint(note, key)), note };
  });
}

async function verifyOne(file: string, receiptFile: string, key: NoteVerifier): Promise<AuditResult> {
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
