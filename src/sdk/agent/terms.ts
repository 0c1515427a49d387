import { digestOf } from '../../lib/digest.js';
import { describeDocument } from '../../domain/terms/describe.js';
import type { Duty, Policy } from '../../lib/odrl/model.js';
import { readPolicy } from '../../lib/odrl/read/read-policy.js';
import { digestInUri, policyUri } from '../../domain/kernel/ids.js';
import { AgentError } from './error.js';
import { askForText } from './http.js';

/** One version of a policy. All of it is worked out here from the text that is signed, not taken on the service's word. */
export interface Terms {
  /** `sha256:` and the hash of `text`. */
  digest: string;
  uri: string;
  /** The ODRL document, as it was published. */
  text: string;
  /** The policy in plain sentences. */
  summary: string[];
  /** Whether it asks for request signatures. */
  signsCalls: boolean;
}

export interface Offer {
  terms: Terms;
  /** What to sign: the policy, with a nonce. */
  document: object;
}

export const isDigest = (policy: string): boolean => policy.startsWith('sha256:');

/** `policy` is a public policy's name, or any version's digest. */
export async function fetchOffer(issuer: string, policy: string): Promise<Offer> {
  const query = new URLSearchParams({ [isDigest(policy) ? 'digest' : 'name']: policy });
  const served = await askForText(`${issuer}/uim-policy.json?${query.toString()}`);
  const text = await unwrapped(issuer, served.replace(/,"nonce":"[^"\\]*"(?=\s*\}\s*$)/, ''));
  const digest = digestOf(text);
  const { policy: model, faults } = await readPolicy(text, {
    published: true,
    findParent: async (pinnedIri) => {
      const parent = await versionAt(issuer, digestInUri(pinnedIri));
      return parent === undefined ? undefined : { text: parent, pinnedIri };
    },
  });
  if (!model)
    throw new AgentError('terms', `The terms cannot be read, so they are not signed: ${faults[0]?.message ?? ''}`);
  return {
    terms: {
      digest,
      uri: policyUri(issuer, digest),
      text,
      summary: describeDocument(model),
      signsCalls: signsCalls(model),
    },
    document: JSON.parse(served) as object,
  };
}

/** A policy that was published as a list is served inside `@graph`, to have a place for the nonce. */
async function unwrapped(issuer: string, text: string): Promise<string> {
  const list = /^\{"@graph":(\s*\[.*\]\s*)\}$/s.exec(text)?.[1];
  return (list && (await versionAt(issuer, digestOf(list)))) ?? text;
}

async function versionAt(issuer: string, digest: string | undefined): Promise<string | undefined> {
  if (digest === undefined) return undefined;
  try {
    const text = await askForText(policyUri(issuer, digest));
    return digestOf(text) === digest ? text : undefined;
  } catch (error) {
    if (error instanceof AgentError && error.status === 404) return undefined;
    throw error;
  }
}

function signsCalls({ permissions, obligations }: Policy): boolean {
  const asks = ({ actions }: Duty): boolean => actions.some(({ id }) => id === 'signPayload');
  return obligations.some(asks) || permissions.some(({ duties }) => duties.some(asks));
}
