import { parseJson } from '../../src/lib/json/parse.js';
import { describeDocument } from '../../src/domain/terms/describe.js';
import { compilePolicy, explain, isAllowed } from '../../src/lib/odrl/evaluate/evaluate.js';
import { readPolicy } from '../../src/lib/odrl/read/read-policy.js';
import { readCurrency } from '../../src/lib/odrl/currencies.js';
import { readValueAs } from '../../src/lib/odrl/values.js';
import { readCases, readIntents } from '../../src/domain/simulation/read.js';
import { runCases } from '../../src/domain/simulation/run-cases.js';
import { review } from '../../src/domain/simulation/review.js';
import { SEARCH } from '../support/policies.js';
import { editedBytes, editedJson } from './edits.js';
import { property } from './reading.js';
import { AGENTS_FILE, CONTEXT, EVALUATION, LINKED_POLICY, POLICY, PURPOSE, STARTERS } from './samples.js';

function hasNone(faults) {
  for (const fault of faults)
    expect(fault).toMatchObject({ pointer: expect.any(String), message: expect.stringMatching(/\w+ \w+/) });
  return faults.length === 0;
}

function readJson(text) {
  const { value, faults } = parseJson(text);
  if (!hasNone(faults)) return false;
  expect(JSON.stringify(value)).toBe(JSON.stringify(JSON.parse(text.replace(/^\uFEFF/, ''))));
}

describe('the JSON reader agrees with JSON.parse, or names a fault', () => {
  const samples = [POLICY, EVALUATION];
  property('in odd values', { samples, edited: editedJson, read: readJson, runs: 100 });
  property('in broken text', {
    samples: samples.map((sample) => JSON.stringify(sample, null, 1)),
    edited: (text, edits) => editedBytes(text, edits).toString(),
    read: readJson,
    runs: 150,
  });
});

const INTENTS = [{ intent_uid: SEARCH }];

/** With nothing expected, every step is played. */
const LIFETIME = {
  intents: INTENTS,
  agent: { billing: true, purpose: PURPOSE, groups: ['urn:pat-authority:group:partners'] },
  cases: ['2027-02-01T15:00:00Z', '2999-06-01T00:00:00Z'].map((at) => ({
    name: at,
    steps: [
      { call: 'search', context: CONTEXT, repeat: 2 },
      { at, call: 'search', context: CONTEXT },
    ],
  })),
};

property('a policy has faults, or can be described, evaluated, published and lived under', {
  samples: [POLICY, POLICY, POLICY, LINKED_POLICY, LINKED_POLICY, ...STARTERS.map(({ policy }) => policy)],
  edited: editedJson,
  async read(text) {
    const reading = await readPolicy(text);
    const { policy } = reading.policy ? reading : await readPolicy(text, { lenient: true });
    expect(hasNone(reading.faults)).toBe(reading.policy !== undefined);
    if (!policy) return false;
    expect(describeDocument(policy).join()).not.toMatch(/\[object |Invalid Date/);
    const asked = [compilePolicy(policy), EVALUATION.request, EVALUATION.world];
    expect(explain(...asked).allowed).toBe(isAllowed(...asked));
    if (hasNone((await review(reading, INTENTS)).faults)) await runCases(reading, LIFETIME);
  },
  runs: 250,
});

property('a value is of the type asked for, or is no value', {
  samples: [
    ...['12.5', 1e-7, 'true', '2027-01-31T09:00:00.5+01:00', '2027-01-31', 'P1Y2M3DT4H', '09:30:00', 'Monday', 'EUR'],
    ...['09:00-17:00', { start: '09:00:00+02:00', end: '17:00:00+02:00' }],
  ].map((sample) => [sample]),
  edited: editedJson,
  read(text) {
    const [raw] = JSON.parse(text);
    for (const type of ['any', 'text', 'number', 'boolean', 'time', 'duration', 'timeOfDay', 'weekday']) {
      const numbers = Object.values(readValueAs(raw, type) ?? {}).filter((member) => typeof member === 'number');
      expect(numbers.every(Number.isFinite)).toBe(true);
    }
    if (typeof raw === 'string') expect(readCurrency(raw) ?? 'USD').toMatch(/^[A-Z]{3}$/);
  },
  runs: 250,
});

/** The shipped cases repeat a call up to 10,000 times. */
const briefly = (cases) => JSON.parse(JSON.stringify(cases), (name, value) => (name === 'repeat' ? 2 : value));

/** A case would stop at the first that is not met. */
const withNoExpectation = (cases) =>
  JSON.parse(JSON.stringify(briefly(cases)), (name, value) => (name === 'expect' ? undefined : value));

const reading = await readPolicy(JSON.stringify(STARTERS.find(({ policy }) => policy.obligation).policy));

property("a policy's cases have faults, or can be played", {
  samples: STARTERS.map(({ cases }) => briefly(cases)),
  edited: editedJson,
  async read(text) {
    const { value, faults } = readCases(text);
    if (!hasNone(faults)) return false;
    if (hasNone((await review(reading, value.intents)).faults)) await runCases(reading, withNoExpectation(value));
  },
  runs: 150,
});

property('a list of intents has faults, or a policy can be checked against it', {
  samples: [AGENTS_FILE, INTENTS],
  edited: editedJson,
  read(text) {
    const { value, faults } = readIntents(text);
    return hasNone(faults) && review(reading, value);
  },
  runs: 75,
});
