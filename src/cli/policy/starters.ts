/** The policies that ship with the package. Wherever a policy's file is asked for, `starter:NAME` names one. */
import { readdirSync } from 'node:fs';
import { InvalidArgumentError } from 'commander';
import { packagedPath } from '../../platform/package.js';
import { readText } from '../files.js';
import { show, table, write, type Output } from '../print.js';

const PREFIX = 'starter:';

const names = (): string[] =>
  readdirSync(packagedPath('policies')).flatMap((file) => /^([^.]+)\.json$/.exec(file)?.[1] ?? []);

function fileOf(name: string): string {
  if (names().includes(name)) return packagedPath('policies', `${name}.json`);
  throw new InvalidArgumentError(`The starter policies are ${names().join(', ')}.`);
}

export const policyFile = (given: string): string =>
  given.startsWith(PREFIX) ? fileOf(given.slice(PREFIX.length)) : given;

export async function starters(chosen: string | undefined, options: Output): Promise<void> {
  if (chosen !== undefined) return write(await readText(fileOf(chosen.replace(PREFIX, ''))));
  const items = names().map((name) => ({ name, file: fileOf(name) }));
  show(options, { items }, table(items, { NAME: ({ name }) => PREFIX + name, FILE: ({ file }) => file }));
}
