export const policyUri = (issuer: string, digest: string): string => `${issuer}/policies/${digest}`;

export const digestInUri = (uri: string): string | undefined => /\/policies\/(sha256:[0-9a-f]{64})$/.exec(uri)?.[1];
