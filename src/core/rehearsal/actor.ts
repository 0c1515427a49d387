import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { NEW_AGENT, saveAgent } from '../authority/agents.js';
import { answerCall, answerWithoutToken, type Answer } from '../authority/calls.js';
import { noteMissedDeadline } from '../authority/duties.js';
import { CHAIN_LIFETIME, grantToken } from '../authority/grant-token.js';
import { recordOutcome } from '../authority/payments.js';
import type { Publication } from '../authority/publish.js';
import type { Obstacle } from '../authority/standing.js';
import { trustInSignature } from '../authority/trust.js';
import type { Money, TrackedDuty } from '../decision/call.js';
import { digestOf } from '../digest.js';
import { add } from '../money.js';
import { Refusal } from '../refusal.js';
import { signJws } from '../signing/jws.js';
import { readPublicKey } from '../signing/public-key.js';
import { versionId } from '../state/keys.js';
import type { Trust } from '../state/records.js';
import type { TokenRow } from '../state/rows.js';
import { isOverdue } from '../terms/duties.js';
import { HOUR, SECOND } from '../time.js';
import type { AgentSketch, Step } from './format.js';
import { OWNER, POLICY_NAME, type Stage } from './stage.js';

const BODY_DIGEST = digestOf('');

export function moneyFrom(text: string): Money {
  const [amount = '', currency = ''] = text.split(' ');
  return { amount: add(amount, '0'), currency };
}

/** An agent on a stage. It has signed the policy, and takes a new token whenever its last has expired. */
export class Actor {
  readonly id: string;
  private readonly purpose: string | undefined;
  private readonly keys = generateKeyPairSync('ed25519');
  private readonly versionId: string;
  private readonly trust: Trust;
  private token: TokenRow | Obstacle;

  constructor(
    private readonly stage: Stage,
    { version, digest }: Publication,
    { id = 'agent', groups = [], attributes = {}, purpose, billing, credit_limit }: AgentSketch,
  ) {
    this.id = id;
    this.purpose = purpose;
    this.versionId = versionId(POLICY_NAME, version);
    const key = readPublicKey(this.keys.publicKey.export({ format: 'jwk' }));
    saveAgent(stage, id, key, {
      ...NEW_AGENT,
      policies: [POLICY_NAME],
      groups,
      attributes,
      billing: billing ? { method: 'invoice', id } : null,
      credit_limit: credit_limit === undefined ? null : moneyFrom(credit_limit),
    });
    this.trust = trustInSignature(stage.state.agents.require(id), digest);
    stage.append({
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
    return [...this.stage.state.accountOf(this.id).duties.values()];
  }

  /** Moves the clock. Each deadline on the way is recorded as missed when it falls, as on a server. */
  waitUntil(time: number): void {
    const { stage } = this;
    for (;;) {
      const [first] = this.duties
        .filter((duty) => isOverdue(duty, time))
        .sort((a, b) => Number(a.due_at) - Number(b.due_at));
      if (!first) break;
      stage.now = Math.max(stage.now, Number(first.due_at));
      noteMissedDeadline(stage, this.id, first.id);
    }
    stage.now = time;
  }

  call(intent_uid: string, { context, channel, signed, outcome, metered_ms }: Step): Answer {
    const { stage } = this;
    if ('expires_at' in this.token && stage.now >= this.token.expires_at) this.token = this.newToken();
    if ('code' in this.token) return answerWithoutToken(this.token);

    const claims = { aud: stage.issuer, iat: Math.floor(stage.now / SECOND), jti: randomUUID(), digest: BODY_DIGEST };
    const answer = answerCall(stage, this.token, {
      intent_uid,
      context,
      attested: channel && { channel },
      ...(signed && { signature: this.signed(claims), body_digest: BODY_DIGEST }),
    });
    if (answer.allowed && stage.latest && (outcome ?? metered_ms) !== undefined) {
      recordOutcome(stage, stage.latest, { outcome: outcome ?? 'succeeded', metered_ms, by: OWNER });
    }
    return answer;
  }

  private newToken(): TokenRow | Obstacle {
    const { stage } = this;
    const agreement = stage.state.agreements.of(this.id).get(this.versionId);
    if (!agreement) throw new Error('The agreement that was recorded is not there.');
    try {
      const { jti } = grantToken(stage, agreement, {
        issuer: stage.issuer,
        jti: randomUUID(),
        ttl: HOUR / SECOND,
        intents: undefined,
        purpose: this.purpose ?? null,
        trust: this.trust,
        chainEndsAt: stage.now + CHAIN_LIFETIME,
      });
      return stage.state.tokens.require(jti);
    } catch (error) {
      if (error instanceof Refusal) return error;
      throw error;
    }
  }

  private signed(payload: object): string {
    return signJws({ alg: 'EdDSA', typ: 'JWT', kid: this.id }, payload, this.keys.privateKey);
  }
}
