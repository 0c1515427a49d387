import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Agent, AgentError, AgentKey } from '../../sdk/agent/index.js';
import type { Answer } from '../../domain/decisions/authorize.js';
import { REFUSALS } from '../../lib/refusal.js';
import { MINUTE } from '../../lib/time.js';
import { StartupError } from '../../platform/startup-error.js';
import type { Api } from '../api.js';
import { INTENTS, intentUid, type Part } from './cast.js';

const FAILURE_RATE = 0.02;
/** Traffic swells and ebbs over this long. */
const TIDE = 13 * MINUTE;
const DRAW = INTENTS.flatMap(({ name, share }) => Array<string>(share).fill(intentUid(name)));

/** An agent, and the service that asks about each of its calls. */
export class Caller {
  token = '';

  private constructor(
    readonly part: Part,
    private readonly agent: Agent,
    private readonly enforcer: Api,
  ) {}

  static async registered(part: Part, owner: Api, enforcer: Api): Promise<Caller> {
    const { id, policy, purpose } = part;
    const key = AgentKey.generate();
    const agent = new Agent({ url: owner.url, id, key, policy, purpose });
    const caller = new Caller(part, agent, enforcer);
    await owner.send('PUT', caller.path, { public_key: key.publicPem, policies: [policy], ...part.terms });
    await caller.sign();
    return caller;
  }

  get path(): string {
    return `/v1/agents/${this.part.id}`;
  }

  async sign(): Promise<void> {
    this.token = await this.agent.sign(await this.agent.terms());
  }

  async call(outcome?: 'failed'): Promise<Answer> {
    const question = { token: this.token, intent_uid: DRAW[randomInt(DRAW.length)] };
    const answer = await this.enforcer.json<Answer>('POST', '/v1/authorize', question);
    if (answer.allowed && outcome) await this.enforcer.send('POST', '/v1/outcomes', { record: answer.record, outcome });
    return answer;
  }

  async callTimes(count: number): Promise<void> {
    for (let made = 0; made < count; made++) await this.call();
  }
}

/** A refusal is no fault here: it is in the script, or follows from what a visitor changed in the console. */
export async function unlessRefused(request: Promise<unknown>): Promise<void> {
  await request.catch((error: unknown) => {
    if (!(error instanceof StartupError || error instanceof AgentError)) throw error;
  });
}

/** One call at a time, at random intervals, each by an agent drawn according to its pace. */
export async function keepCalling(callers: Caller[], stopped: AbortSignal): Promise<void> {
  const draw = callers.flatMap((caller) => Array<Caller>(caller.part.pace).fill(caller));
  while (!stopped.aborted) {
    const caller = draw[randomInt(draw.length)];
    if (caller) await unlessRefused(takeTurn(caller));
    const callsAMinute = draw.length * (1 + 0.5 * Math.sin((2 * Math.PI * Date.now()) / TIDE));
    const pause = (-Math.log(1 - Math.random()) * MINUTE) / callsAMinute;
    await sleep(pause, undefined, { signal: stopped }).catch(() => undefined);
  }
}

async function takeTurn(caller: Caller): Promise<void> {
  const { code } = await caller.call(Math.random() < FAILURE_RATE ? 'failed' : undefined);
  if (code === REFUSALS.token_expired.uim || code === REFUSALS.token_invalid.uim) await caller.sign();
}
