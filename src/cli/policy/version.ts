import { InvalidArgumentError } from 'commander';

/** Reads `NAME` or `NAME@VERSION`. */
export function versionIn(text: string): { policy: string; version?: number } {
  const [, policy, version] = /^(.+)@([1-9]\d*)$/.exec(text) ?? [];
  return policy ? { policy, version: Number(version) } : { policy: text };
}

export function numberedVersion(text: string): { name: string; version: number } {
  const { policy: name, version } = versionIn(text);
  if (version === undefined) throw new InvalidArgumentError('Give NAME@VERSION, such as default@1.');
  return { name, version };
}
