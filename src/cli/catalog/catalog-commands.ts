import type { Command } from 'commander';
import { command, group, lazily, listing, repeatable } from '../command.js';

const service = lazily(() => import('./service.js'));
const intents = lazily(() => import('./intents.js'));

const UID = "the intent's UID";

export const serviceCommand = (): Command =>
  group('service', 'describe the service to agents', [
    command('service show', "show the service's description", '').action(service('showService')),

    command(
      'service set',
      'change the description; the first time, give a name, a description and a URL',
      '--name Shop --description "Books, new and used." --url https://shop.example.com',
    )
      .option('--name <name>', "the service's name")
      .option('--description <text>', 'what it offers')
      .option('--url <url>', 'where it is')
      .option('--license <url>', 'the licence of its data')
      .action(service('setService')),
  ]);

export const intentCommand = (): Command =>
  group('intent', 'import and manage what agents can call', [
    command(
      'intent import',
      'make intents of an OpenAPI 3 document or a UIM agents.json; exits 3 if it skips any',
      'openapi.yaml --dry-run',
      'openapi.json --server https://api.example.com/v2 --namespace example.com',
    )
      .argument('<file>', 'JSON or YAML; - for standard input')
      .option('--server <url>', 'where the API is, in place of what the file says')
      .option('--namespace <name>', "the first part of each UID; by default the server's host")
      .option('--dry-run', 'say what would happen, and store nothing')
      .option('--allow-skipped', 'exit 0 even if some are skipped')
      .action(lazily(() => import('./import.js'))('importIntents')),

    listing(command('intent list', 'list the intents', '', '--all --json')).action(intents('listIntents')),

    command('intent show', 'show an intent and its parameters', 'example.com:search:v1')
      .argument('<uid>', UID)
      .action(intents('showIntent')),

    command(
      'intent set',
      'set what no imported file says; an empty value clears it',
      'example.com:search:v1 --action read --part-of https://example.com/catalog',
    )
      .argument('<uid>', UID)
      .option('--action <action>', 'the ODRL action of a call')
      .addOption(repeatable('--part-of <iri>', 'a collection by which a rule can name it'))
      .option('--tool <name>', 'the MCP tool that it stands for')
      .option('--upstream <url>', 'where calls go, if not to the endpoint')
      .action(intents('setIntent')),

    command('intent remove', 'remove an intent', 'example.com:search:v1')
      .argument('<uid>', UID)
      .action(intents('removeIntent')),
  ]);
