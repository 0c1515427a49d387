/** How a version of a policy is named: in tables, and as a URL. */

export const versionId = (name: string, version: number): string => `${name}@${version}`;

export const versionNumberIn = (id: string): number => Number(id.slice(id.lastIndexOf('@') + 1));

export const policyUri = (issuer: string, digest: string): string => `${issuer}/policies/${digest}`;

/** Where a version is served with a nonce, ready to be signed. */
export const signingUrl = (issuer: string, digest: string): string => `${issuer}/uim-policy.json?digest=${digest}`;

export const digestInUri = (uri: string): string | undefined => /\/policies\/(sha256:[0-9a-f]{64})$/.exec(uri)?.[1];
