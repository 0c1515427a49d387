import { Option, type Command } from 'commander';
import { command, lazily } from '../command.js';

export const backupCommands = (): Command[] => [
  command('backup', 'write the whole store to a new file, while it runs', 'monday.backup')
    .argument('<file>', 'it must not exist')
    .action(lazily(() => import('./backup.js'))('backup')),

  command(
    'restore',
    'fill an empty store from a backup; this ends every key, agreement and token',
    'monday.backup',
    'monday.backup --dry-run',
    '--in-place',
  )
    .argument('[file]', 'a backup; the store is the one in DATABASE_URL or PAT_DATA_DIR')
    .option('--dry-run', 'only check that the file is whole, and that this master key and release can restore it')
    .addOption(
      new Option(
        '--in-place',
        'take the store as it is: after pg_restore, a failover that lost commits, or a leaked checkpoint key',
      ).conflicts('dryRun'),
    )
    .action(lazily(() => import('./restore.js'))('restoreStore')),

  command('resume', 'let agents sign again after a restore', '').action(
    lazily(() => import('./restore.js'))('resumeSigning'),
  ),
];
