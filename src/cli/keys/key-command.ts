import { Option, type Command } from 'commander';
import { API_KEY_ROLES } from '../../domain/kernel/rows.js';
import { command, group, lazily, listing, wholeNumber } from '../command.js';

const run = lazily(() => import('./keys.js'));

export const keyCommand = (): Command =>
  group('key', 'make, list and revoke API keys', [
    command(
      'key create',
      'make an API key, and print it this once',
      '"Production gateway" --role enforcer > gateway.key',
    )
      .argument('<name>', 'who or what it is for')
      .addOption(
        new Option('--role <role>', 'an enforcer decides and reports, an auditor reads, an admin does all')
          .choices(API_KEY_ROLES)
          .makeOptionMandatory(),
      )
      .action(run('createApiKey')),

    listing(command('key list', 'list the API keys', '')).action(run('listApiKeys')),

    command('key revoke', 'revoke an API key', 'ID').argument('<id>', 'from `key list`').action(run('revokeApiKey')),
  ]);

export const signingKeyCommand = (): Command =>
  group('signing-key', 'list, rotate and withdraw the keys that sign tokens', [
    command('signing-key list', 'list the signing keys', '').action(run('listSigningKeys')),

    command('signing-key rotate', 'publish a new token key, which signs later; no token ends', '', '--notice 3600')
      .option('--notice <seconds>', 'how long until it signs; ten minutes by default', wholeNumber)
      .action(run('rotateSigningKey')),

    command('signing-key withdraw', 'end a leaked key and its tokens at once', 'KID')
      .argument('<kid>', 'from `signing-key list`')
      // A thumbprint can start with a dash.
      .allowUnknownOption()
      .action(run('withdrawSigningKey')),
  ]);
