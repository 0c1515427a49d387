import { IANAZone } from 'luxon';
import { quote } from '../../json/parse.js';
import type { Comparison } from '../model.js';
import { isIri, localName, operandType, RANGES } from '../vocabulary.js';
import type { Document } from './document.js';
import { operatorMismatch, valuesMismatch } from './fit.js';
import { itemsOf, writtenName, type GraphNode, type Item } from './graph.js';
import { checkKeys, single } from './keys.js';
import { placed } from './diagnostics.js';
import { readValues } from './right-operand.js';
import { readId, readOperator, readPlainWord, readTerm } from './terms.js';
import { readUnit } from './units.js';

const ZONED_OPERANDS = ['timeOfDay', 'dayOfWeek'];

// Looking a zone up is slow. Only valid names are kept, in one case, so the set is bounded.
const knownZones = new Set<string>();

function isZone(name: string): boolean {
  const key = name.toLowerCase();
  if (!knownZones.has(key) && /^[a-z]/.test(key) && IANAZone.isValidZone(name)) knownZones.add(key);
  return knownZones.has(key);
}

function carriesZone(items: Item[]): boolean {
  const written = JSON.stringify(items.map((item) => item.node?.json ?? item.literal));
  // In a window written as one string, a hyphen only joins the ends.
  return (items.length === 1 && !items[0]?.node ? /\dZ/ : /:\d\d[\d.]*[Z+-]/).test(written);
}

function readTimeZone(document: Document, node: GraphNode, comparison: Comparison): void {
  const { diagnostics } = document;
  const item = single(document, node, 'timeZone');
  if (!item) return;
  const zone = writtenName(item) ?? '';
  const isWindow = comparison.leftOperand === 'count' && comparison.unit !== undefined;
  if (!isWindow && !ZONED_OPERANDS.includes(comparison.leftOperand)) {
    diagnostics.fault(
      item,
      '`timeZone` is only for `timeOfDay`, `dayOfWeek` and a `count` with a `unit`.',
      'Give a date or a time its own offset.',
    );
  } else if (!isZone(zone)) {
    diagnostics.faultUnlessPublished(
      item,
      `${quote(zone)} is not a time zone.`,
      'Use an IANA name, such as `Europe/Paris`.',
    );
  } else if (zone !== 'UTC' && comparison.leftOperand === 'timeOfDay' && carriesZone(itemsOf(node, 'rightOperand'))) {
    diagnostics.fault(
      item,
      'The times carry a zone of their own.',
      'Remove their `Z` or offset, or remove `timeZone`.',
    );
  }
  comparison.timeZone = zone;
}

function readRightSide(document: Document, node: GraphNode, comparison: Comparison): void {
  const { diagnostics } = document;
  const typeItem = single(document, node, 'dataType') ?? single(document, node, 'datatype');
  const dataType = typeItem && readPlainWord(document, typeItem, 'data type');
  const referenceItem = single(document, node, 'rightOperandReference');
  if (referenceItem) {
    comparison.reference = readId(document, referenceItem, 'reference');
    if (comparison.reference === undefined || isIri(comparison.reference)) return;
    diagnostics.fault(referenceItem, `The reference ${quote(comparison.reference)} is not an IRI.`);
    return;
  }
  const property = node.properties.get('rightOperand');
  const values = property?.items.length ? readValues(document, property.items, { dataType, ...comparison }) : undefined;
  if (!property || !values) return;
  comparison.values = values;

  if (comparison.leftOperand === 'timeOfDay' && values[0]?.type === 'time') comparison.leftOperand = 'dateTime';
  if (
    RANGES.includes(comparison.operator) &&
    !property.items[0]?.node &&
    values.length === 1 &&
    values[0]?.type === 'duration'
  ) {
    comparison.operator = comparison.operator === 'within' ? 'lteq' : 'gt';
  }
  const mismatch = valuesMismatch(comparison);
  if (mismatch) diagnostics.fault(property, ...mismatch);
}

function checkMembers({ diagnostics }: Document, node: GraphNode): void {
  for (const name of ['leftOperand', 'operator']) {
    if (!itemsOf(node, name).length) diagnostics.fault(node, `The constraint has no ${quote(name)}.`);
  }
  const sides = ['rightOperand', 'rightOperandReference'].filter((name) => itemsOf(node, name).length);
  if (sides.length === 0) diagnostics.fault(node, 'The constraint has no value in `rightOperand`.');
  if (sides.length > 1)
    diagnostics.fault(node, 'The constraint has both `rightOperand` and `rightOperandReference`.', 'Keep one.');
  const status = node.properties.get('status');
  if (status) diagnostics.warn(status, '`status` is not used: current values come from the ledger or the request.');
}

export function readComparison(document: Document, node: GraphNode): Comparison | undefined {
  const { diagnostics } = document;
  checkKeys(document, node, 'constraint');
  checkMembers(document, node);
  const [operandItem, operatorItem, unitItem] = ['leftOperand', 'operator', 'unit'].map((name) =>
    single(document, node, name),
  );
  const leftOperand = operandItem && readTerm(document, operandItem, 'left operand');
  const operator = operatorItem && readOperator(document, operatorItem);
  if (!operandItem || leftOperand === undefined) return undefined;

  const unit = unitItem && readUnit(document, unitItem, leftOperand);
  if (!unitItem && leftOperand === 'count' && localName(writtenName(operandItem) ?? '').startsWith('rate')) {
    diagnostics.warn(node, 'This rate has no `unit`, so it is a quota for all time.', 'Add a unit, such as `hour`.');
  }
  if (!operator) return undefined;

  const comparison: Comparison = { kind: 'comparison', ...placed(node), leftOperand, operator, values: [] };
  if (unit !== undefined) comparison.unit = unit;
  const mismatch = operatorMismatch(comparison);
  if (mismatch) diagnostics.fault(operatorItem, ...mismatch);
  else readRightSide(document, node, comparison);
  // The unit is now part of the ISO 8601 duration.
  if (operandType(leftOperand) === 'duration' && comparison.reference === undefined) delete comparison.unit;
  readTimeZone(document, node, comparison);
  return comparison;
}
