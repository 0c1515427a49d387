/** Reads `NAME` or `NAME@VERSION`. */
export function versionIn(text: string): { policy: string; version?: number } {
  const [, policy, version] = /^(.+)@([1-9]\d*)$/.exec(text) ?? [];
  return policy ? { policy, version: Number(version) } : { policy: text };
}
