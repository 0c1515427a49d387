import { LRUCache } from 'lru-cache';
import type { Policy } from '../odrl/model.js';
import { readPolicy } from '../odrl/read/read-policy.js';
import { Signable } from '../signing/signable.js';
import { compileTerms, type Terms } from '../terms/terms.js';
import type { PolicyVersionRow } from './rows.js';
import { NotLoaded, type Source } from './table.js';

export type FindDocument = (digest: string) => Promise<string | undefined>;

interface Reading {
  policy: Policy;
  signable: Signable;
  termsByName: Map<string, Terms>;
}

export const policyUri = (issuer: string, digest: string): string => `${issuer}/policies/${digest}`;

export const digestInUri = (uri: string): string | undefined => /\/policies\/(sha256:[0-9a-f]{64})$/.exec(uri)?.[1];

/** Published policies, read and compiled. A digest always means the same, so nothing here goes stale. */
export class Library implements Source {
  readonly name = 'library';
  private readonly readings = new LRUCache<string, Reading | Error>({ max: 2000 });

  termsOf({ name, digest }: Pick<PolicyVersionRow, 'name' | 'digest'>): Terms {
    const { policy, termsByName } = this.readingOf(digest);
    let terms = termsByName.get(name);
    if (!terms) termsByName.set(name, (terms = compileTerms(policy, name)));
    return terms;
  }

  signableOf(digest: string): Signable {
    return this.readingOf(digest).signable;
  }

  add(digest: string, text: string, policy: Policy): void {
    if (!this.readings.has(digest)) {
      this.readings.set(digest, { policy, signable: new Signable(text), termsByName: new Map() });
    }
  }

  /** A policy that cannot be read fails the commands that need it, and no others. */
  async load(digest: string, findDocument: FindDocument): Promise<void> {
    const findParent = async (pinnedIri: string): Promise<{ text: string; pinnedIri: string } | undefined> => {
      const text = await findDocument(digestInUri(pinnedIri) ?? '');
      return text === undefined ? undefined : { text, pinnedIri };
    };
    const text = (await findDocument(digest)) ?? '';
    const { policy, faults } = await readPolicy(text, { findParent });
    if (policy) this.add(digest, text, policy);
    else
      this.readings.set(digest, new Error(`The stored policy ${digest} cannot be read: ${faults[0]?.message ?? ''}`));
  }

  private readingOf(digest: string): Reading {
    const reading = this.readings.get(digest);
    if (!reading) throw new NotLoaded(this, digest);
    if (!(reading instanceof Error)) return reading;
    throw reading;
  }
}
