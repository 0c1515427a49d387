import { InvalidArgumentError, Option, type Command } from 'commander';
import { command, lazily, repeatable } from '../command.js';

const archives = (): Option => repeatable('--archive <file>', 'an archive that `prune` wrote').default([], 'none');

function threadCount(text: string): number {
  if (!/^[1-9]\d?$/.test(text)) throw new InvalidArgumentError('Give a number from 1 to 99.');
  return Number(text);
}

export function auditCommands(): Command[] {
  return [
    command('export', 'download the ledger', 'ledger.jsonl')
      .argument('[file]', 'where to write it; standard output by default')
      .action(lazily(() => import('./export.js'))('exportLedger')),

    command(
      'verify',
      'check and replay an export, with no server; exits 0 only if all holds',
      'ledger.jsonl --key ledger.key --since last-month.checkpoint',
      'record-812.json --key ledger.key --receipt record-812.tlog-proof',
    )
      .argument('<file>', 'an export, or with --receipt one record')
      .requiredOption('--key <key>', 'the verifier key, or a file that holds it')
      .option('--since <file>', 'a checkpoint or export kept from earlier, which this log must continue')
      .addOption(archives())
      .option('--threads <count>', 'how many share the replay; by default one for each processor, up to 4', threadCount)
      .addOption(new Option('--receipt <file>', "check one record's receipt instead").conflicts('since'))
      .action(lazily(() => import('./verify.js'))('verifyLedger')),

    command('check', "compare a server's tables with a replay of its ledger", '--key ledger.key')
      .option('--key <key>', 'the verifier key, or a file that holds it; by default the server is asked')
      .addOption(archives())
      .action(lazily(() => import('./check.js'))('checkDatabase')),

    command(
      'prune',
      'archive old records, verify the archive, then drop the bodies of its decisions',
      '2026.jsonl --before 2027-01-01',
    )
      .argument('<file>', 'the new archive; it must not exist')
      .requiredOption('--before <time>', 'a date or an RFC 3339 time')
      .addOption(archives())
      .action(lazily(() => import('./prune.js'))('pruneLedger')),
  ];
}
