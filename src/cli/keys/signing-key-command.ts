import type { Command } from 'commander';
import { command, group, lazily, wholeNumber } from '../command.js';

const run = lazily(() => import('./signing-keys.js'));

export const signingKeyCommand = (): Command =>
  group('signing-key', 'list, rotate and withdraw the keys that sign tokens', [
    command('signing-key list', 'list the signing keys', '').action(run('list')),

    command('signing-key rotate', 'publish a new token key, which signs later; no token ends', '', '--notice 3600')
      .option('--notice <seconds>', 'how long until it signs; ten minutes by default', wholeNumber)
      .action(run('rotate')),

    command('signing-key withdraw', 'end a leaked key and its tokens at once', 'KID')
      .argument('<kid>', 'from `signing-key list`')
      // A thumbprint can start with a dash.
      .allowUnknownOption()
      .action(run('withdraw')),
  ]);
