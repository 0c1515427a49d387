/** How every command ends: its exit code, and its failure for a person or for a script. */
import { CommanderError, type Command } from 'commander';
import { Refusal } from '../lib/refusal.js';
import { messageOf, StartupError } from '../platform/startup-error.js';
import { ApiError } from '../sdk/api/client.js';
import { BadFile } from './files.js';
import { asJson, findingLines, remark } from './print.js';

export const EXIT = { failed: 1, mistyped: 2, unfinished: 3 } as const;

/** A failure that a script can tell from others. */
export class CommandFailure extends StartupError {
  constructor(
    message: string,
    readonly members: { code: string; [member: string]: unknown },
    readonly exitCode: number = EXIT.failed,
  ) {
    super(message);
  }
}

export const mistyped = (message: string): CommandFailure =>
  new CommandFailure(message, { code: 'usage' }, EXIT.mistyped);

export async function runProgram(program: Command): Promise<void> {
  // Read from argv, since no options are parsed when the command is mistyped.
  const json = process.argv.includes('--json');
  let hasFailed = false;
  const end = (error: unknown): void => {
    if (hasFailed || isClosedPipe(error)) return;
    hasFailed = true;
    process.exitCode = explain(error, json);
  };
  // A pipe that its reader closes, as `head` does, is not a failure and must not stop a server.
  process.stdout.on('error', end);
  process.stderr.on('error', () => undefined);
  throwInsteadOfExiting(program);
  try {
    await program.parseAsync();
  } catch (error) {
    end(error);
    // A server that failed to start may hold the process open.
    process.stdout.write('', () => process.stderr.write('', () => process.exit()));
  }
}

function throwInsteadOfExiting(command: Command): void {
  command.exitOverride().configureOutput({ outputError: () => undefined });
  command.commands.forEach(throwInsteadOfExiting);
}

const isClosedPipe = (error: unknown): boolean =>
  error instanceof StartupError
    ? isClosedPipe(error.cause)
    : (error as { code?: unknown } | undefined)?.code === 'EPIPE';

/** Gives the exit code. */
function explain(error: unknown, json: boolean): number {
  if (error instanceof CommanderError) {
    if (error.exitCode === 0) return 0;
    // The help has been shown in place of a message.
    if (error.code === 'commander.help') return EXIT.mistyped;
    return explain(mistyped(`${error.message.replace(/^error: /, '').replaceAll('\n', ' ')} See --help.`), json);
  }
  const message = messageOf(error);
  if (json) console.error(asJson({ ok: false, error: { code: 'failed', message, ...membersOf(error) } }));
  else if (error instanceof BadFile) remark(findingLines('fault', error.faults));
  else if (
    [StartupError, ApiError, Refusal].some((kind) => error instanceof kind) ||
    (error as NodeJS.ErrnoException).syscall
  )
    remark([message]);
  else console.error(error);
  return error instanceof CommandFailure ? error.exitCode : EXIT.failed;
}

function membersOf(error: unknown): object {
  if (error instanceof CommandFailure) return error.members;
  if (error instanceof ApiError) return error.problem;
  return error instanceof BadFile ? { code: 'bad_file', errors: error.faults } : {};
}
