#!/usr/bin/env node
import { enableCompileCache } from 'node:module';
import { setFlagsFromString } from 'node:v8';
import { Command } from 'commander';
import { accountCommands } from './cli/accounts/account-commands.js';
import { agentCommand } from './cli/agents/agent-command.js';
import { auditCommands } from './cli/audit/audit-commands.js';
import { backupCommands } from './cli/backup/backup-commands.js';
import { intentCommand, serviceCommand } from './cli/catalog/catalog-commands.js';
import { command, lazily } from './cli/command.js';
import { keyCommand, signingKeyCommand } from './cli/keys/key-command.js';
import { policyCommand } from './cli/policy/policy-command.js';
import { runProgram } from './cli/run.js';
import { tokenCommand } from './cli/tokens/token-command.js';
import { uaiCommand } from './cli/uai/uai-command.js';
import { VERSION } from './platform/package.js';

// V8 takes objects that wait for a commit, or for their batch, to be long-lived, and then fills its old space with them.
setFlagsFromString('--no-allocation-site-pretenuring');
// On a machine with much memory, V8 would let the heap reach four times what is in use before it collects.
setFlagsFromString('--heap-growing-percent=100');

// Most of a command's time goes to compiling what it loads. The cache is kept with the program, because in the shared
// temporary folder another user could put code in it. Where it cannot be written, Node goes without.
enableCompileCache(`${import.meta.dirname}/../../node_modules/.cache/pat-authority`);

const HELP = `
Commands that talk to a server take PAT_URL and PAT_API_KEY, and find a local one without them.
Exit codes: 0 done, 1 failed, 2 mistyped, 3 done in part or awaiting approval. See docs/cli.md.`;

// Each command loads its code when it runs, so that none waits for the server's.
const program = new Command('pat-authority')
  .description('A policy and token authority for AI agents.')
  .version(VERSION)
  // Or a thumbprint that starts with -V would print the version.
  .enablePositionalOptions()
  .addHelpText('after', HELP);

const serve = command('serve', 'migrate the database, then listen; settings come from the environment', '').action(
  lazily(() => import('./cli/serve.js'))('serve'),
);

const demo = command(
  'demo',
  'watch an agent sign, call, pay, hit a limit and be revoked, on a temporary server',
  '',
  '--serve',
)
  .option('--serve', "keep a server up with several agents' traffic, to look at in the console")
  .action(lazily(() => import('./cli/demo/demo.js'))('demo'));

for (const each of [
  serve,
  demo,
  serviceCommand(),
  intentCommand(),
  policyCommand(),
  agentCommand(),
  tokenCommand(),
  keyCommand(),
  signingKeyCommand(),
  ...accountCommands(),
  ...auditCommands(),
  ...backupCommands(),
  uaiCommand(),
])
  program.addCommand(each);

await runProgram(program);
