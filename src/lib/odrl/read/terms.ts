/** Reads the names of actions, left operands and operators. */
import { quote } from '../../json/parse.js';
import type { Operator, Term } from '../model.js';
import {
  ACTION_WORDS,
  canonicalAction,
  canonicalOperand,
  isIri,
  isKnownAction,
  isKnownOperand,
  localName,
  OPERAND_WORDS,
  withoutOdrl,
  words,
} from '../vocabulary.js';
import type { Document } from './document.js';
import { idOf, writtenName, type Item } from './graph.js';
import { checkKeys } from './keys.js';
import { MAX_NAME_LENGTH } from './limits.js';
import { figure, quotedList, suggestion } from './diagnostics.js';

const KINDS = {
  action: { canonical: canonicalAction, isKnown: isKnownAction, known: ACTION_WORDS },
  'left operand': { canonical: canonicalOperand, isKnown: isKnownOperand, known: OPERAND_WORDS },
};

const OPERATORS = words('eq neq lt lteq gt gteq isA hasPart isPartOf isAllOf isAnyOf isNoneOf within outside use');
/** Like UIM's other terms, these count under any namespace. */
const UIM_OPERATORS = words('eq neq lt lte gt gte within outside use');

const OPERATOR_ALIASES: Partial<Record<Operator, string>> = {
  eq: 'equal equals = ==',
  neq: 'ne neg notEquals !=',
  lt: '<',
  lteq: 'le leq lte <=',
  gt: '>',
  gteq: 'ge geq gte >=',
  isAllOf: 'allOf',
  isAnyOf: 'anyOf in',
  isNoneOf: 'noneOf notIn',
};

const plainly = (word: string): string => word.toLowerCase().replaceAll('_', '');

const OPERATOR_SPELLINGS = new Map(
  (OPERATORS as Operator[]).flatMap((operator) =>
    words(`${operator} ${OPERATOR_ALIASES[operator] ?? ''}`).map((word) => [plainly(word), operator] as const),
  ),
);

function checked({ diagnostics }: Document, item: Item, name: string | undefined, what: string): string | undefined {
  if (name === undefined) diagnostics.fault(item, `The ${what} must be a name or an IRI, given as a string.`);
  else if (name !== name.trim())
    diagnostics.fault(item, `The ${what} ${quote(name)} has a space at one end.`, 'Remove it.');
  else if (name.length <= MAX_NAME_LENGTH) return name;
  else diagnostics.fault(item, `The ${what} is longer than ${figure(MAX_NAME_LENGTH)} characters.`);
  return undefined;
}

/** The identifier of a party, an asset or a policy. */
export const readId = (document: Document, item: Item, what: string): string | undefined =>
  checked(document, item, idOf(item), what);

/** A word of some vocabulary, expanded. A bare word is left for the caller to judge. */
function readWord(document: Document, item: Item, what: string): string | undefined {
  const written = writtenName(item);
  const word = written === undefined || item.scope.isBare(written) ? written : item.scope.expandTerm(written);
  return checked(document, item, word, what);
}

/** As `readWord`, where an object may say nothing but the word. */
export function readPlainWord(document: Document, item: Item, what: string): string | undefined {
  if (item.node) checkKeys(document, item.node, 'reference');
  return readWord(document, item, what);
}

export function readTerm(document: Document, item: Item, what: keyof typeof KINDS): Term | undefined {
  const { diagnostics } = document;
  const word = what === 'action' ? readWord(document, item, what) : readPlainWord(document, item, what);
  if (word === undefined) return undefined;
  const { canonical, isKnown, known } = KINDS[what];
  const term = canonical(word);
  if (isKnown(term) || isIri(term)) return term;

  const recased = known.find((candidate) => plainly(candidate) === plainly(term));
  if (recased !== undefined) {
    diagnostics.warn(item, `The ${what} ${quote(term)} is read as ${quote(recased)}.`);
    return canonical(recased);
  }
  const underVocab = withoutOdrl(item.scope.expandTerm(word));
  if (isIri(underVocab)) return checked(document, item, underVocab, what);

  const [unread] = diagnostics.unreadContexts;
  const ownTerm = unread
    ? `If ${quote(unread)} defines it, copy that definition into \`@context\`: contexts are never fetched.`
    : 'Write a term of your own as a full IRI.';
  diagnostics.faultUnlessLenient(
    item,
    `The ${what} ${quote(term)} is not in ODRL or UIM.`,
    suggestion(term, known) ?? ownTerm,
  );
  return term;
}

export function readOperator(document: Document, item: Item): Operator | undefined {
  const word = readPlainWord(document, item, 'operator');
  if (word === undefined) return undefined;
  const name = UIM_OPERATORS.includes(localName(word)) ? localName(word) : withoutOdrl(word);
  const operator = OPERATOR_SPELLINGS.get(plainly(name));
  if (operator === undefined) {
    const hint = suggestion(name, OPERATORS) ?? `The operators are ${quotedList(OPERATORS.slice(0, -1))}.`;
    document.diagnostics.fault(item, `The operator ${quote(name)} is not in ODRL or UIM.`, hint);
  } else if (operator !== name) {
    document.diagnostics.warn(item, `The operator ${quote(name)} is read as ODRL's ${quote(operator)}.`);
  }
  return operator;
}
