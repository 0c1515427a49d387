import { checkBackup } from '../../store/backup/restore.js';
import { counted } from '../../lib/odrl/describe/words.js';
import { Settings } from '../../platform/config/settings.js';
import { Api } from '../api.js';
import { show, type Output } from '../print.js';
import { mistyped } from '../run.js';
import { showRestored } from './restored.js';
import { requireStore, withStore } from './store.js';

export interface RestoreOptions extends Output {
  inPlace?: boolean;
  dryRun?: boolean;
}

export async function restoreStore(file: string | undefined, options: RestoreOptions): Promise<void> {
  if ((file === undefined) !== (options.inPlace ?? false)) throw mistyped('Give either a backup file or --in-place.');
  const settings = new Settings(process.env);
  const backup = file === undefined ? undefined : { ...(await checkBackup(file, settings)), file };
  if (!backup) requireStore(settings);
  else if (options.dryRun) {
    const { origin, size, taken_at, schema } = backup;
    show(options, { ok: true, file, origin, size, taken_at, schema }, [
      `OK. ${backup.file} can be restored. It holds ${counted(size, 'record')} of ${origin}, as of ${taken_at}.`,
    ]);
    return;
  }

  const restored = await withStore(settings, async (dataSource) => {
    const { restoreBackup, restoreInPlace } = await import('../../store/backup/restore.js');
    const { makeNewKeys } = await import('./new-keys.js');
    const branch = await (backup ? restoreBackup(dataSource, settings, backup) : restoreInPlace(dataSource, settings));
    return { ...branch, ...(await makeNewKeys(dataSource, settings)) };
  });
  showRestored(options, restored, settings);
}

/** The operator's last step after a restore. */
export async function resumeSigning(output: Output): Promise<void> {
  const { was_held } = await Api.fromEnvironment().json('post', '/v1/resumption');
  show(output, { ok: true, was_held }, [was_held ? 'Resumed. Agents can sign again.' : 'Nothing was held.']);
}
