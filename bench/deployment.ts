import { setTimeout } from 'node:timers/promises';
import { Agent } from '../test/support/agent.js';
import { Authority } from '../test/support/authority.js';
import { makeStore, POSTGRES } from '../test/support/store.js';
import { inBatches, load, perCall, type Run } from './measure.js';
import { asksOf, contextOf, odrlOf, rulesOf, type Ask, type Rule } from './workload.js';

export async function inParallel<Result>(count: number, work: (number: number) => Promise<Result>): Promise<Result[]> {
  const results: Result[] = [];
  let next = 0;
  const worker = async (): Promise<void> => {
    for (let number = next++; number < count; number = next++) results[number] = await work(number);
  };
  await Promise.all(Array.from({ length: 32 }, worker));
  return results;
}

export const authorizeBodyOf = ({ token, ask }: { token: string; ask: Ask }): string =>
  JSON.stringify({ token, intent_uid: ask.target, context: contextOf(ask) });

export interface Size {
  rules: number;
  agents: number;
  tokens: number;
  embedded?: boolean;
}

/** A real server with intents, a policy, agents and their tokens. */
export class Deployment {
  readonly rules: Rule[];
  agents: Agent[] = [];
  tokens: string[] = [];
  key = '';

  private constructor(
    readonly authority: Authority,
    size: Size,
  ) {
    this.rules = rulesOf(size.rules);
  }

  /** Sets one up, hands it to `work`, and removes it. */
  static async run(size: Size, work: (deployment: Deployment) => Promise<void>): Promise<void> {
    const authority = await Authority.start({}, await makeStore(size.embedded ? null : POSTGRES));
    try {
      const deployment = new Deployment(authority, size);
      await deployment.fill(size);
      await work(deployment);
    } finally {
      await authority.stop();
    }
  }

  get folder(): string {
    return this.authority.store.folder;
  }

  /** Calls that go round the tokens and the intents. */
  calls(count: number, denials = true): { token: string; ask: Ask }[] {
    return asksOf(this.rules, count, denials).map((ask, number) => ({
      token: this.tokens[number % this.tokens.length],
      ask,
    }));
  }

  /** A run of calls to `/v1/authorize`, after which the ledger must hold a record for each answer. */
  async authorize(calls: { token: string; ask: Ask }[], connections: number, seconds?: number): Promise<Run> {
    const bodies = calls.map(authorizeBodyOf);
    const headers = { authorization: `Bearer ${this.key}` };
    return this.recorded(() =>
      load(this.folder, { url: `${this.authority.url}/v1/authorize`, bodies, headers, connections, seconds }),
    );
  }

  /** The same in batches. The rate and the CPU are for each call. */
  async authorizeBatches(calls: { token: string; ask: Ask }[], size: number, connections: number): Promise<Run> {
    const bodies = inBatches(calls, size).map((batch) => `{"calls":[${batch.map(authorizeBodyOf).join()}]}`);
    const [url, headers] = [`${this.authority.url}/v1/authorize/batch`, { authorization: `Bearer ${this.key}` }];
    return this.recorded(async () => perCall(await load(this.folder, { url, bodies, headers, connections }), size));
  }

  async recorded(work: () => Promise<Run>): Promise<Run> {
    const before = await this.size();
    const run = await work();
    await setTimeout(100);
    const added = (await this.size()) - before;
    if (added < run.requests) throw new Error(`${run.requests} answers left only ${added} records.`);
    return run;
  }

  async size(): Promise<number> {
    return Number((await this.authority.must('GET', '/v1/ledger/checkpoint')).split('\n')[1]);
  }

  private async fill({ agents, tokens }: Size): Promise<void> {
    const { authority, rules } = this;
    await inParallel(rules.length, (number) => authority.addIntent(rules[number].target));
    await authority.publish('default', odrlOf(rules, true));
    this.key = (await authority.must('POST', '/v1/api-keys', { name: 'Benchmark', role: 'enforcer' })).key;
    this.agents = await inParallel(agents, (number) => Agent.registered(authority, {}, { id: `agent-${number}` }));
    const signed = await inParallel(agents, (number) => this.agents[number].token());
    const issue = async (number: number): Promise<string> =>
      (await authority.must('POST', `${this.agents[number % agents].path}/tokens`))['uim-pat'];
    this.tokens = [...signed, ...(await inParallel(tokens - agents, issue))];
  }
}
