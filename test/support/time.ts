import { setTimeout } from 'node:timers/promises';

/** The time as a JWT gives it, `from` seconds from now. */
export const seconds = (from = 0) => Math.floor(Date.now() / 1000) + from;

/** The first truthy result of `attempt`, or undefined if there is none in time. */
export async function eventually(attempt, patience = 20) {
  const deadline = setTimeout(patience * 1000, 'late', { ref: false });
  for (;;) {
    const result = await Promise.race([deadline, attempt()]);
    if (result === 'late') return undefined;
    if (result) return result;
    await setTimeout(50);
  }
}

/** The same, for what must come to hold. */
export async function until(condition) {
  const result = await eventually(condition, 60);
  if (!result) throw new Error(`This never held: ${condition}`);
  return result;
}
