/** The limits of reading. Past one, the policy is refused at once. */

export const MAX_POLICY_BYTES = 4 * 1024 * 1024;
/** Permissions, prohibitions and obligations, inherited ones included. */
export const MAX_RULES = 50_000;
/** Actions, assets, parties, duties, constraints and values, a shared one counted each time it is used. */
export const MAX_PARTS = 2_000_000;
/** Levels of logical constraints, and of `includedIn`. */
export const MAX_NESTING = 32;
export const MAX_ANCESTORS = 16;
/** Different `@context` values in one document, and their characters together. */
export const MAX_CONTEXTS = 64;
export const MAX_CONTEXT_LENGTH = 65_536;
/** Characters in an IRI that a context gives. */
export const MAX_NAMESPACE_LENGTH = 256;
/** Characters in an IRI once expanded, and in a JSON Pointer. */
export const MAX_NAME_LENGTH = 2048;
/** Faults, and warnings. */
export const MAX_FINDINGS = 200;
