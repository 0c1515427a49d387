import { setImmediate } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { requireAgent } from '../core/authority/agents.js';
import type { Answer } from '../core/authority/calls.js';
import { requireIntent } from '../core/authority/intents.js';
import { trustInBearer } from '../core/authority/trust.js';
import { decide } from '../core/decision/decide.js';
import { nameOf } from '../core/odrl/evaluate/rule.js';
import type { Finding, Policy } from '../core/odrl/model.js';
import { Refusal, REFUSALS } from '../core/refusal.js';
import { Actor } from '../core/rehearsal/actor.js';
import type { AgentSketch } from '../core/rehearsal/format.js';
import { Stage } from '../core/rehearsal/stage.js';
import { RECORD_FORMAT } from '../core/state/records.js';
import type { AgentRow } from '../core/state/rows.js';
import { Ledger } from '../ledger/ledger.js';
import { Settings } from '../platform/config/settings.js';
import type { Trial, TrialBody } from './drafting.dto.js';
import { Policies } from './policies.service.js';

/** After this many trial calls, live ones get a turn. */
const STRETCH = 100;

/** Tries calls under a draft, on an authority in memory that has this one's intents. */
@Injectable()
export class Trials {
  constructor(
    private readonly ledger: Ledger,
    private readonly policies: Policies,
    private readonly settings: Settings,
  ) {}

  async run(body: TrialBody, place: (finding: Finding) => Finding): Promise<Trial> {
    const { intent_uid, purpose, calls = 1 } = body;
    const reading = await this.policies.readWithin(body.policy, place);
    const { stage, sketch } = await this.setStage(body);
    const publication = stage.publish(reading);
    const actor = new Actor(stage, publication, { ...sketch, purpose });

    let call = 1;
    let answer = actor.call(intent_uid, body);
    for (; answer.allowed && call < calls; call++) {
      if (call % STRETCH === 0) await setImmediate();
      answer = actor.call(intent_uid, body);
    }
    const { allowed, status, code, limits, charges, duties } = answer;
    return {
      ...{ call, allowed, status, code, charges },
      rule: allowed ? allowingRule(stage, publication.policy) : null,
      reasons: [...reasonsBehindScope(stage, actor, answer, body), ...answer.reasons],
      limits: limits.map(({ limit, remaining, reset_at }) => ({ limit, remaining, reset_at })),
      duties: duties.map(({ action, pointer, due_at }) => ({ action, pointer, due_at })),
    };
  }

  private async setStage({ intent_uid, agent_id, at }: TrialBody): Promise<{ stage: Stage; sketch: AgentSketch }> {
    const { issuers, intents, sketch, now } = await this.ledger.read(({ state, now }) => {
      requireIntent(state, intent_uid);
      return {
        now,
        issuers: state.service.issuers,
        intents: Array.from(state.intents.of().values(), ({ definition }) => definition),
        sketch: agent_id === undefined ? { billing: true } : sketchOf(requireAgent(state, agent_id)),
      };
    });
    const time = at === undefined ? now : Date.parse(at);
    if (!(time >= 0)) throw Refusal.at('/at', '`at` must be a time from 1970 on, such as 2027-01-31T09:00:00Z.');
    const stage = new Stage(this.settings.issuer, time, intents);
    const { origin } = stage.state.service;
    for (const issuer of issuers) stage.append({ kind: 'deployment', format: RECORD_FORMAT, origin, issuer });
    return { stage, sketch };
  }
}

function sketchOf({ id, groups, attributes, billing, credit_limit }: AgentRow): AgentSketch {
  const limit = credit_limit ? `${credit_limit.amount} ${credit_limit.currency}` : undefined;
  return { id, groups: [...groups], attributes, billing: billing !== null, credit_limit: limit };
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
