import { setTimeout } from 'node:timers/promises';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import type { Answer, CallRequest } from '../../domain/decisions/authorize.js';
import { requireIntent } from '../../domain/catalog/intent.js';
import { currentKey } from '../../domain/keys/signing-key.js';
import { rejectionOf } from '../../domain/tokens/validity.js';
import { digestOf } from '../../lib/digest.js';
import type { BackendRequest } from '../../domain/catalog/parameters/backend-request.js';
import { Refusal } from '../../lib/refusal.js';
import type { Intent, SigningKeyRow } from '../../domain/kernel/rows.js';
import { SECOND } from '../../lib/time.js';
import { Decisions } from '../api/decisions/decisions.service.js';
import type { Caller } from '../api/keys/api-keys.service.js';
import { SigningKeys } from '../api/keys/signing-keys.service.js';
import { Ledger } from '../../store/ledger/ledger.js';
import { Records } from '../ledger/records.service.js';
import { Settings } from '../../platform/config/settings.js';
import { isOutage, unavailable } from '../../platform/outage.js';
import { Allowance } from '../../platform/fairness/allowance.js';
import { type Sender, senderNamed } from '../../platform/fairness/sender.js';
import { log } from '../../platform/log.js';
import { ownerOf, Pats, tokenFor } from '../api/tokens/pats.service.js';
import type { MakeRoom } from './answer-body.js';
import { Backends, type BackendReply } from './backends.service.js';
import { BackendDeadline } from './deadline.js';
import { CallParameters } from './parameters.service.js';
import { retryWhileBusy } from '../../platform/fairness/allowance.js';

/** How long an outcome is tried again while the database is away. */
const REPORT_TIMEOUT = 20 * SECOND;

export interface Execution extends CallRequest {
  /** The JSON text of an object. */
  parameters: string;
}

export interface PreparedCall {
  answer: Answer;
  /** As JSON text: checked, in their declared types, and with defaults filled in. */
  parameters: string;
  /** Present when the call is to be forwarded. */
  plan?: Plan;
}

interface Destination {
  intent: Intent;
  key: SigningKeyRow;
}

/** What forwarding needs. It is made again for a call that has waited in a queue. */
interface Plan {
  request: BackendRequest;
  key: SigningKeyRow;
  metered: boolean;
}

export interface AllowedCall {
  intent_uid: string;
  agent_id: string;
  /** The decision that allowed it. */
  record: number;
  parameters: string;
  traceparent?: string;
  plan?: Plan;
}

/** Runs intents for agents that call us directly: check, decide, forward. */
@Injectable()
export class Executor implements OnApplicationShutdown {
  private readonly underway = new Set<Promise<unknown>>();
  /** Each report reads its decision from the database, so one agent's must not fill the queue for a connection. */
  private readonly reports = new Allowance(64, 'the 64 outcomes that are recorded at once');

  constructor(
    private readonly ledger: Ledger,
    private readonly records: Records,
    private readonly pats: Pats,
    private readonly signingKeys: SigningKeys,
    private readonly decisions: Decisions,
    private readonly parameters: CallParameters,
    private readonly backends: Backends,
    private readonly settings: Settings,
  ) {}

  /**
   * A call that could not be forwarded is refused before anything is spent. A denial, a bad token's too, is returned.
   */
  async admit(sender: Sender, pat: string, execution: Execution, enforcer?: Caller): Promise<PreparedCall> {
    const { parameters: given, ...call } = execution;
    const destination = await this.destinationFor(pat, call.intent_uid);
    const checked =
      destination && (await this.parameters.check(sender, { intent: destination.intent, parameters: given }));
    const parameters = checked?.parameters ?? '{}';
    const answer = await this.decisions.authorize(pat, call, enforcer);
    const { allowed, replayed, metered = false, agent_id, record } = answer;
    if (!allowed || replayed) return { answer, parameters };
    if (checked) return { answer, parameters, plan: { request: checked.request, key: destination.key, metered } };
    // The intent was registered, or the agent restored, between the two steps, so its parameters are unchecked.
    if (record !== null && agent_id !== null) await this.report({ agent_id, record }, 'failed');
    throw unavailable('The service changed during this call. Send it again.');
  }

  /**
   * Goes on if the agent hangs up. When it throws, the call's price has been credited, or the refusal says otherwise.
   */
  forward(call: AllowedCall, makeRoom: MakeRoom): Promise<BackendReply> {
    const reply = this.run(call, makeRoom).finally(() => this.underway.delete(reply));
    this.underway.add(reply);
    return reply;
  }

