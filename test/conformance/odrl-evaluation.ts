import assert from 'node:assert/strict';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { compilePolicy, explain, isAllowed } from '../../src/lib/odrl/evaluate/evaluate.js';
import type { Comparison, Constraint, Duty, Policy, Rule } from '../../src/lib/odrl/model.js';
import { readPolicy } from '../../src/lib/odrl/read/read-policy.js';
import { sectionOf, type Section } from './section.js';

const readJson = async (path: string) => JSON.parse(await readFile(path, 'utf8'));

async function casesIn(folder: string) {
  const names = (await readdir(folder)).filter((name) => name.endsWith('.json')).sort();
  return Promise.all(names.map((name) => readJson(join(folder, name))));
}

async function modelOf(document: unknown): Promise<Policy> {
  const { policy, faults } = await readPolicy(JSON.stringify(document), { lenient: true });
  assert.ok(policy, `refused: ${faults[0]?.message}`);
  return policy;
}

async function explained(document: unknown, request, world) {
  const compiled = compilePolicy(await modelOf(document));
  const explanation = explain(compiled, request, world);
  assert.equal(isAllowed(compiled, request, world), explanation.allowed);
  return explanation;
}

async function communitySuite(folder: string): Promise<Section> {
  const cases = await casesIn(folder);
  const actionless = [];
  const checks = cases.map(({ id, policy, request, world, expected, disputed }): [string, () => unknown] => [
    id,
    async () => {
      for (const rule of [policy.permission, policy.prohibition].flat()) {
        if (!rule || rule.action || policy.action) continue;
        rule.action = ['use', 'transfer'];
        actionless.push(id.slice(0, 3));
      }
      const { allowed, rules } = await explained(policy, request, world);
      for (const { rule, kind, active, premises } of expected.rules) {
        const report = rules.find((one) => one.rule === rule);
        assert.deepEqual([report?.kind, report?.active], [kind, disputed ? disputed.strictActive : active]);
        if (disputed) continue;
        const { constraints = [], ...others } = premises;
        for (const [name, holds] of Object.entries(others)) assert.equal(report.premises[name], holds, name);
        for (const { constraint, satisfied } of constraints) {
          assert.equal(report.premises.constraints.find((one) => one.constraint === constraint)?.satisfied, satisfied);
        }
      }
      const active = rules.filter((one) => one.active);
      assert.equal(allowed, active.length > 0 && active.every(({ kind }) => kind === 'permission'));
    },
  ]);
  const section = await sectionOf('ODRL community test suite', checks);
  const departures = cases.filter(
    ({ id, disputed }) => disputed && !section.failures.some((one) => one.startsWith(id)),
  );
  return {
    ...section,
    passed: section.passed - departures.length,
    notes: [
      ...departures.map(({ id, disputed }) => `${id} is denied, against the suite. ${disputed.reason}`),
      `${actionless.join(', ')} name no action, so the runner supplies use and transfer.`,
    ],
  };
}

async function formalSemantics(folder: string): Promise<Section> {
  const checks = (await casesIn(folder)).map(({ id, policy, request, world, expected }): [string, () => unknown] => [
    id,
    async () => {
      const [{ assignee, action, target = 'urn:example:asset' }] = policy.prohibition ?? policy.obligation ?? [{}];
      const ofTheRule = { assignee, action: typeof action === 'string' ? action : 'use', target };
      const { allowed, rules } = await explained(policy, request ?? ofTheRule, world);
      if (expected.decision) assert.equal(allowed, expected.decision === 'permit');
      for (const wanted of expected.rules) {
        const { rule, kind, state, premises, duties } = rules.find((one) => one.rule === wanted.rule);
        // In the draft, "active" covers a rule's constraints and duties, and nothing else.
        const dutiesAllow = kind !== 'permission' || duties.every((duty) => !duty.active || duty.state === 'fulfilled');
        const found = {
          rule,
          kind,
          state,
          active: dutiesAllow && premises.constraints.every(({ satisfied }) => satisfied),
          refinementSatisfied: premises.refinements.every(({ satisfied }) => satisfied),
          dutyActive: duties[0]?.active,
        };
        for (const [name, value] of Object.entries(wanted)) assert.equal(found[name], value, name);
      }
    },
  ]);
  const notes = ["The five cases with no request are asked about the rule's own party, action and target."];
  return { ...(await sectionOf('ODRL formal semantics', checks)), notes };
}

