import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Money } from '../../lib/money.js';
import { command, group, lazily, listing, repeatable } from '../command.js';

const agents = lazily(() => import('./agents.js'));
const usage = lazily(() => import('./usage.js'));
const own = lazily(() => import('./first-steps.js'));

const PUBLIC_KEY = 'its public key, as PEM or a JWK';
const THUMBPRINT = "of the agent's key; have the agent's operator tell you it, since anyone can ask for any id";

function moneyIn(text: string): Money {
  const [, amount, currency] = /^(\d+(?:\.\d+)?) ?([a-z]{3})$/i.exec(text.trim()) ?? [];
  if (!amount || !currency) throw new InvalidArgumentError('Give an amount and its currency, such as "12.50 USD".');
  return { amount, currency: currency.toUpperCase() };
}

function accountIn(text: string): object {
  const [, method, id] = /^([^:]+):(.+)$/.exec(text) ?? [];
  if (!id) throw new InvalidArgumentError('Give a method and an id, such as invoice:account-7.');
  return { method, id };
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError('Give a JSON object, such as {"country":"DE"}.');
  }
}

const ofAgent = (name: string, description: string, ...examples: string[]): Command =>
  command(`agent ${name}`, description, ...examples).argument('<id>', "the agent's id");

const withTerms = (base: Command): Command =>
  base
    .addOption(repeatable('--policy <name>', 'a policy that it may sign'))
    .addOption(repeatable('--group <iri>', "a group that a rule's assignee can name"))
    .option('--attributes <json>', 'facts that no request can override', jsonIn)
    .option('--billing <method:id>', 'its account: credit_card, invoice, paypal, stripe or other, and an id', accountIn)
    .option('--credit-limit <amount>', 'the most that it may owe', moneyIn);

const ofService = (name: string, description: string, ...examples: string[]): Command =>
  command(`agent ${name}`, description, ...examples)
    .argument('<url>', 'the service, or its authority')
    .option('--policy <name>', "a public policy's name, or a version's digest", 'default');

const ownersCommands = (): Command[] => [
  listing(command('agent list', 'list the agents', '', '--status suspended'))
    .addOption(new Option('--status <status>', 'only these').choices(['active', 'suspended']))
    .option('--search <text>', 'only ids that hold this')
    .action(agents('listAgents')),

  ofAgent('show', 'show an agent', 'buyer-1').action(agents('showAgent')),

  withTerms(
    ofAgent(
      'add',
      'register a new agent',
      'buyer-1 --public-key buyer.pem.pub --billing invoice:account-7 --credit-limit "100 USD"',
    ).requiredOption('--public-key <file>', PUBLIC_KEY),
  ).action(agents('addAgent')),

  withTerms(
    ofAgent(
      'set',
      'change an agent; a list that is given replaces the old one, and an empty value clears it',
      'buyer-1 --policy default --policy partners --no-credit-limit',
    ).option('--public-key <file>', `${PUBLIC_KEY}; a new key ends its tokens and agreements`),
  )
    .option('--no-billing', 'remove its account')
    .option('--no-credit-limit', 'remove its credit limit')
    .action(agents('setAgent')),

  ofAgent('suspend', 'refuse its calls and its signatures', 'buyer-1').action(agents('suspendAgent')),
  ofAgent('resume', 'lift its suspension', 'buyer-1').action(agents('resumeAgent')),

  listing(command('agent pending', 'list the agents that await approval', '')).action(agents('listEnrolments')),

  withTerms(
    ofAgent(
      'approve',
      'approve an id with the key that asked for it',
      'buyer-1 --thumbprint THUMBPRINT',
    ).requiredOption('--thumbprint <thumbprint>', THUMBPRINT),
  ).action(agents('approveEnrolment')),

  command('agent reject', 'reject a pending request', '--thumbprint THUMBPRINT')
    .requiredOption('--thumbprint <thumbprint>', 'of the key that asked')
    .action(agents('rejectEnrolment')),

  listing(command('agent agreements', 'list what agents have signed', '--agent buyer-1'))
    .option('--agent <id>', "only this agent's")
    .option('--policy <name>', 'only to this policy')
    .action(usage('agreements')),

  ofAgent('usage', 'show its limits, balances and duties', 'buyer-1').action(usage('usage')),

  ofAgent('pay', 'record a payment that it made', 'buyer-1 "25 USD" --reference invoice-2027-014')
    .argument('<amount>', 'with its currency', moneyIn)
    .requiredOption('--reference <text>', 'a payment counts once for each reference')
    .action(usage('pay')),
];

const agentsCommands = (): Command[] => [
  command('agent keygen', 'make a key pair, in FILE and FILE.pub; never replaces a file', 'buyer.pem')
    .argument('<file>', 'for the private key, which only you can read')
    .addOption(
      new Option('--algorithm <name>', 'the kind of key').choices(['ES256', 'EdDSA', 'RS256']).default('ES256'),
    )
    .action(own('keygen')),

  ofService('terms', "read a service's terms, and sign nothing", 'https://shop.example.com').action(own('showTerms')),

  ofService(
    'sign',
    "show a service's terms, sign them if you accept, and print the token; exits 3 if approval is awaited",
    'https://shop.example.com --id buyer-1 --key buyer.pem',
    'https://shop.example.com --id buyer-1 --key buyer.pem --accept sha256:DIGEST > token',
  )
    .requiredOption('--id <id>', "the agent's id")
    .requiredOption('--key <file>', 'its private key')
    .option('--purpose <text>', 'signed with the terms, which may read it')
    .addOption(repeatable('--intent <uid>', 'narrow the token to this intent'))
    .option('--accept <digest>', 'sign unasked, but only the terms with this digest')
    .addOption(new Option('--yes', 'sign unasked, whatever the terms are').conflicts('accept'))
    .action(own('signTerms')),
];

export const agentCommand = (): Command =>
  group('agent', "manage agents, or take an agent's own first steps", [
    ...ownersCommands().map((each) => each.helpGroup('For the owner:')),
    ...agentsCommands().map((each) => each.helpGroup('For an agent, with no API key:')),
  ]);
