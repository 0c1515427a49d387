/** What a policy says about itself: its identifier, class, profiles and conflict strategy. */
import { quote } from '../../json/parse.js';
import type { ConflictStrategy, PolicyClass } from '../model.js';
import { isIri, ODRL, withoutOdrl } from '../vocabulary.js';
import { POLICY_TYPES } from './document.js';
import { itemsOf, typesOf } from './graph.js';
import { checkKeys, single, UIM_DESCRIPTIONS } from './keys.js';
import type { Generation } from './lineage.js';
import { isBlank, quotedList, suggestion } from './diagnostics.js';
import { readId, readPlainWord } from './terms.js';

const STRATEGIES: ConflictStrategy[] = ['perm', 'prohibit', 'invalid'];
const UIM_PROFILE = /^https?:\/\/uimprotocol\.(?:com|org)\/|odrl-uim$/;
const REPLACED_BY = /^(?:dc:|dcterms:|https?:\/\/purl\.org\/dc\/terms\/)isReplacedBy$/;

export function checkHeader({ document, node }: Generation): void {
  const { diagnostics } = document;
  checkKeys(document, node, 'policy');
  if (isBlank(node.id ?? '_:')) {
    diagnostics.warn(node, 'The policy has no `uid`.', 'ODRL asks for an IRI that names it.');
  }
  for (const item of itemsOf(node, 'profile')) {
    const profile = readId(document, item, 'profile');
    if (profile === undefined || profile === `${ODRL}core` || UIM_PROFILE.test(profile)) continue;
    diagnostics.warn(item, `The profile ${quote(profile)} is not known here. Each term is judged by itself.`);
  }
  for (const [name, property] of node.properties) {
    if (UIM_DESCRIPTIONS.includes(name)) {
      diagnostics.warn(property, `${quote(name)} only describes, and sets no terms.`, 'Terms go in rules.');
    } else if (REPLACED_BY.test(name)) {
      diagnostics.fault(property, 'A policy that is replaced by another is void.', 'Use its successor.');
    }
  }
}

export function readClass({ document: { diagnostics }, node }: Generation): PolicyClass {
  const classes = new Set<string>();
  for (const { name, location } of typesOf(node)) {
    if (name === 'Policy' || name === 'Set') continue;
    if (POLICY_TYPES.includes(name)) {
      if (classes.add(name).size > 1)
        diagnostics.fault(location, `A policy cannot be of the types ${quotedList([...classes])} at once.`);
    } else if (isIri(name)) {
      diagnostics.warn(location, `The type ${quote(name)} is not ODRL's, and changes nothing.`);
    } else {
      const hint = suggestion(name, POLICY_TYPES) ?? `The types are ${quotedList(POLICY_TYPES)}.`;
      diagnostics.fault(location, `${quote(name)} is not a type of policy.`, hint);
    }
  }
  return ([...classes][0] ?? 'Set') as PolicyClass;
}

function declaredStrategy({ document, node }: Generation): ConflictStrategy | undefined {
  const item = single(document, node, 'conflict');
  const word = item && readPlainWord(document, item, 'conflict strategy');
  if (!item || word === undefined) return undefined;
  const strategy = STRATEGIES.find((known) => known === withoutOdrl(word));
  if (!strategy)
    document.diagnostics.fault(
      item,
      `${quote(word)} is not a conflict strategy.`,
      `Use one of ${quotedList(STRATEGIES)}.`,
    );
  return strategy;
}

/** Strategies that differ between a policy and its ancestors leave a conflict unresolved. */
export function readConflict(policy: Generation, generations: Generation[]): ConflictStrategy {
  const strategies = [...new Set(generations.flatMap((generation) => declaredStrategy(generation) ?? []))];
  if (strategies.length <= 1) return strategies[0] ?? 'invalid';
  const message = `The policy and its parents give the conflict strategies ${quotedList(strategies)}, so \`invalid\` applies.`;
  policy.document.diagnostics.warn(policy.node.properties.get('conflict') ?? policy.node, message);
  return 'invalid';
}
