import { Option, type Command } from 'commander';
import { API_KEY_ROLES } from '../../domain/kernel/rows.js';
import { command, group, lazily, listing } from '../command.js';

const run = lazily(() => import('./api-keys.js'));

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
      .action(run('create')),

    listing(command('key list', 'list the API keys', '')).action(run('list')),

    command('key revoke', 'revoke an API key', 'ID').argument('<id>', 'from `key list`').action(run('revoke')),
  ]);