  async onApplicationShutdown(): Promise<void> {
    while (this.underway.size) await Promise.allSettled(this.underway);
    await this.backends.close();
  }

  /** Undefined when the call is to be denied whatever its parameters are. */
  private async destinationFor(pat: string, uid: string): Promise<Destination | undefined> {
    const presented = await this.pats.open(pat);
    return this.ledger.run((view) => {
      const token = tokenFor(view, presented);
      if ('code' in token || rejectionOf(view, token)) return undefined;
      const intent = view.state.intents.of().get(uid)?.definition;
      return intent && { intent, key: currentKey(view, 'token') };
    }, ownerOf(presented));
  }

  private async planFor({ agent_id, record, intent_uid, parameters }: AllowedCall): Promise<Plan> {
    const decision = await this.records.decisionAt(record);
    const { intent, key } = await this.ledger.run(
      (view): Destination => ({ intent: requireIntent(view.state, intent_uid), key: currentKey(view, 'token') }),
      agent_id,
    );
    const sender = senderNamed('agent', agent_id);
    const request = await retryWhileBusy(() => this.parameters.requestFor(sender, { intent, parameters }));
    return { request, key, metered: decision?.meters !== undefined };
  }

  private async run(call: AllowedCall, makeRoom: MakeRoom): Promise<BackendReply> {
    const { record } = call;
    let deadline: BackendDeadline | undefined;
    try {
      const { request, key, metered } = call.plan ?? (await this.planFor(call));
      const headers = {
        'x-pat-agent': call.agent_id,
        'x-pat-record': String(record),
        'x-pat-assertion': await this.assertionOf(call, request, key),
        traceparent: call.traceparent,
      };
      deadline = new BackendDeadline(this.settings.backendTimeout * SECOND);
      const reply = await this.backends.send(request, headers, deadline, (bytes) =>
        retryWhileBusy(() => makeRoom(bytes)),
      );
      if (metered) await this.report(call, 'succeeded', deadline.elapsed);
      return reply;
    } catch (error) {
      const credited = await this.report(call, 'failed', deadline?.elapsed);
      if (!(error instanceof Refusal)) throw error;
      const money = credited ? 'The call is not charged.' : `Ask the service to credit record ${record}.`;
      throw new Refusal(error.code, `${error.message} ${money}`, { ...error.details, record });
    }
  }

  /**
   * The JWT that vouches for a call to its backend. It cannot pass for a PAT: its `typ` and `iss` differ, it has no
   * `sub` or `scope`, and the ledger has issued no token with its `jti`.
   */
  private async assertionOf(call: AllowedCall, request: BackendRequest, key: SigningKeyRow): Promise<string> {
    const { agent_id, record, intent_uid } = call;
    const { method, path, content } = request;
    const iat = Math.floor(Date.now() / SECOND);
    const claims = {
      ...{ iss: `${this.settings.issuer}/uim/execute`, aud: intent_uid, jti: `call-${record}`, iat, exp: iat + 60 },
      ...{ agent_id, record, method, path, body_digest: digestOf(content?.text ?? '') },
    };
    return this.signingKeys.sign(key, 'pat-call+jwt', claims);
  }

  /** Tells whether the outcome was recorded. The agent is owed its answer either way. */
  private async report(
    { agent_id, record }: Pick<AllowedCall, 'agent_id' | 'record'>,
    outcome: 'succeeded' | 'failed',
    metered_ms?: number,
  ): Promise<boolean> {
    const sender = senderNamed('agent', agent_id);
    const send = (): Promise<unknown> => this.decisions.reportOutcome({ record, outcome, metered_ms });
    const deadline = Date.now() + REPORT_TIMEOUT;
    for (;;) {
      try {
        await retryWhileBusy(() => this.reports.during(sender, send));
        return true;
      } catch (error) {
        // The same report counts once, so it is safe to send again after a commit whose end is unknown.
        const mayPass = isOutage(error) || (error instanceof Refusal && error.code === 'unavailable');
        if (!mayPass || Date.now() >= deadline) {
          log.error({ err: error, record, outcome, metered_ms }, "A call's outcome could not be recorded.");
          return false;
        }
      }
      await setTimeout(SECOND / 2);
    }
  }
}
