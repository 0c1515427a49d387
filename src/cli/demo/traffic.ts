import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Agent, AgentError, AgentKey } from '../../sdk/agent/index.js';
import { REFUSALS } from '../../lib/refusal.js';
import { MINUTE } from '../../lib/time.js';
import { StartupError } from '../../platform/startup-error.js';
import { ApiError } from '../../sdk/api/client.js';
import type { ResponseOf } from '../../sdk/api/types.js';
import type { Api } from '../api.js';
import { INTENTS, intentUid, type AgentProfile } from './cast.js';

const FAILURE_RATE = 0.02;
/** The call rate rises and falls with this period. */
const WAVE_PERIOD = 13 * MINUTE;
const DRAW = INTENTS.flatMap(({ name, weight }) => Array<string>(weight).fill(intentUid(name)));

/** An agent, and the service that asks about each of its calls. */
export class DemoAgent {
  token = '';

  private constructor(
    readonly part: AgentProfile,
    private readonly agent: Agent,
    private readonly enforcer: Api,
  ) {}

  static async registered(part: AgentProfile, owner: Api, enforcer: Api): Promise<DemoAgent> {
    const { id, policy, purpose } = part;
    const key = AgentKey.generate();
    const agent = new Agent({ url: owner.url, id, key, policy, purpose });
    const caller = new DemoAgent(part, agent, enforcer);
    await owner.send('put', '/v1/agents/{id}', {
      params: caller.params,
      body: { public_key: key.publicPem, policies: [policy], ...part.terms },
    });
    await caller.sign();
    return caller;
  }

  /** Names this agent in the routes under `/v1/agents/{id}`. */
  get params(): { path: { id: string } } {
    return { path: { id: this.part.id } };
  }

  async sign(): Promise<void> {
    this.token = await this.agent.sign(await this.agent.terms());
  }

  async call(outcome?: 'failed'): Promise<ResponseOf<'/v1/authorize', 'post'>> {
    const intent_uid = DRAW[randomInt(DRAW.length)] ?? '';
    const answer = await this.enforcer.json('post', '/v1/authorize', { body: { token: this.token, intent_uid } });
    const { allowed, record } = answer;
    if (allowed && outcome && record !== null)
      await this.enforcer.send('post', '/v1/outcomes', { body: { record, outcome } });
    return answer;
  }

  async callTimes(count: number): Promise<void> {
    for (let made = 0; made < count; made++) await this.call();
  }
}

/** Ignores a refusal: the demo provokes some on purpose, and a visitor's changes in the console can cause others. */
export async function unlessRefused(request: Promise<unknown>): Promise<void> {
  await request.catch((error: unknown) => {
    if (!(error instanceof StartupError || error instanceof ApiError || error instanceof AgentError)) throw error;
  });
}

/** One call at a time, at random intervals, each by an agent drawn according to its pace. */
export async function keepCalling(callers: DemoAgent[], stopped: AbortSignal): Promise<void> {
  const draw = callers.flatMap((caller) => Array<DemoAgent>(caller.part.pace).fill(caller));
  while (!stopped.aborted) {
    const caller = draw[randomInt(draw.length)];
    if (caller) await unlessRefused(takeTurn(caller));
    const callsAMinute = draw.length * (1 + 0.5 * Math.sin((2 * Math.PI * Date.now()) / WAVE_PERIOD));
    const pause = (-Math.log(1 - Math.random()) * MINUTE) / callsAMinute;
    await sleep(pause, undefined, { signal: stopped }).catch(() => undefined);
  }
}

async function takeTurn(caller: DemoAgent): Promise<void> {
  const { code } = await caller.call(Math.random() < FAILURE_RATE ? 'failed' : undefined);
  if (code === REFUSALS.token_expired.uim || code === REFUSALS.token_invalid.uim) await caller.sign();
}
