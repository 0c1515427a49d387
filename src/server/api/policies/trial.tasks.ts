/** Run on a worker thread: tries calls under a draft, on an authority in memory that has this one's intents. */

import type { Answer } from '../../../domain/decisions/authorize.js';
import { decide } from '../../../domain/decisions/decide.js';
import { deploy } from '../../../domain/history/deployment.js';
import type { AgentSpec } from '../../../domain/simulation/format.js';
import { SimulatedAgent } from '../../../domain/simulation/simulated-agent.js';
import { Simulator } from '../../../domain/simulation/simulator.js';
import { trustInBearer } from '../../../domain/tokens/trust.js';
import { nameOf } from '../../../lib/odrl/evaluate/rule.js';
import type { Policy } from '../../../lib/odrl/model.js';
import { Refusal, REFUSALS } from '../../../lib/refusal.js';
import type { CatalogCopy } from './catalog-copy.js';
import { Trial, TrialBody } from './drafting.dto.js';
import { bodyWithPolicy, readWithin } from './policy-body.js';
import type { ParentsHost } from './policy.tasks.js';

export interface TrialSetting {
  /** A `CatalogCopy`. */
  catalog: string;
  agent: AgentSpec;
  now: number;
}

export async function tryCalls(
  { text, issuer }: { text: string; issuer: string },
  host: ParentsHost & { settingOf: (asked: Pick<TrialBody, 'intent_uid' | 'agent_id'>) => Promise<TrialSetting> },
): Promise<Trial> {
  const given = bodyWithPolicy(text, TrialBody);
  const { body } = given;
  const { intent_uid, agent_id, purpose, calls = 1 } = body;
  const reading = await readWithin(given, { findParent: host.findParent });
  const setting = await host.settingOf({ intent_uid, agent_id });
  const simulator = simulatorFor(issuer, setting, body.at);
  const publication = await simulator.publish(reading);
  const actor = new SimulatedAgent(simulator, publication, { ...setting.agent, purpose });

  let call = 1;
  let answer = actor.call(intent_uid, body);
  for (; answer.allowed && call < calls; call++) answer = actor.call(intent_uid, body);
  const { allowed, status, code, limits, charges, duties } = answer;
  return {
    ...{ call, allowed, status, code, charges },
    rule: allowed ? allowingRule(simulator, publication.terms.policy) : null,
    reasons: [...reasonsBehindScope(simulator, actor, answer, body), ...answer.reasons],
    limits: limits.map(({ limit, remaining, reset_at }) => ({ limit, remaining, reset_at })),
    duties: duties.map(({ action, pointer, due_at }) => ({ action, pointer, due_at })),
  };
}

function simulatorFor(ownIssuer: string, { catalog, now }: TrialSetting, at: string | undefined): Simulator {
  const time = at === undefined ? now : Date.parse(at);
  if (!(time >= 0)) throw Refusal.at('/at', '`at` must be a time from 1970 on, such as 2027-01-31T09:00:00Z.');
  const { issuers, intents } = JSON.parse(catalog) as CatalogCopy;
  const simulator = new Simulator(ownIssuer, time, intents);
  for (const issuer of issuers) deploy(simulator, issuer, simulator.state.service.origin);
  return simulator;
}

function allowingRule({ latest }: Simulator, { permissions }: Policy): Trial['rule'] {
  const name = latest?.kind === 'decision' ? latest.rule : undefined;
  const permission = permissions.find((rule) => nameOf(rule) === name);
  return permission ? { name: nameOf(permission), pointer: permission.pointer } : null;
}

/**
 * A call that the policy can never allow is denied for its token's scope, or for having no token. This finds the
 * policy's own reasons, which are what its author needs.
 */
function reasonsBehindScope(
  simulator: Simulator,
  { id }: SimulatedAgent,
  answer: Answer,
  body: TrialBody,
): Trial['reasons'] {
  const [agreement] = simulator.state.agreements.of(id).values();
  if (!agreement || (answer.record !== null && answer.code !== REFUSALS.out_of_scope.uim)) return [];
  const trust = trustInBearer(simulator.state.agents.require(id));
  return decide(simulator, agreement, { intent_uid: body.intent_uid, context: body.context, trust }).reasons ?? [];
}
