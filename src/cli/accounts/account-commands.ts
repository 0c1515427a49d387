/** What agents did, and what they owe. */
import { Option, type Command } from 'commander';
import { asCsv, command, during, group, lazily, listing } from '../command.js';

const periods = lazily(() => import('./periods.js'));
const duties = lazily(() => import('./duties.js'));

const recordsCommand = (): Command =>
  asCsv(
    listing(
      during(
        command(
          'records',
          'search the ledger, newest first, or print one record',
          '--agent buyer-1 --denied',
          '--kind decision --month 2027-01 --csv > january.csv',
          '812 > record-812.json',
          '812 --receipt > record-812.tlog-proof',
        )
          .argument('[index]', 'print this record, byte for byte')
          .option('--receipt', "print that record's proof instead")
          .option('--agent <id>', "only this agent's")
          .option('--kind <kind>', 'only this kind, such as decision, token or policy')
          .option('--jti <id>', 'only about this token')
          .option('--intent <uid>', 'only about this intent')
          .option('--allowed', 'only calls that were allowed')
          .addOption(new Option('--denied', 'only calls that were denied').conflicts('allowed'))
          .option('--oldest-first', "in the ledger's own order"),
      ),
    ),
    'print CSV, of all that match unless --limit is given',
  ).action(lazily(() => import('./records.js'))('records'));

const overPeriod = (name: string, description: string): Command =>
  asCsv(
    during(command(name, description, 'buyer-1 --month 2027-01', `buyer-1 --from 2027-01-01 --csv > ${name}.csv`)),
    'print CSV',
  ).argument('<agent>', "the agent's id");

export const accountCommands = (): Command[] => [
  group('duty', 'list and confirm the duties of agents', [
    listing(command('duty list', 'list the duties', '--state violated'))
      .option('--agent <id>', "only this agent's")
      .addOption(new Option('--state <state>', 'only these').choices(['pending', 'fulfilled', 'violated']))
      .action(duties('listDuties')),

    command('duty confirm', 'confirm that a duty is met', 'ID --evidence https://example.com/consent/7')
      .argument('<id>', 'from `duty list`')
      // An id can start with a hyphen.
      .allowUnknownOption()
      .option('--evidence <text>', 'a link, say; it goes into the ledger')
      .action(duties('confirmDuty')),
  ]),
  overPeriod('statement', "an agent's charges, credits and payments in a period").action(periods('statement')),
  overPeriod('report', 'how an agent kept to its terms in a period').action(periods('report')),
  recordsCommand(),
];
