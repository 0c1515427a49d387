import { Refusal } from '../refusal.js';

export const CONTEXT_BYTES = 2048;

/** A decision's record keeps its context, so that stays small. */
export function checkContext(context: object | undefined): void {
  if (!context || Buffer.byteLength(JSON.stringify(context)) <= CONTEXT_BYTES) return;
  throw Refusal.at(
    '/context',
    `\`context\` is larger than ${CONTEXT_BYTES} bytes. Send only the facts that the policy reads.`,
  );
}
