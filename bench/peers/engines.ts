/** The engines that run in process, each set up at its best: one small rule set for each target. */
import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { join } from 'node:path';

import { BANNED, FROM, UNTIL, type Ask, type Rule } from '../workload.js';
import { opaDataOf } from './opa.js';

/** Turns a request into the engine's own form ahead of time, and gives the call that decides it. */
export type Engine = (ask: Ask) => () => boolean;

const require = createRequire(import.meta.url);
const [from, until] = [Date.parse(FROM), Date.parse(UNTIL)];

export function cedar(rules: Rule[]): Engine {
  const { preparsePolicySet, statefulIsAuthorized } = require('@cedar-policy/cedar-wasm/nodejs');
  for (const { target, purposes, maxRisk } of rules) {
    const conditions = `context.now >= ${from} && context.now < ${until} && ${JSON.stringify(purposes)}.contains(context.purpose) && context.risk <= ${maxRisk}`;
    preparsePolicySet(target, {
      staticPolicies: `permit (principal, action == Action::"execute", resource) when { ${conditions} };
        forbid (principal, action, resource) when { context.purpose == "${BANNED}" };`,
    });
  }
  return ({ target, purpose, risk }) => {
    const parties = {
      principal: { type: 'Agent', id: 'a' },
      action: { type: 'Action', id: 'execute' },
      resource: { type: 'Intent', id: target },
    };
    const call = { ...parties, context: { now: 0, purpose, risk }, entities: [], preparsedPolicySetId: target };
    return () => {
      call.context.now = Date.now();
      return statefulIsAuthorized(call).response.decision === 'allow';
    };
  };
}

export async function casbin(rules: Rule[]): Promise<Engine> {
  const { newEnforcer, newModelFromString } = require('casbin');
  const enforcers = new Map();
  for (const { target, purposes, maxRisk } of rules) {
    // The conditions stand in the matcher, which Casbin compiles once; it is quicker there than in policy lines.
    const purposeFits = purposes.map((purpose) => `r.purpose == "${purpose}"`).join(' || ');
    const matcher = `r.act == p.act && r.now >= ${from} && r.now < ${until} && (${purposeFits}) && r.risk <= ${maxRisk} && r.purpose != "${BANNED}"`;
    const model = `[request_definition]\nr = act, now, purpose, risk\n[policy_definition]\np = act\n[policy_effect]\ne = some(where (p.eft == allow))\n[matchers]\nm = ${matcher}`;
    const enforcer = await newEnforcer(newModelFromString(model));
    await enforcer.addPolicy('execute');
    enforcers.set(target, enforcer);
  }
  return ({ target, purpose, risk }) =>
    () =>
      enforcers.get(target).enforceSync('execute', Date.now(), purpose, risk);
}

export async function opaWasm(rules: Rule[], folder: string): Promise<Engine> {
  const bundle = join(folder, 'bundle.tar.gz');
  execFileSync('opa', ['build', '-t', 'wasm', '-e', 'bench/permits', '-o', bundle, 'policy.rego'], {
    cwd: import.meta.dirname,
  });
  const policy = await require('@open-policy-agent/opa-wasm').loadPolicy(
    execFileSync('tar', ['-xzOPf', bundle, '/policy.wasm']),
    { initial: 100 },
  );
  policy.setData(opaDataOf(rules));
  return (ask) => {
    const input = { ...ask, action: 'execute', now: 0 };
    return () => {
      input.now = Date.now();
      return policy.evaluate(input)[0].result;
    };
  };
}
