import type { Branch } from '../../store/backup/branch.js';
import type { NewKeys } from './new-keys.js';
import { counted } from '../../lib/odrl/describe/words.js';
import type { Settings } from '../../platform/config/settings.js';
import { facts, paragraphs, show, type Output } from '../print.js';
import { nameOfStore } from './store.js';

/** What a restore did, and what is left to the operator. */
export function showRestored(output: Output, restored: Branch & NewKeys, settings: Settings): void {
  const { record, verifierKey, adminKey, abandonedTasks } = restored;
  const { index, origin, from } = record;
  const steps = [
    'Stop any server that still runs on the old store. Start or restart those on this one.',
    `Redo what was done after ${from.time}: revoked or replaced agents' keys, suspensions, payments, and changes to agents, policies and intents.`,
    'Make new API keys for your gateways, services and auditors.',
    'Give your auditors the verifier key.',
    'Run `pat-authority resume`. Each agent then signs its policy again.',
  ];
  const lines = paragraphs(
    [
      `Restored ${nameOfStore(settings)} to ${counted(from.size, 'record')}, the last of ${from.time}.`,
      'Any later call, charge or revocation is lost, so every token, agreement, signing key and API key has ended.',
      ...(abandonedTasks ? [`${counted(abandonedTasks, 'queued UAI-1 task')} will be credited, and not run.`] : []),
    ],
    facts({
      'Admin key': adminKey ?? 'from PAT_ADMIN_KEY, unchanged',
      'Verifier key': verifierKey,
    }),
    ['No agent gets a token until the last of these steps.', ...steps.map((step, place) => `  ${place + 1}. ${step}`)],
  );
  const keys = { verifier_key: verifierKey, admin_key: adminKey };
  show(output, { ok: true, record: index, origin, from, ...keys, abandoned_tasks: abandonedTasks, steps }, lines);
}
