/** An export is JSON Lines: each record's exact bytes, or a stub for a pruned one, and last the checkpoint. */
import type { Digest } from '../../lib/merkle/tree.js';

const STUB = /^\{"index":(\d+),"pruned":"([A-Za-z0-9+/]{43}=)"\}$/;
const STUB_LENGTH = 100;

export const checkpointLine = (checkpoint: string): string => JSON.stringify({ checkpoint });

export const isCheckpointLine = (line: string): boolean => line.startsWith('{"checkpoint":');

export function checkpointIn(line: string): string | undefined {
  try {
    const { checkpoint } = JSON.parse(line) as { checkpoint?: unknown };
    return typeof checkpoint === 'string' ? checkpoint : undefined;
  } catch {
    return undefined;
  }
}

/** The index and the leaf hash in a pruned record's line. */
export function stubIn(line: string): { index: number; digest: Digest } | undefined {
  const [, index, leaf] = (line.length < STUB_LENGTH && STUB.exec(line)) || [];
  return leaf === undefined ? undefined : { index: Number(index), digest: atob(leaf) };
}
