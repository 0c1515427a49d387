/** How a version of a policy is named: in tables, and as a URL. */

export const versionId = (name: string, version: number): string => `${name}@${version}`;

export const policyUri = (issuer: string, digest: string): string => `${issuer}/policies/${digest}`;

export const digestInUri = (uri: string): string | undefined => /\/policies\/(sha256:[0-9a-f]{64})$/.exec(uri)?.[1];
