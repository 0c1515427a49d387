import { Command, Option } from 'commander';
import { command, during, group, lazily, listing, repeatable } from '../command.js';
import { policyFile } from './starters.js';
import { numberedVersion } from './version.js';

const CHECK_HELP = `
Exits 0 if the policy has no faults, and 1 otherwise. Warnings do not fail it.`;

const TEST_HELP = `
The cases of terms.json are in terms.cases.json:
  {
    "intents": [{ "intent_uid": "example.com:search:v1" }],
    "agent": { "billing": true },
    "cases": [{
      "name": "The sixth call in a minute is refused",
      "steps": [
        { "call": "search", "repeat": 5, "expect": { "allowed": true, "charges": ["0.01 USD"] } },
        { "call": "search", "expect": { "code": "UIM-AUZ-004" } },
        { "after": "PT1M", "call": "search", "expect": { "allowed": true } }
      ]
    }]
  }

Exits 0 if every policy has cases and they all pass, and 1 otherwise. See docs/policies.md.`;

const parentOption = (): Option =>
  repeatable('--parent <file>', 'a policy that `inheritFrom` names, oldest first', policyFile);

const FILE = 'an ODRL policy, or starter:NAME';

const RESET = 'start afresh the used limits and paid fees that publishing would ask about';

const run = lazily(() => import('./published.js'));

export const policyCommand = (): Command =>
  group('policy', 'check, test and publish policies', [
    command(
      'policy check',
      "list a policy's faults and warnings, and say what it means; needs no server",
      'terms.json',
      'terms.json --intents agents.json --issuer https://api.example.com',
      'partner.json --parent base.json --json',
    )
      .argument('<file>', FILE, policyFile)
      .option('--intents <file>', 'check targets and actions against a list of intents, or an agents.json')
      .addOption(
        new Option('--issuer <url>', "the server's public URL, for targets that start with it").env('PAT_ISSUER'),
      )
      .addOption(parentOption())
      .addHelpText('after', CHECK_HELP)
      .action(lazily(() => import('./check.js'))('checkPolicy')),

    command('policy test', 'run the cases beside each policy; needs no server', 'terms.json', 'policies/*.json --json')
      .argument('<files...>', 'ODRL policies', (file, earlier: string[] | undefined) => [
        ...(earlier ?? []),
        policyFile(file),
      ])
      .addOption(parentOption())
      .addHelpText('after', TEST_HELP)
      .action(lazily(() => import('./test.js'))('test')),

    command(
      'policy starters',
      'list the policies that ship with the package, or print one',
      '',
      'free-tier > terms.json',
    )
      .argument('[name]', 'the one to print')
      .action(lazily(() => import('./starters.js'))('starters')),

    command(
      'policy publish',
      'publish a policy, as a new version if it has changed',
      'starter:free-tier',
      'terms.json --name partners --grace P7D --dry-run',
      'terms.json --effective-at 2027-03-01',
    )
      .argument('<file>', FILE, policyFile)
      .option('--name <name>', 'the name to publish it under', 'default')
      .option('--public', 'let agents fetch it by name')
      .option('--no-public', 'let agents fetch it only by digest')
      .option(
        '--grace <duration>',
        'how long after it takes effect the previous version still buys tokens, such as P7D',
      )
      .option('--effective-at <time>', 'a date or an RFC 3339 time from which it binds; agents can sign it at once')
      .option('--if-match <etag>', 'only if the policy still has this tag, which `policy show` prints')
      .option('--reset', RESET)
      .option('--dry-run', 'only check it against the server')
      .action(run('publishPolicy')),

    listing(command('policy list', 'list the published policies', '')).action(run('listPolicies')),

    command('policy show', 'say what a published policy means', 'default', 'partners@2 --text > terms.json')
      .argument('[name]', 'NAME or NAME@VERSION', 'default')
      .addOption(new Option('--text', 'print the document, byte for byte').conflicts('json'))
      .action(run('showPolicy')),

    listing(command('policy versions', "list a policy's versions", 'default'))
      .argument('[name]', 'the policy', 'default')
      .action(run('listVersions')),

    listing(
      command('policy agents', 'list who has signed the newest version, and by when the others must', '--no-accepted'),
    )
      .argument('[name]', 'the policy', 'default')
      .option('--accepted', 'only those that have signed it')
      .option('--no-accepted', 'only those that have not')
      .action(run('listAgents')),

    command(
      'policy end',
      "end an earlier version's notice, now or at a time",
      'default@1',
      'partners@2 --at 2027-03-01',
    )
      .argument('<version>', 'NAME@VERSION', numberedVersion)
      .option('--at <time>', 'a date or an RFC 3339 time; now by default')
      .action(run('endVersion')),

    during(
      command(
        'policy replay',
        'show the recorded decisions that a draft would change; by default those of the last week',
        'draft.json',
        'draft.json --name partners --month 2027-01',
      ),
    )
      .argument('<file>', FILE, policyFile)
      .option('--name <name>', 'the policy that it would replace', 'default')
      .option('--reset', RESET)
      .action(lazily(() => import('./replay.js'))('replay')),
  ]);
