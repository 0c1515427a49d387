import type { Intent } from '../../../domain/kernel/rows.js';
import { canonicalAction } from '../../../lib/odrl/vocabulary.js';
import { type Fault, Refusal } from '../../../lib/refusal.js';
import type { IntentBody } from './intent.dto.js';

/**
 * Gives a warning for each setting that a PUT removes by leaving it out. It refuses where that would change which
 * rules reach the intent: dropping the member could lift a prohibition, and keeping it could prolong a permission.
 */
export function checkOmissions(before: Intent, body: IntentBody): string[] {
  const faults: Fault[] = [];
  const demand = (name: 'action' | 'part_of', none: string): void => {
    if (body[name] !== undefined) return;
    const message =
      `The intent has \`${name}\` ${JSON.stringify(before[name])}, by which rules can reach it. ` +
      `Send that to keep it, or ${none} to remove it.`;
    faults.push({ pointer: `/${name}`, message });
  };
  if (canonicalAction(before.action ?? 'execute') !== canonicalAction('execute')) demand('action', '"execute"');
  if (before.part_of?.length) demand('part_of', '[]');
  if (faults.length) throw Refusal.listing('conflict', faults);

  return (['endpoint', 'tool', 'upstream'] as const)
    .filter((name) => before[name] !== undefined && body[name] === undefined)
    .map((name) => `\`${name}\` was left out, so it is removed.`);
}
