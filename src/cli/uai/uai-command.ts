import { Command, InvalidArgumentError } from 'commander';
import { group, lazily } from '../command.js';

const VALIDATE_HELP = `
Examples:
  pat-authority uai validate message.json
  pat-authority uai validate old-message.json --at 2026-04-22T16:01:00Z --json

Exits 0 if the message has no errors, and 1 otherwise. Warnings do not fail it. See docs/uai-1.md.`;

function timeOf(text: string): number {
  const time = /^\d{4}-.*(?:Z|[+-]\d\d:\d\d)$/.test(text) ? Date.parse(text) : NaN;
  if (Number.isNaN(time)) throw new InvalidArgumentError('Give a time with its zone, such as 2026-04-22T16:01:00Z.');
  return time;
}

export const uaiCommand = (): Command =>
  group('uai', 'work with UAI-1 messages', [
    new Command('validate')
      .description("list a message's issues, and give its checksum; needs no server")
      .argument('<file>', 'a UAI-1 message, keyed or keyless')
      .option('--at <time>', 'judge expiry at this time instead of now', timeOf)
      .option('--json', 'print a uai.conformance.result.v1 message')
      .addHelpText('after', VALIDATE_HELP)
      .action(lazily(() => import('./validate.js'))('validateFile')),
  ]);
