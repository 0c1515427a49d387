/** Several calls in one request, as the server and the guard both know it. */
import type { Answer } from './authorize.js';

/** Parsing takes memory for each JSON value, so those are bounded too. */
export const BATCH_LIMITS = { calls: 1000, bytes: 4 * 2 ** 20, values: 200_000 };

/** A call that was refused, and not decided, is not allowed either, and has `error`. */
export type BatchAnswer = Answer & { error?: { status: number; detail: string } };
