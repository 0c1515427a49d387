import { MIGRATIONS } from '../../migrations/index.js';
import type { Settings } from '../platform/config/settings.js';
import { StartupError } from '../platform/startup-error.js';
import { decode, type Header, type Summary } from './format.js';
import { masterKeysIn } from './master-keys.js';

/** Reads a backup to its end, and refuses it unless this program can restore it. */
export function checkBackup(file: string, settings: Settings): Promise<Header & Summary> {
  return decode(file, masterKeysIn(settings), { onHeader: refuseNewer });
}

function refuseNewer({ schema, program }: Header): void {
  if (MIGRATIONS.some(({ name }) => name === schema)) return;
  throw new StartupError(
    `A newer pat-authority (${program}) made this backup. Restore it with that release or a later one.`,
  );
}
