import type { Command } from 'commander';
import { command, group, lazily, listing, repeatable, wholeNumber } from '../command.js';

const run = lazily(() => import('./tokens.js'));

export const tokenCommand = (): Command =>
  group('token', 'list, issue and revoke tokens', [
    listing(command('token list', 'list the tokens, oldest first', '--agent buyer-1'))
      .option('--agent <id>', "only this agent's")
      .option('--policy <name>', 'only under this policy')
      .action(run('listTokens')),

    command('token issue', "print a new token under an agent's standing agreement", 'buyer-1 --ttl 600 > token')
      .argument('<agent>', "the agent's id")
      .addOption(repeatable('--intent <uid>', 'narrow the token to this intent'))
      .option('--ttl <seconds>', 'how long it lives', wholeNumber)
      .option('--policy <name>', 'which policy, if the agent has agreed to several')
      .action(run('issueToken')),

    command(
      'token revoke',
      'end the tokens issued so far that match one of --jti, --agent, --thumbprint and --policy',
      '--agent buyer-1 --reason "Its token leaked."',
      '--policy default@3 --reason "Wrong price." --dry-run',
    )
      .option('--jti <id>', 'this token, and its chain of renewals')
      .option('--agent <id>', "this agent's, and its agreements; it may sign again unless suspended")
      .option('--thumbprint <thumbprint>', 'what this key signed for; it never signs again')
      .option('--policy <name>', 'those under NAME or NAME@VERSION, and the agreements to it')
      .requiredOption('--reason <text>', 'goes into the ledger')
      .option('--dry-run', 'only count them')
      .action(run('revokeTokens')),
  ]);
