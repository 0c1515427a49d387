/** A restore lengthens the ledger's origin, so the origin alone tells from which logs it branched, and where. */

const STEP = /\/restored-(\d+)-[0-9a-f]+/g;

export interface Branching {
  /** The index of the restore's record, and so how many records the two logs share. */
  index: number;
  from: string;
  to: string;
}

/** The salt tells apart two restores of one backup. */
export const restoredOrigin = (from: string, index: number, salt: string): string =>
  `${from}/restored-${index}-${salt}`;

/** Oldest first. */
export function branchingsOf(origin: string): Branching[] {
  return Array.from(origin.matchAll(STEP), ({ 0: step, 1: index, index: start }) => ({
    index: Number(index),
    from: origin.slice(0, start),
    to: origin.slice(0, start + step.length),
  }));
}

export const firstOriginOf = (origin: string): string => branchingsOf(origin)[0]?.from ?? origin;
