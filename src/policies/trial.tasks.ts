/** Run on a worker thread: tries calls under a draft, on an authority in memory that has this one's intents. */

import type { Answer } from '../core/authority/calls.js';
import { trustInBearer } from '../core/authority/trust.js';
import { decide } from '../core/decision/decide.js';
import { nameOf } from '../core/odrl/evaluate/rule.js';
import type { Policy } from '../core/odrl/model.js';
import { Refusal, REFUSALS } from '../core/refusal.js';
import { Actor } from '../core/rehearsal/actor.js';
import type { AgentSketch } from '../core/rehearsal/format.js';
import { Stage } from '../core/rehearsal/stage.js';
import { RECORD_FORMAT } from '../core/state/records.js';
import type { CatalogCopy } from './catalog-copy.js';
import { Trial, TrialBody } from './drafting.dto.js';
import { bodyWithPolicy, readWithin } from './policy-body.js';
import type { ParentsHost } from './policy.tasks.js';

export interface TrialSetting {
  /** A `CatalogCopy`. */
  catalog: string;
  agent: AgentSketch;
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
  const stage = stageFor(issuer, setting, body.at);
  const publication = stage.publish(reading);
  const actor = new Actor(stage, publication, { ...setting.agent, purpose });

  let call = 1;
  let answer = actor.call(intent_uid, body);
  for (; answer.allowed && call < calls; call++) answer = actor.call(intent_uid, body);
  const { allowed, status, code, limits, charges, duties } = answer;
  return {
    ...{ call, allowed, status, code, charges },
    rule: allowed ? allowingRule(stage, publication.policy) : null,
    reasons: [...reasonsBehindScope(stage, actor, answer, body), ...answer.reasons],
    limits: limits.map(({ limit, remaining, reset_at }) => ({ limit, remaining, reset_at })),
    duties: duties.map(({ action, pointer, due_at }) => ({ action, pointer, due_at })),
  };
}

function stageFor(ownIssuer: string, { catalog, now }: TrialSetting, at: string | undefined): Stage {
  const time = at === undefined ? now : Date.parse(at);
  if (!(time >= 0)) throw Refusal.at('/at', '`at` must be a time from 1970 on, such as 2027-01-31T09:00:00Z.');
  const { issuers, intents } = JSON.parse(catalog) as CatalogCopy;
  const stage = new Stage(ownIssuer, time, intents);
  const { origin } = stage.state.service;
  for (const issuer of issuers) stage.append({ kind: 'deployment', format: RECORD_FORMAT, origin, issuer });
  return stage;
}

function allowingRule({ latest }: Stage, { permissions }: Policy): Trial['rule'] {
  const name = latest?.kind === 'decision' ? latest.rule : undefined;
  const permission = permissions.find((rule) => nameOf(rule) === name);
  return permission ? { name: nameOf(permission), pointer: permission.pointer } : null;
}

/** A call that a policy can never allow is stopped by its token, or the lack of one. The author wants the rule. */
function reasonsBehindScope(stage: Stage, { id }: Actor, answer: Answer, body: TrialBody): Trial['reasons'] {
  const [agreement] = stage.state.agreements.of(id).values();
  if (!agreement || (answer.record !== null && answer.code !== REFUSALS.out_of_scope.uim)) return [];
  const trust = trustInBearer(stage.state.agents.require(id));
  return decide(stage, agreement, { intent_uid: body.intent_uid, context: body.context, trust }).verdict.reasons ?? [];
}
