/** Helpers for defining commands. Every definition is loaded at each start, so keep their imports light. */
import { Command, InvalidArgumentError, Option } from 'commander';

/** `words` is the command's full name, such as `agent list`. Each example is the arguments that follow it. */
export const command = (words: string, description: string, ...examples: string[]): Command =>
  new Command(words.split(' ').at(-1))
    .description(description)
    .option('--json', 'print the result as JSON')
    .addHelpText('after', helpWith(words, examples));

export function group(name: string, description: string, commands: Command[]): Command {
  const parent = new Command(name).description(description);
  for (const each of commands) parent.addCommand(each);
  return parent;
}

const helpWith = (words: string, examples: string[]): string =>
  `\nExamples:\n${examples.map((example) => `  pat-authority ${words} ${example}`.trimEnd()).join('\n')}`;

type Action<Given = unknown> = (...given: Given[]) => Promise<void>;
type ActionIn<Module> = { [Name in keyof Module]: Module[Name] extends Action<never> ? Name : never }[keyof Module];

/** Makes actions of a module's functions. The module is loaded only when one of them runs. */
export const lazily =
  <Module>(load: () => Promise<Module>) =>
  (name: ActionIn<Module>): Action =>
  async (...given) =>
    ((await load())[name] as Action)(...given);

export const repeatable = (flags: string, description: string, read = (text: string): string => text): Option =>
  new Option(flags, `${description}; repeat it for several`).argParser((text, earlier: string[] | undefined) => [
    ...(earlier ?? []),
    read(text),
  ]);

export function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError('Give a whole number, 1 or more.');
  return Number(text);
}

export const listing = (base: Command): Command =>
  base
    .option('--limit <count>', 'how many to list; 100 by default', wholeNumber)
    .addOption(new Option('--all', 'list them all').conflicts('limit'))
    .option('--after <cursor>', 'continue a list, from its `next`');

export const asCsv = (base: Command, description: string): Command =>
  base.addOption(new Option('--csv', description).conflicts('json'));

export interface TimeRange {
  from?: string;
  to?: string;
}

/** `--month` is turned into `from` and `to` before the action runs. */
export const during = (base: Command): Command =>
  base
    .option('--from <time>', 'a date or an RFC 3339 time; included')
    .option('--to <time>', 'a date or an RFC 3339 time; not included')
    .addOption(
      new Option('--month <yyyy-mm>', 'one calendar month, in UTC').argParser(monthOf).conflicts(['from', 'to']),
    )
    .hook('preAction', (ran) => {
      for (const [end, time] of Object.entries(ran.opts<{ month?: TimeRange }>().month ?? {}))
        ran.setOptionValue(end, time);
    });

function monthOf(text: string): TimeRange {
  if (!/^\d{4}-(?:0[1-9]|1[0-2])$/.test(text)) throw new InvalidArgumentError('Give a month such as 2027-01.');
  const end = new Date(text);
  end.setUTCMonth(end.getUTCMonth() + 1);
  return { from: `${text}-01`, to: end.toISOString() };
}
