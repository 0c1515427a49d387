/** From a policy's text to its model, or to every fault in it. */
import { parseJson, quote, withoutBom, type ParsedJson } from '../../json/parse.js';
import { ADDED_BY_SIGNING } from '../signable.js';
import type { Finding, Findings, Policy } from '../model.js';
import { assemble } from './assemble.js';
import { Document } from './document.js';
import { readGraph } from './graph.js';
import { MAX_POLICY_BYTES } from './limits.js';
import { Lineage, type FindParent } from './lineage.js';
import { Halt, Diagnostics, seenFromChild } from './diagnostics.js';

export { MAX_POLICY_BYTES };

export interface ReadOptions {
  findParent?: FindParent;
  /** For a policy that is only evaluated: unknown bare actions and operands, and missing parties, are warnings. */
  lenient?: boolean;
  /** The policy was published once, so only what makes it impossible to enforce is a fault. */
  published?: boolean;
}

export interface Reading extends Findings {
  /** `undefined` exactly when there are faults. */
  policy: Policy | undefined;
  /** The input less its byte-order mark, with each `inheritFrom` pinned so that an agent signs the parent's version. */
  text: string;
  /** The pinned IRIs of all ancestors. */
  parents: string[];
  /** The size of the model, with whatever is shared counted at each use. */
  parts: number;
  /** Adds line and column, in the text as the author gave it, to a finding of a later stage. */
  place: (finding: Finding) => Finding;
}

function refuseReserved({ tops, diagnostics }: Document): void {
  const [root] = tops;
  if (root?.pointer !== '') return;
  for (const [name, property] of root.properties) {
    if (!ADDED_BY_SIGNING.has(property.key)) continue;
    diagnostics.fault(property, `${quote(property.key)} is reserved: signing adds it to a policy.`, 'Remove it.');
    root.properties.delete(name);
  }
}

async function readModel(json: unknown, diagnostics: Diagnostics, lineage: Lineage): Promise<Policy> {
  const document = new Document(await readGraph(json, diagnostics), diagnostics);
  refuseReserved(document);
  const main = { document, node: document.mainPolicy() };
  if (!document.tops.has(main.node)) {
    diagnostics.warn(main.node, 'This is read as the policy. What surrounds it only describes, and sets no terms.');
  }
  await lineage.follow(main);
  return assemble(main, lineage.generations);
}

function pinned(text: string, json: ParsedJson, pins: Map<string, string>): string {
  const edits = [...pins].flatMap(([pointer, iri]) => {
    const span = json.spanOf(pointer);
    return span ? { start: span.offset, end: span.offset + span.length, iri } : [];
  });
  return edits
    .sort((a, b) => b.start - a.start)
    .reduce((edited, { start, end, iri }) => edited.slice(0, start) + JSON.stringify(iri) + edited.slice(end), text);
}

const inOrder = (findings: Finding[]): Finding[] =>
  findings.sort((a, b) => (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0));

/** Never throws on any text. An error of `findParent` is let through. */
export async function readPolicy(
  input: string,
  { findParent, lenient = false, published = false }: ReadOptions = {},
): Promise<Reading> {
  const text = withoutBom(input);
  if (Buffer.byteLength(text) > MAX_POLICY_BYTES) {
    const message = `The policy is larger than ${MAX_POLICY_BYTES / 2 ** 20} MiB.`;
    const faults = [{ pointer: '', message, hint: 'Split it, or name collections in place of long lists.' }];
    return { policy: undefined, text, parents: [], parts: 0, faults, warnings: [], place: (finding) => finding };
  }
  const json = parseJson(input);
  const diagnostics = new Diagnostics(lenient, published);
  const lineage = new Lineage(diagnostics, findParent);
  let policy: Policy | undefined;
  try {
    if (json.value !== undefined) policy = await readModel(json.value, diagnostics, lineage);
  } catch (error) {
    if (!(error instanceof Halt)) throw error;
  }

  const origins = new Map([...lineage.published].map(([iri, { document }]) => [iri, document.origin]));
  const place = (finding: Finding): Finding => {
    const origin = origins.get(finding.inheritedFrom ?? '');
    const own = origin ? seenFromChild(finding, origin) : finding;
    return { ...own, ...json.locate(own.pointer) };
  };
  const faults = inOrder([...json.faults, ...diagnostics.faults.map(place)]);
  return {
    policy: faults.length ? undefined : policy,
    text: pinned(text, json, lineage.pins),
    parents: [...lineage.published.keys()],
    parts: diagnostics.parts,
    faults,
    warnings: inOrder(diagnostics.warnings.map(place)),
    place,
  };
}
