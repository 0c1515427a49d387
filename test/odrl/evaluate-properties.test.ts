import * as fc from 'fast-check';
import { compilePolicy, explain, isAllowed } from '../../src/lib/odrl/evaluate/evaluate.js';
import { is, policyOf } from '../terms/customer.js';
import { naivelyAllowed } from './naive-evaluator.js';

const NAMES = ['urn:a', 'urn:b', 'urn:c', 'urn:d', 'urn:e', 'urn:f'];
const name = fc.constantFrom(...NAMES);
const names = fc.shuffledSubarray(NAMES, { minLength: 1 });
const number = fc.integer({ min: 0, max: 3 });
const action = fc.constantFrom('use', 'use', 'play', 'display', 'read', 'sell');
const upTo = <T>(maxLength: number, item: fc.Arbitrary<T>, minLength = 0) => fc.array(item, { minLength, maxLength });

/** Constraints and facts over a number and a text. Each subject has its own two, so none stands in for another's. */
function about(subject: string) {
  const [size, kind] = [`urn:${subject}:size`, `urn:${subject}:kind`];
  const comparison = fc.oneof(
    fc.tuple(fc.constantFrom('eq', 'neq', 'lt', 'lteq', 'gt', 'gteq'), number).map((parts) => is(size, ...parts)),
    fc.tuple(fc.constantFrom('eq', 'neq', 'isA'), name).map((parts) => is(kind, ...parts)),
    fc
      .tuple(fc.constantFrom('isAnyOf', 'isNoneOf', 'isAllOf', 'isPartOf', 'hasPart'), names)
      .map((parts) => is(kind, ...parts)),
  );
  const logical = (member: fc.Arbitrary<object>) =>
    fc
      .tuple(fc.constantFrom('and', 'or', 'xone', 'andSequence'), upTo(3, member, 1))
      .map(([operator, members]) => ({ [operator]: members }));
  const constraints = upTo(1, fc.oneof(comparison, logical(fc.oneof(comparison, logical(comparison)))));
  const facts = fc.record(
    { [size]: fc.oneof(number, number, fc.boolean()), [kind]: fc.oneof(name, names) },
    { requiredKeys: [] },
  );
  const listed = fc.option(
    names.chain((sources) =>
      fc.tuple(...sources.map((source) => fc.record({ source: fc.constant(source), refinement: constraints }))),
    ),
    { nil: undefined, freq: 3 },
  );
  return { constraints, facts, listed };
}

const [ofRequest, ofParty, ofAsset] = ['request', 'party', 'asset'].map(about);
const base = {
  action: upTo(2, action, 1),
  target: ofAsset.listed,
  assignee: ofParty.listed,
  constraint: ofRequest.constraints,
};
const duty = fc.record({ action: fc.constant('inform'), constraint: ofRequest.constraints });
const policies = fc.record({
  conflict: fc.constantFrom('perm', 'prohibit', 'invalid'),
  permission: upTo(4, fc.record({ ...base, duty: upTo(1, duty) }), 1).map((rules) =>
    rules.map((rule, index) => ({ ...rule, duty: rule.duty.map((one) => ({ uid: `urn:duty:${index}`, ...one })) })),
  ),
  prohibition: upTo(2, fc.record(base)),
});
const questions = fc.record({
  request: fc.record({
    assignee: fc.constant('urn:a'),
    action,
    target: fc.constant('urn:b'),
    context: ofRequest.facts,
  }),
  world: fc.record({
    now: fc.constant('2030-01-01T00:00:00Z'),
    memberships: upTo(4, fc.record({ member: name, of: name })),
    types: upTo(1, fc.record({ instance: name, of: name })),
    duties: fc.subarray([0, 1, 2].map((index) => ({ duty: `urn:duty:${index}`, state: 'fulfilled' as const }))),
    attributes: fc.record({ 'urn:a': ofParty.facts, 'urn:b': ofAsset.facts }),
  }),
});

test('the compiled evaluator agrees with a naive one, and removing a fact never turns a denial into a grant', async () => {
  const verdicts = { true: 0, false: 0 };
  const property = fc.asyncProperty(policies, upTo(10, questions, 10), async (document, asked) => {
    const compiled = compilePolicy(await policyOf(document));
    for (const { request, world } of asked) {
      const allowed = isAllowed(compiled, request, world);
      verdicts[String(allowed)]++;
      expect(allowed).toBe(naivelyAllowed(document, request, world));

      const active = explain(compiled, request, world).rules.filter((rule) => rule.active);
      const has = (kind: string) => active.some((rule) => rule.kind === kind);
      expect(has('permission') && (document.conflict === 'perm' || !has('prohibition'))).toBe(allowed);
      if (allowed) continue;
      for (const key of Object.keys(request.context)) {
        expect(isAllowed(compiled, { ...request, context: { ...request.context, [key]: undefined } }, world)).toBe(
          false,
        );
      }
      expect(isAllowed(compiled, request, { ...world, attributes: {} })).toBe(false);
    }
  });
  await fc.assert(property, { seed: 3, numRuns: 500 });
  expect(Math.min(verdicts.true, verdicts.false)).toBeGreaterThan(250);
});
