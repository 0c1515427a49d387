/** Turns valid input into input that is nearly valid. An edit is a few dice, so that it fits any document. */
import * as fc from 'fast-check';
import {
  BYTES,
  CHARACTERS,
  DIGITS,
  DURATIONS,
  NAMES,
  NUMBERS,
  SHARPEST,
  STRUCTURES,
  TEXTS,
  TIMES,
  UNPRINTABLE,
} from './oddities.js';

const die = fc.nat(2 ** 30);
const edit = fc.record({ place: die, kind: die, style: die, choice: die, offset: die });

/** Mostly one, since the first fault that a reader finds hides the others. */
export const edits = fc.oneof({ weight: 3, arbitrary: fc.tuple(edit) }, fc.array(edit, { minLength: 2, maxLength: 3 }));

/** With a die that chooses what to edit. */
export const aimedEdits = fc.record({ aim: die, edits });

/** Chance alone would seldom bring these to a given place, so an edit can also be `{place, probe}`. */
const PROBES = [(value) => `${'-'.repeat(40)}\n${value}`, (value) => `${value}\0\ud800`, () => new Raw(UNPRINTABLE)];

export const probesFor = (places) =>
  Array.from({ length: places }, (_, place) => PROBES.map((probe) => [{ place, probe }])).flat();

export const pick = (list, roll) => list[roll % list.length];

/** JSON text that no value gives, such as `1e400`. */
class Raw {
  constructor(readonly text) {}
}

/** An object or a list, as pairs, so that a name can come twice or be `__proto__`. */
class Branch {
  constructor(
    readonly isList,
    readonly pairs,
  ) {}
}

function treeOf(value) {
  if (typeof value !== 'object' || value === null) return value;
  const pairs = Object.entries(value).filter(([, member]) => member !== undefined);
  return new Branch(
    Array.isArray(value),
    pairs.map(([name, member]) => [name, treeOf(member)]),
  );
}

function jsonOf(node) {
  if (node instanceof Raw) return node.text;
  if (!(node instanceof Branch)) return JSON.stringify(node);
  const members = node.pairs.map(([name, member]) => (node.isList ? '' : `${JSON.stringify(name)}:`) + jsonOf(member));
  return node.isList ? `[${members.join()}]` : `{${members.join()}}`;
}

const textOf = (node) => (typeof node === 'string' ? node : jsonOf(node));

const placesIn = (node) =>
  node instanceof Branch ? node.pairs.flatMap((pair) => [{ pair, siblings: node.pairs }, ...placesIn(pair[1])]) : [];

export const sizeOf = (value) => placesIn(treeOf(value)).length;

const copyOf = (node) => (node instanceof Branch ? new Raw(jsonOf(node)) : node);

function editText(text, { style, choice, offset }) {
  const at = offset % (text.length + 1);
  const withDigits = () => {
    const run = pick([...text.matchAll(/\d+/g)], offset);
    return text.slice(0, run.index) + pick(DIGITS, choice) + text.slice(run.index + run[0].length);
  };
  const ways = [
    () => pick(TEXTS, choice),
    () => pick(SHARPEST, choice) + text,
    () => pick(CHARACTERS, choice).repeat(pick([2, 50], offset)) + text,
    () => text + pick(TEXTS, choice),
    () => text.slice(0, at) + pick(CHARACTERS, choice) + text.slice(at),
    () => pick([text.slice(0, at), text.slice(at), text.toUpperCase(), pick(NAMES, offset)], choice),
  ];
  if (/\d/.test(text)) ways.push(withDigits, withDigits);
  // A value of the right form gets furthest.
  const alike = [
    [/^\d{4}-\d\d-\d\d/, TIMES],
    [/^PT?\d/, DURATIONS],
    [/^[\d.]+$/, NUMBERS],
  ].find(([form]) => form.test(text));
  return alike && style % 3 ? pick(alike[1], choice) : pick(ways, style >> 2)();
}

function ofSameType(node, dice) {
  if (typeof node === 'string') return editText(node, dice);
  if (typeof node === 'number') return new Raw(pick(NUMBERS, dice.choice));
  if (typeof node === 'boolean') return !node;
  if (!(node instanceof Branch)) return pick(TEXTS, dice.choice);
  const added = [pick(dice.style % 2 ? NAMES : TEXTS, dice.choice), ofAnyType({ ...dice, choice: dice.offset })];
  return new Branch(node.isList, [...node.pairs, added]);
}

function ofAnyType({ style, choice }) {
  const texts = [TEXTS, TIMES, DURATIONS].map((list) => pick(list, choice));
  const structure = new Raw(pick(STRUCTURES, choice));
  return pick([structure, structure, structure, new Raw(pick(NUMBERS, choice)), ...texts], style >> 1);
}

function editTree(root, dice) {
  const places = placesIn(root);
  if (dice.probe) {
    const { pair } = places[dice.place];
    pair[1] = dice.probe(textOf(pair[1]));
    return root;
  }
  if (!places.length || dice.kind % 40 === 0) return ofSameType(root, dice);
  const { pair, siblings } = pick(places, dice.place);
  const [name, node] = pair;
  const other = pick(places, dice.choice).pair;
  const repeated = () => Array(pick([1, 2, 150], dice.choice)).fill(['', copyOf(node)]);
  const ways = [
    ...Array(8).fill(() => (pair[1] = ofSameType(node, dice))),
    ...Array(3).fill(() => (pair[1] = ofAnyType(dice))),
    () => (pair[1] = new Raw(UNPRINTABLE)),
    () => (pair[1] = copyOf(other[1])),
    () => (pair[1] = new Branch(true, repeated())),
    () => (pair[0] = dice.offset % 2 ? other[0] : editText(name, dice)),
    () => siblings.splice(siblings.indexOf(pair), 1),
    () => siblings.push(dice.offset % 2 ? [name, copyOf(node)] : [other[0], copyOf(other[1])]),
  ];
  pick(ways, dice.kind >> 6)();
  return root;
}

export const editedJson = (value, list) => jsonOf(list.reduce(editTree, treeOf(value)));

/** For a query, a form or headers, where every value is text. */
export const editedPairs = (value, list) =>
  list.reduce(editTree, treeOf(value)).pairs.map(([name, node]) => [name, textOf(node)]);

export const editedText = (text, list) =>
  list.reduce((before, dice) => (dice.probe ? textOf(dice.probe(before)) : editText(before, dice)), text);

export const editedLines = (text, list) =>
  editedPairs(text.split('\n'), list)
    .map(([, line]) => line)
    .join('\n');

export const editedBytes = (bytes, list) =>
  list.reduce((before, { kind, choice, offset }) => {
    const at = offset % (before.length + 1);
    const [start, odd] = [before.subarray(0, at), pick(BYTES, choice)];
    const ways = [[start], [start, odd, before.subarray(at)], [start, odd, before.subarray(at + odd.length)]];
    return Buffer.concat(pick(ways, kind));
  }, Buffer.from(bytes));

/** Escapes text for a URL. It leaves `%`, so that bad escapes arrive as they are. */
export const escaped = (text) =>
  text.replace(/[^\w%.~:-]/gu, (character) => (character.isWellFormed() ? encodeURIComponent(character) : '%ED%A0%80'));

export const formOf = (pairs) => pairs.map((pair) => pair.map(escaped).join('=')).join('&');
