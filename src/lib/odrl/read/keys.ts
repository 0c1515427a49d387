/** Which keys each part of a policy may have. A key that is not understood might restrict, so none is passed over. */
import { quote } from '../../json/parse.js';
import { isIri, localName, words } from '../vocabulary.js';
import type { Document } from './document.js';
import { itemsOf, type GraphNode, type Item, type Property } from './graph.js';
import { quotedList, suggestion } from './diagnostics.js';

export const ROLES = words(`output attributedParty attributingParty compensatedParty compensatingParty consentedParty
  consentingParty contractedParty contractingParty informedParty informingParty trackedParty trackingParty`);
export const LOGICAL_OPERANDS = ['and', 'or', 'xone', 'andSequence'] as const;
export const UIM_DESCRIPTIONS = words('party asset agreement');

const SHARED = [...words('action target assignee assigner'), ...ROLES];
const RULE = [...SHARED, 'constraint'];

const KEYS = {
  policy: [
    ...words('permission prohibition obligation duty profile conflict inheritFrom'),
    ...SHARED,
    ...UIM_DESCRIPTIONS,
  ],
  permission: [...RULE, 'duty'],
  prohibition: [...RULE, 'remedy'],
  duty: [...RULE, ...words('consequence amount unit timeInterval')],
  constraint: words('leftOperand operator rightOperand rightOperandReference dataType datatype unit status timeZone'),
  'logical constraint': LOGICAL_OPERANDS,
  action: [...words('refinement includedIn implies action type'), ...ROLES],
  asset: words('source refinement partOf hasPolicy'),
  party: words('source refinement partOf assigneeOf assignerOf role'),
  description: words('source refinement partOf hasPolicy assigneeOf assignerOf includedIn implies'),
  amount: words('value currency'),
  range: words('start end'),
  reference: [],
} satisfies Record<string, readonly string[]>;

export type PolicyPart = keyof typeof KEYS;

export const RDF_VALUE = 'http://www.w3.org/1999/02/22-rdf-syntax-ns#value';
const NAMED_BY_VALUE: PolicyPart[] = ['action', 'asset', 'party', 'description'];
/** Parts on which another vocabulary's key states a fact, and cannot be a condition of a rule. */
const OPEN: PolicyPart[] = ['policy', 'asset', 'party', 'description'];

/** Dublin Core, RDF Schema, SKOS, vCard, FOAF, schema.org and Creative Commons' metadata only ever describe. */
const DESCRIPTIVE =
  /^(?:dc:|dcterms:|https?:\/\/(?:purl\.org\/dc\/|schema\.org\/|xmlns\.com\/foaf\/|creativecommons\.org\/ns#(?!permits|prohibits|requires)|www\.w3\.org\/(?:2000\/01\/rdf-schema#|2004\/02\/skos\/|2006\/vcard\/)))/;
const NOTES = words('comment description label name title');

const ALL_KEYS = new Set<string>(Object.values(KEYS).flat());

const withArticle = (part: PolicyPart): string => `${/^[aeiou]/.test(part) ? 'an' : 'a'} ${part}`;

function hintFor(name: string, part: PolicyPart): string {
  if (name === 'constraint' && part === 'policy') return 'Put the constraint on each rule that it limits.';
  const homes = (Object.keys(KEYS) as PolicyPart[]).filter((home) => (KEYS[home] as readonly string[]).includes(name));
  if (homes[0] && !homes.includes(part)) return `It belongs on ${homes.slice(0, 3).map(withArticle).join(' or ')}.`;
  const keys = KEYS[part].filter((key) => !ROLES.includes(key));
  return (
    suggestion(localName(name), keys) ??
    `The keys here are ${quotedList(['uid', ...keys])}. Put a note in \`dct:description\`.`
  );
}

function checkKey({ diagnostics }: Document, name: string, property: Property, part: PolicyPart): void {
  const key = quote(property.key);
  if (name === '@id') {
    diagnostics.fault(property, `${key} must be one string, and the only identifier here.`);
  } else if (ALL_KEYS.has(property.key) && name !== property.key) {
    diagnostics.fault(property, `The context takes ODRL's meaning away from ${key}.`, 'Remove that definition.');
  } else if (DESCRIPTIVE.test(name) || name === '@index') {
    return;
  } else if (NOTES.includes(name)) {
    diagnostics.warn(
      property,
      `${key} is read as a note, and sets no terms.`,
      'The standard key is `dct:description`.',
    );
  } else if (isIri(name) && OPEN.includes(part) && !ALL_KEYS.has(localName(name))) {
    diagnostics.warn(property, `${key} is from another vocabulary. It only describes, and sets no terms.`);
  } else {
    diagnostics.fault(property, `${key} is not a key of ${withArticle(part)}.`, hintFor(name, part));
  }
}

/** Every node that is read passes through here. */
export function checkKeys(document: Document, node: GraphNode, part: PolicyPart): void {
  document.read.add(node.json);
  const known: readonly string[] = KEYS[part];
  for (const [name, property] of node.properties) {
    const isKnown = name === RDF_VALUE ? NAMED_BY_VALUE.includes(part) : known.includes(name);
    if (!isKnown) checkKey(document, name, property, part);
  }
}

/** The value of a key that takes at most one. */
export function single(document: Document, node: GraphNode, name: string): Item | undefined {
  const [item, other] = itemsOf(node, name);
  if (other) document.diagnostics.fault(other, `${quote(localName(name))} takes one value, and this is a second.`);
  return item;
}
