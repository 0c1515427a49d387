import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { digestOf } from '../../lib/digest.js';
import { signJws } from '../../lib/jws/jws.js';
import { readPublicKey } from '../../lib/jws/keys.js';
import { add, type Money } from '../../lib/money.js';
import { Refusal } from '../../lib/refusal.js';
import { HOUR, SECOND } from '../../lib/time.js';
import { NEW_AGENT, saveAgent } from '../agents/agent.js';
import { recordOutcome } from '../billing/outcome.js';
import { type Answer, answerCall, answerWithoutToken } from '../decisions/authorize.js';
import { noteMissedDeadline } from '../duties/duty.js';
import { versionId } from '../kernel/ids.js';
import type { TokenRow } from '../kernel/rows.js';
import type { Publication } from '../policies/policy.js';
import type { TrackedDuty } from '../terms/call.js';
import { isOverdue } from '../terms/duties.js';
import { CHAIN_LIFETIME, grantToken } from '../tokens/grant-token.js';
import { type Trust, trustInSignature } from '../tokens/trust.js';
import type { Rejection } from '../tokens/validity.js';
import type { AgentSpec, CaseStep } from './format.js';
import { OWNER, POLICY_NAME, type Simulator } from './simulator.js';

const BODY_DIGEST = digestOf('');

export function moneyFrom(text: string): Money {
  const [amount = '', currency = ''] = text.split(' ');
  return { amount: add(amount, '0'), currency };
}

/** An agent in a simulator. It has signed the policy, and takes a new token whenever its last has expired. */
export class SimulatedAgent {
  readonly id: string;
  private readonly purpose: string | undefined;
  private readonly keys = generateKeyPairSync('ed25519');
  private readonly versionId: string;
  private readonly trust: Trust;
  private token: TokenRow | Rejection;

  constructor(
    private readonly simulator: Simulator,
    { version, digest }: Publication,
    { id = 'agent', groups = [], attributes = {}, purpose, billing, credit_limit }: AgentSpec,
  ) {
    this.id = id;
    this.purpose = purpose;
    this.versionId = versionId(POLICY_NAME, version);
    const key = readPublicKey(this.keys.publicKey.export({ format: 'jwk' }));
    saveAgent(simulator, id, key, {
      ...NEW_AGENT,
      policies: [POLICY_NAME],
      groups,
      attributes,
      billing: billing ? { method: 'invoice', id } : null,
      credit_limit: credit_limit === undefined ? null : moneyFrom(credit_limit),
    });
    this.trust = trustInSignature(simulator.state.agents.require(id), digest);
    simulator.append({
      kind: 'agreement',
      agent_id: id,
      key_thumbprint: key.thumbprint,
      policy: POLICY_NAME,
      version,
      digest,
      purpose,
      trust: this.trust,
      signature: { jws: this.signed({ digest }) },
    });
    this.token = this.newToken();
  }

  get duties(): TrackedDuty[] {
    return [...this.simulator.state.accountOf(this.id).duties.values()];
  }

  /** Moves the clock. Each deadline on the way is recorded as missed when it falls, as on a server. */
  waitUntil(time: number): void {
    const { simulator } = this;
    for (;;) {
      const [first] = this.duties
        .filter((duty) => isOverdue(duty, time))
        .sort((a, b) => Number(a.due_at) - Number(b.due_at));
      if (!first) break;
      simulator.now = Math.max(simulator.now, Number(first.due_at));
      noteMissedDeadline(simulator, this.id, first.id);
    }
    simulator.now = time;
  }

  call(intent_uid: string, { context, channel, signed, outcome, metered_ms }: CaseStep): Answer {
    const { simulator } = this;
    if ('expires_at' in this.token && simulator.now >= this.token.expires_at) this.token = this.newToken();
    if ('code' in this.token) return answerWithoutToken(this.token);

    const claims = {
      aud: simulator.issuer,
      iat: Math.floor(simulator.now / SECOND),
      jti: randomUUID(),
      digest: BODY_DIGEST,
    };
    const answer = answerCall(simulator, this.token, {
      intent_uid,
      context,
      attested: channel && { channel },
      ...(signed && { signature: this.signed(claims), body_digest: BODY_DIGEST }),
    });
    if (answer.allowed && simulator.latest && (outcome ?? metered_ms) !== undefined) {
      recordOutcome(simulator, simulator.latest, { outcome: outcome ?? 'succeeded', metered_ms, by: OWNER });
    }
    return answer;
  }

  private newToken(): TokenRow | Rejection {
    const { simulator } = this;
    const agreement = simulator.state.agreements.of(this.id).get(this.versionId);
    if (!agreement) throw new Error('The agreement that was recorded is not there.');
    try {
      const { jti } = grantToken(simulator, agreement, {
        issuer: simulator.issuer,
        jti: randomUUID(),
        ttl: HOUR / SECOND,
        intents: undefined,
        purpose: this.purpose ?? null,
        trust: this.trust,
        chainEndsAt: simulator.now + CHAIN_LIFETIME,
      });
      return simulator.state.tokens.require(jti);
    } catch (error) {
      if (error instanceof Refusal) return error;
      throw error;
    }
  }

  private signed(payload: object): string {
    return signJws({ alg: 'EdDSA', typ: 'JWT', kid: this.id }, payload, this.keys.privateKey);
  }
}
