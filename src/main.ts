#!/usr/bin/env node
import { setFlagsFromString } from 'node:v8';
import { Command } from 'commander';
import { auditCommands } from './cli/audit/audit-commands.js';
import { policyCommand } from './cli/policy/policy-command.js';
import { uaiCommand } from './cli/uai/uai-command.js';
import { VERSION } from './platform/package.js';
import { StartupError } from './platform/startup-error.js';

// V8 takes objects that wait for a commit, or for their batch, to be long-lived, and then fills its old space with them.
setFlagsFromString('--no-allocation-site-pretenuring');
// On a machine with much memory, V8 would let the heap reach four times what is in use before it collects.
setFlagsFromString('--heap-growing-percent=100');

// Each command loads its code when it runs, so that none waits for the server's.
const program = new Command('pat-authority')
  .description('A policy and token authority for AI agents.')
  .version(VERSION);

program
  .command('serve')
  .description('migrate the database, then listen; settings come from the environment')
  .option('--json', 'say where it listens as JSON')
  .action(async (options: { json?: boolean }) => (await import('./cli/serve.js')).serve(options));

program
  .command('demo')
  .description('watch an agent sign, call, pay, hit a limit and be revoked, on a temporary server')
  .option('--json', 'print the steps as JSON')
  .option('--serve', "keep a server up with several agents' traffic, to look at in the console")
  .action(async (options: { json?: boolean; serve?: boolean }) => (await import('./cli/demo/demo.js')).demo(options));

program.addCommand(policyCommand());
program.addCommand(uaiCommand());
for (const command of auditCommands()) program.addCommand(command);

try {
  await program.parseAsync();
} catch (error) {
  console.error(error instanceof StartupError ? error.message : error);
  process.exit(1);
}
