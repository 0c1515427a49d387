import { Injectable } from '@nestjs/common';
import {
  answerCall,
  answerWithoutToken,
  CONTEXT_BYTES,
  type Answer,
  type CallRequest,
} from '../core/authority/calls.js';
import { recordOutcome } from '../core/authority/payments.js';
import { Refusal } from '../core/refusal.js';
import { ApiKeys, type Caller } from '../keys/api-keys.service.js';
import { Ledger } from '../ledger/ledger.js';
import { Records } from '../ledger/records.service.js';
import { Pats, tokenFor } from '../tokens/pats.service.js';
import type { OutcomeBody, OutcomeView } from './decisions.dto.js';
import { DenialTally } from './denial-tally.js';

@Injectable()
export class Decisions {
  constructor(
    private readonly ledger: Ledger,
    private readonly pats: Pats,
    private readonly apiKeys: ApiKeys,
    private readonly records: Records,
    private readonly tally: DenialTally,
  ) {}

  /** `enforcer` is the API key that asks, which is confirmed in the same command. An agent that calls us itself has none. */
  async authorize(pat: string, request: CallRequest, enforcer?: Caller): Promise<Answer> {
    if (request.context && Buffer.byteLength(JSON.stringify(request.context)) > CONTEXT_BYTES) {
      throw Refusal.at(
        '/context',
        `\`context\` is larger than ${CONTEXT_BYTES} bytes. Send only the facts that the policy reads.`,
      );
    }
    const presented = this.pats.recognise(pat) ?? (await this.pats.verify(pat));
    const answer = await this.ledger.run((tx) => {
      if (enforcer) this.apiKeys.confirm(tx.state, enforcer.digest);
      const token = tokenFor(tx, presented);
      if ('code' in token) return answerWithoutToken(token);
      return answerCall(tx, token, request, this.tally.isPastAllowance(token.agent_id));
    });
    if (!request.dry_run && !answer.replayed) this.tally.note(answer);
    return answer;
  }

  async reportOutcome({ record, outcome, metered_ms }: OutcomeBody, by?: string): Promise<OutcomeView> {
    const call = await this.records.at(record);
    return this.ledger.run((tx) => recordOutcome(tx, call, { outcome, metered_ms, by }));
  }
}
