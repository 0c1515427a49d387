/** Reads the W3C's examples, the validator's cases and real-world policies, and compares with what is known of each. */
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { childPointer } from '../../src/lib/json/pointer.js';
import type { Policy, Rule } from '../../src/lib/odrl/model.js';
import type { ReadOptions, Reading } from '../../src/lib/odrl/read/read-policy.js';
import { changedAt, leavesOf, meaningOf, modelOf, parentsAmong, read } from '../odrl/reading.js';
import { EXAMPLES, VALIDATION, WILD, type Departure } from './odrl-departures.js';
import { sectionOf, type Section } from './section.js';

interface Case {
  name: string;
  document: unknown;
  valid: boolean;
  options?: ReadOptions;
}

const load = (...path: string[]) => JSON.parse(readFileSync(join(...path), 'utf8'));
const filesIn = (folder: string) => readdirSync(folder).filter((name) => name.endsWith('.json'));
const causesOf = ({ faults }: Reading) => faults.map(({ message }) => message).join(' ');

/** A case passes when it is read as labelled. A departure must turn out exactly as it is listed. */
async function judge(title: string, cases: Case[], departures: Record<string, Departure>): Promise<Section> {
  const section: Section = { title, passed: 0, total: cases.length, notes: [], failures: [] };
  for (const { name, document, valid, options } of cases) {
    const reading = await read(document, options);
    const outcome = reading.policy ? 'accepted' : 'refused';
    const asLabelled = Boolean(reading.policy) === valid;
    const [reason, cause] = departures[name] ?? [];
    if (asLabelled && !reason) section.passed += 1;
    else if (!asLabelled && reason && (!cause || cause.test(causesOf(reading))))
      section.notes.push(`${name} is ${outcome}: ${reason}`);
    else section.failures.push(`${name} is ${outcome}, which is not what is listed. ${causesOf(reading)}`);
  }
  return section;
}

/** The Recommendation's atomic rules: one for each action, target and party. */
function atomsOf({ permissions, prohibitions, obligations }: Policy): string[] {
  const atoms = (rule: Rule) =>
    [rule.actions, rule.targets, rule.assignees, rule.assigners].reduce(
      (heads, list) => heads.flatMap((head) => (list.length ? list.map(({ id }) => `${head} ${id}`) : `${head} -`)),
      [rule.kind as string],
    );
  return [...permissions, ...prohibitions, ...obligations].flatMap(atoms).sort();
}

function normalisation(folder: string): Promise<Section> {
  const checks = load(folder, 'normalisation.json').map(({ input, parents = [], expected, step }) => [
    step,
    async () => {
      const options = parentsAmong(...parents.map((parent: string) => load(folder, parent)));
      // The expected policy still names its parent, though it already holds all that it inherits.
      const merged = { ...load(folder, expected), inheritFrom: undefined };
      assert.deepEqual(atomsOf(await modelOf(load(folder, input), options)), atomsOf(await modelOf(merged)));
    },
  ]);
  return sectionOf('ODRL normalisation pairs', checks);
}

function examplesIn(w3c: string, folder: string): Case[] {
  const options = parentsAmong(load(w3c, 'model/example-31.json'));
  return load(w3c, folder, 'index.json').map(({ file, status }) => ({
    name: `${folder}/${file}`,
    document: load(w3c, folder, file),
    valid: status !== 'fragment',
    options,
  }));
}

/** Contexts, profiles, notes for people, and type labels that repeat what a key or an operand already says. */
const SETS_NO_TERMS =
  /\/(?:@context|[^/]*profile|(?:dct|vcard|foaf|cc):\w+)(?:\/|$)|\/(?:\w+:)?(?:constraint|refinement|and|or|target|assignee|rightOperand)(?:\/\d+)?\/@type$|\/odrl:dataType\//;

/** Nothing is lost if changing any one value changes the reading, or if a warning said that it only describes. */
async function lostIn(
  document: unknown,
  policyPointer: string,
  reading: Reading,
  options: ReadOptions,
): Promise<string[]> {
  const described = reading.warnings.filter(({ message }) => /^`.*only describes/.test(message));
  const lost = [];
  for (const path of leavesOf(document)) {
    const pointer = path.reduce<string>(childPointer, '');
    const isUnder = (parent: string) => `${pointer}/`.startsWith(`${parent}/`);
    if (!isUnder(policyPointer) || SETS_NO_TERMS.test(pointer) || described.some((warning) => isUnder(warning.pointer)))
      continue;
    const other = await read(
      changedAt(document, path, (value) => (typeof value === 'number' ? value + 1 : `${value}x`)),
      options,
    );
    const outcomeOf = ({ policy, warnings }: Reading) => [
      policy && meaningOf(policy),
      warnings.map(({ message }) => message),
    ];
    if (isDeepStrictEqual(outcomeOf(other), outcomeOf(reading))) lost.push(pointer);
  }
  return lost;
}

async function wild(folder: string): Promise<Section> {
  const index = load(folder, 'index.json');
  const cases = index.map(({ file }) => ({ name: file, document: load(folder, file), valid: true }));
  const section = await judge('Real-world policies read with nothing lost', cases, WILD);
  for (const { file, policyPointers } of index) {
    const [document, options] = [load(folder, file), { lenient: true }];
    const reading = await read(document, options);
    if (!reading.policy && WILD[file]?.[0].includes('lenient')) section.failures.push(`${file} is not read leniently`);
    // In a `@graph`, the policy's parts stand beside it.
    const pointer = policyPointers[0].startsWith('/@graph') ? '' : policyPointers[0];
    const lost = reading.policy ? await lostIn(document, pointer, reading, options) : [];
    if (lost.length) section.failures.push(`${file} loses ${lost.join(', ')}`);
    if (lost.length && !WILD[file]) section.passed -= 1;
  }
  return section;
}

function readable(odrl: string): Promise<Section> {
  const checks = ['suite', 'w3c/formal-semantics'].flatMap((folder) =>
    filesIn(join(odrl, folder)).map((file): [string, () => unknown] => {
      const { policy } = load(odrl, folder, file);
      const namesAction = JSON.stringify(policy).includes('"action"');
      return [file, () => modelOf(namesAction ? policy : { ...policy, action: ['use', 'transfer'] })];
    }),
  );
  return sectionOf('Policies of the evaluation suites read', checks);
}

export default async function odrlReading(dataDir: string): Promise<Section[]> {
  const [odrl, w3c] = [join(dataDir, 'odrl'), join(dataDir, 'odrl/w3c')];
  const validation = filesIn(join(w3c, 'validation'))
    .map((file) => load(w3c, 'validation', file))
    .map(({ id, document, expected }) => ({ name: id, document, valid: expected.valid }));
  return [
    await normalisation(join(w3c, 'model')),
    await judge('ODRL validation cases', validation, VALIDATION),
    await judge('W3C examples', [...examplesIn(w3c, 'model'), ...examplesIn(w3c, 'best-practices')], EXAMPLES),
    await wild(join(odrl, 'wild')),
    await readable(odrl),
  ];
}