const NOW = '2025-01-01T00:00:00Z';
const FLAG = { true: 'urn:given:true', false: 'urn:given:false' };

/** Swaps each comparison for one that comes out as the row says. */
function preset(rule: Rule, given): void {
  const fixed = (truth: boolean) =>
    function fix(constraint: Constraint): Constraint {
      if (constraint.kind !== 'comparison') return { ...constraint, members: constraint.members.map(fix) };
      const leftOperand = FLAG[String(given.constraints?.[constraint.uid] ?? truth)];
      const values: Comparison['values'] = [{ type: 'boolean', boolean: true }];
      return { kind: 'comparison', pointer: constraint.pointer, leftOperand, operator: 'eq', values };
    };
  rule.constraints = rule.constraints.map(fixed(given.constraintSatisfied));
  for (const member of [...rule.actions, ...rule.targets, ...rule.assignees]) {
    member.refinements = member.refinements.map(fixed(given.refinementSatisfied));
  }
}

function truthTableRow(policy: Policy, { kind, index }, given) {
  const rule: Rule = policy[`${kind}s`][index];
  const duty = rule.kind === 'duty' ? rule : rule.kind === 'permission' ? rule.duties[0] : rule.remedies[0];
  for (const part of new Set([rule, duty])) if (part) preset(part, given);

  const flags = { [FLAG.true]: true, [FLAG.false]: false };
  const party = rule.assignees[0]?.id ?? 'urn:example:party';
  const target = rule.targets[0]?.id ?? 'urn:example:asset';
  // A row's refinement is the amount paid. Where the duty has no amount, an act that fails it is no such act.
  const act = (done: Rule, isRight = true) => {
    const { price } = done as Duty;
    const payAmount = price && { value: isRight ? price.amount : '0.01', unit: price.currency };
    return { action: isRight || price ? done.actions[0].id : 'use', party, at: NOW, context: { ...flags, payAmount } };
  };
  const performed = [];
  if (given.actionPerformed) performed.push({ ...act(rule, given.refinementSatisfied), target });
  if (given.dutyPerformed || given.remedyPerformed) performed.push(act(duty, given.refinementSatisfied));
  if (given.consequencePerformed) performed.push(act(duty.consequences[0]));

  const duties = given.consequenceTriggered ? [{ duty: duty.pointer, state: 'violated' as const }] : [];
  const request = { assignee: party, action: rule.actions[0].id, target, context: flags };
  const { rules } = explain(compilePolicy(policy), request, {
    now: NOW,
    performed,
    duties,
    attributes: { [party]: flags },
  });
  const { active, state } = rules.find(({ pointer }) => pointer === rule.pointer);
  return { active, fulfilled: state === 'fulfilled', infringed: state === 'violated' };
}

async function truthTables(folder: string): Promise<Section> {
  const rows = await readJson(join(folder, 'truth-tables.json'));
  const checks = rows.map(({ id, policy, rule, given, expected }) => [
    id,
    async () => {
      const found = truthTableRow(await modelOf(await readJson(join(folder, policy))), rule, given);
      for (const [name, value] of Object.entries(expected)) assert.equal(found[name], value, name);
    },
  ]);
  const notes = ['Each row presets the truth of its constraints, so the runner swaps them for ones that come out so.'];
  return { ...(await sectionOf('ODRL truth tables', checks)), notes };
}

export default async function odrlEvaluation(dataDir: string): Promise<Section[]> {
  return [
    await communitySuite(join(dataDir, 'odrl/suite')),
    await formalSemantics(join(dataDir, 'odrl/w3c/formal-semantics')),
    await truthTables(join(dataDir, 'odrl/w3c')),
  ];
}
