/** An export's two checks, integrity and replay. They are independent, so each can run on its own thread. */
import { Integrity } from '../../domain/audit/integrity.js';
import { ReportedCalls } from '../../domain/audit/replay-memory.js';
import { Replay, type Shard } from '../../domain/audit/replay.js';
import type { Recorded } from '../../domain/kernel/record.js';
import type { Checkpoint } from '../../lib/merkle/checkpoint.js';
import { batchesOf, piecesOf } from './export-file.js';

export interface Export {
  file: string;
  archives: string[];
  checkpoint: Checkpoint;
  earlier: Checkpoint | undefined;
}

export interface Listeners {
  /** Called for each replayed record. The log is not yet known to be intact at that point. */
  onRecord?: (record: Recorded) => void;
  onProgress?: (records: number) => void;
}

export async function checkIntegrity({ file, archives, checkpoint, earlier }: Export): Promise<void> {
  const integrity = new Integrity(checkpoint, earlier);
  for await (const { lines, bodies } of batchesOf(file, archives)) {
    lines.forEach((line, place) => integrity.accept(line, bodies[place]));
  }
  integrity.finish();
}

export async function replayShard(
  { file, archives, checkpoint }: Export,
  shard: Shard,
  listeners: Listeners = {},
): Promise<Replay> {
  const outcomes = new ReportedCalls(checkpoint.size);
  for await (const piece of piecesOf(file)) outcomes.scan(piece);
  const replay = new Replay(checkpoint.origin, outcomes, shard);
  for await (const { bodies } of batchesOf(file, archives)) {
    await replay.forEach(bodies, (body) => {
      const record = replay.step(body);
      if (record) listeners.onRecord?.(record);
    });
    listeners.onProgress?.(bodies.length);
  }
  return replay;
}
