import { Command, Option } from 'commander';
import type { CheckOptions } from './check.js';
import type { TestOptions } from './test.js';

const CHECK_HELP = `
Examples:
  pat-authority policy check terms.json
  pat-authority policy check terms.json --intents agents.json --issuer https://api.example.com
  pat-authority policy check partner.json --parent base.json --json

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

Examples:
  pat-authority policy test terms.json
  pat-authority policy test policies/*.json --json

Exits 0 if every policy has cases and they all pass, and 1 otherwise. See docs/policies.md.`;

const parentOption = (): Option =>
  new Option('--parent <file>', 'a policy that `inheritFrom` names; repeat it for several, oldest first').argParser(
    (file, earlier: string[] | undefined) => [...(earlier ?? []), file],
  );

/** Each subcommand loads its code when it runs, so that other commands start quickly. */
export function policyCommand(): Command {
  const policy = new Command('policy').description('check, test and publish policies');

  policy
    .command('check')
    .description("list a policy's faults and warnings, and say what it means; needs no server")
    .argument('<file>', 'an ODRL policy')
    .option('--intents <file>', 'check targets and actions against a list of intents, or an agents.json')
    .addOption(
      new Option('--issuer <url>', "the server's public URL, for targets that start with it").env('PAT_ISSUER'),
    )
    .addOption(parentOption())
    .option('--json', 'print the result as JSON')
    .addHelpText('after', CHECK_HELP)
    .action(async (file: string, options: CheckOptions) => (await import('./check.js')).check(file, options));

  policy
    .command('test')
    .description('run the cases beside each policy; needs no server')
    .argument('<files...>', 'ODRL policies')
    .addOption(parentOption())
    .option('--json', 'print the results as JSON')
    .addHelpText('after', TEST_HELP)
    .action(async (files: string[], options: TestOptions) => (await import('./test.js')).test(files, options));

  return policy;
}
