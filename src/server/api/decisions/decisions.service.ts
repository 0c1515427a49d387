import { Injectable } from '@nestjs/common';
import { notAllowedCall, recordOutcome } from '../../../domain/billing/outcome.js';
import {
  type Answer,
  answerToRepeat,
  answerWithoutToken,
  authorizeCall,
  type CallRequest,
  checkContext,
  type Repeat,
} from '../../../domain/decisions/authorize.js';
import type { TokenRow } from '../../../domain/kernel/rows.js';
import type { State } from '../../../domain/kernel/state.js';
import { noticeOnCall } from '../../../domain/tokens/notice.js';
import { Refusal } from '../../../lib/refusal.js';
import { SECOND } from '../../../lib/time.js';
import { Settings } from '../../../platform/config/settings.js';
import { metrics } from '../../../platform/metrics.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { Records } from '../../ledger/records.service.js';
import { ApiKeys, type Caller } from '../keys/api-keys.service.js';
import { ownerOf, Pats, tokenFor } from '../tokens/pats.service.js';
import type { OutcomeBody, OutcomeView } from './decisions.dto.js';
import { DenialTally } from './denial-tally.js';

/** Makes a request that depends on the state, inside the command that decides it. `token` is absent if it is not ours. */
export type Resolver = (state: State, token: TokenRow | undefined) => Omit<CallRequest, 'context' | 'dry_run'>;

type Presented = Awaited<ReturnType<Pats['open']>>;

@Injectable()
export class Decisions {
  constructor(
    private readonly ledger: Ledger,
    private readonly pats: Pats,
    private readonly apiKeys: ApiKeys,
    private readonly records: Records,
    private readonly tally: DenialTally,
    private readonly settings: Settings,
  ) {}

  /** `enforcer` is the API key that asks, which is confirmed in the same command. An agent that calls us itself has none. */
  async authorize(pat: string, request: CallRequest | Resolver, enforcer?: Caller): Promise<Answer> {
    const start = performance.now();
    return this.decide(await this.pats.open(pat), request, enforcer, start);
  }

  /** Each call waits its own agent's turn. Tokens are checked first, so that one agent's calls queue in their order. */
  async authorizeEach(
    calls: readonly (Refusal | { pat: string; request: CallRequest })[],
    enforcer: Caller,
  ): Promise<Promise<Answer>[]> {
    const start = performance.now();
    const opening = new Map<string, Promise<Presented>>();
    const open = async (pat: string): Promise<Presented> => this.pats.open(pat);
    const tokens = await Promise.all(
      calls.map((call) =>
        call instanceof Refusal ? Promise.resolve(call) : opening.getOrInsertComputed(call.pat, open),
      ),
    );
    return calls.map((call, place) =>
      call instanceof Refusal
        ? Promise.reject(call)
        : this.decide(tokens[place] as Presented, call.request, enforcer, start),
    );
  }

  private async decide(
    presented: Presented,
    request: CallRequest | Resolver,
    enforcer: Caller | undefined,
    start: number,
  ): Promise<Answer> {
    const given = typeof request === 'function' ? undefined : request;
    checkContext(given?.context);
    const answer = await this.ledger.run((tx) => {
      if (enforcer) this.apiKeys.confirm(tx.state, enforcer.digest);
      const token = tokenFor(tx, presented);
      const call = typeof request === 'function' ? request(tx.state, 'code' in token ? undefined : token) : request;
      if ('code' in token) return answerWithoutToken(token);
      const notice = noticeOnCall(tx, token, this.settings.issuer);
      const decided = authorizeCall(tx, token, call, this.tally.isPastAllowance(token.agent_id));
      return notice ? { ...decided, notice } : decided;
    }, ownerOf(presented));
    if ('repeats' in answer) return this.answerAgain(answer);
    if (given?.dry_run || answer.replayed) return answer;
    this.tally.note(answer);
    metrics.decisions.inc({ code: answer.code ?? 'allowed' });
    metrics.decisionTime.observe((performance.now() - start) / SECOND);
    return answer;
  }

  private async answerAgain({ repeats, notice }: Repeat & Pick<Answer, 'notice'>): Promise<Answer> {
    const first = await this.records.decisionAt(repeats);
    if (!first) throw new Error(`An idempotency key names record ${repeats}, which is no decision.`);
    return { ...answerToRepeat(first), notice };
  }

  async reportOutcome({ record, outcome, metered_ms }: OutcomeBody, by?: string): Promise<OutcomeView> {
    const call = await this.records.decisionAt(record);
    if (!call) throw notAllowedCall(record);
    return this.ledger.run((tx) => recordOutcome(tx, call, { outcome, metered_ms, by }), call.agent_id);
  }
}
