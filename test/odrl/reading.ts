import type { Policy } from '../../src/lib/odrl/model.js';
import { readPolicy, type ReadOptions } from '../../src/lib/odrl/read/read-policy.js';

export const CONTEXT = 'http://www.w3.org/ns/odrl.jsonld';
export const SEARCH = 'https://shop.example/search';

export const policyWith = (members: object) => ({ '@context': CONTEXT, uid: 'https://shop.example/terms', ...members });

export const permitting = (members: object = {}) =>
  policyWith({ permission: [{ target: SEARCH, action: 'execute', ...members }] });

export const comparing = (leftOperand: unknown, operator: unknown, rightOperand: unknown, more: object = {}) => ({
  leftOperand,
  operator,
  rightOperand,
  ...more,
});

export const read = (document: unknown, options?: ReadOptions) =>
  readPolicy(typeof document === 'string' ? document : JSON.stringify(document, null, 2), options);

export async function modelOf(document: unknown, options?: ReadOptions): Promise<Policy> {
  const { policy, faults } = await read(document, options);
  if (!policy) throw new Error(faults.map(({ pointer, message }) => `${pointer}: ${message}`).join('\n'));
  return policy;
}

/** A model without its places, which differ from spelling to spelling. */
export const meaningOf = (part: unknown): unknown =>
  JSON.parse(
    JSON.stringify(part, (key, value) => {
      if (key === 'pointer' || key === 'inheritedFrom') return undefined;
      return value instanceof Map ? [...value] : value;
    }),
  );

/** Finds parents among these documents, by `uid` or by the IRI that pins them. */
export function parentsAmong(...documents: { uid: string }[]): ReadOptions {
  return {
    findParent: async (iri) => {
      const parent = documents.find(({ uid }) => [uid, `${uid}/v1`].includes(iri));
      return parent && { text: JSON.stringify(parent), pinnedIri: `${parent.uid}/v1` };
    },
  };
}

/** The path to every string, number, boolean and null in a JSON value. */
export function leavesOf(json: unknown, path: string[] = []): string[][] {
  if (typeof json !== 'object' || json === null) return [path];
  return Object.entries(json).flatMap(([key, value]) => leavesOf(value, [...path, key]));
}

/** A copy of a JSON value with what is at the path changed. */
export function changedAt(json: unknown, [step, ...rest]: string[], change: (value: unknown) => unknown): unknown {
  if (step === undefined) return change(json);
  const copy = structuredClone(json) as Record<string, unknown>;
  copy[step] = changedAt(copy[step], rest, change);
  return copy;
}
