import { randomBytes } from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Enrolments } from '../agents/enrolments.service.js';
import { requireAgent } from '../../../domain/agents/agent.js';
import { type Assertion, type ClientTokenRequest, issueForAssertion } from '../../../domain/tokens/assertion.js';
import type { PatClaims } from '../../../domain/tokens/grant-token.js';
import { issueUnderAgreement, type Order, renewToken } from '../../../domain/tokens/reissue.js';
import { askedIntents } from '../../../domain/tokens/scope.js';
import { signableVersions, signUp } from '../../../domain/tokens/sign-up.js';
import { currentKey } from '../../../domain/keys/signing-key.js';
import type { Arrival } from '../../../domain/tokens/trust.js';
import { Refusal } from '../../../lib/refusal.js';
import { publicKeyAt } from '../../../lib/jws/keys.js';
import { Nonces } from '../../../domain/tokens/nonce.js';
import type { SignableVersion } from '../../../domain/tokens/signed-policy.js';
import type { SigningKeyRow } from '../../../domain/kernel/rows.js';
import type { View } from '../../../domain/kernel/state.js';
import { Secrets } from '../keys/secrets.service.js';
import { Ledger, STRANGERS } from '../../../store/ledger/ledger.js';
import { Settings } from '../../../platform/config/settings.js';
import type { Sender } from '../../../platform/fairness/sender.js';
import { randomId } from '../../../platform/random-id.js';
import { Pats } from './pats.service.js';
import { SignedPolicies } from './signed-policies.service.js';
import type { AdminTokenBody, IssuedToken, TokenRequest } from './tokens.dto.js';

const withKey = <Claims>(view: View, claims: Claims): [Claims, SigningKeyRow] => [claims, currentKey(view, 'token')];

/** Issues tokens. One is signed only after its record has committed. */
@Injectable()
export class Issuer implements OnModuleInit {
  nonces!: Nonces;

  constructor(
    private readonly ledger: Ledger,
    private readonly pats: Pats,
    private readonly signedPolicies: SignedPolicies,
    private readonly enrolments: Enrolments,
    private readonly secrets: Secrets,
    private readonly settings: Settings,
  ) {}

  async onModuleInit(): Promise<void> {
    this.nonces = new Nonces(await this.secrets.readOrMake('nonce', () => randomBytes(32)), this.settings.issuer);
  }

  async forSignedPolicy(request: TokenRequest, sender: Sender, arrival?: Arrival): Promise<IssuedToken> {
    const { agent_id: agentId } = request;
    const key = publicKeyAt(request.agent_public_key, '/agent_public_key');
    const intents = askedIntents(request.scope);
    const { policy: digest } = request;
    const offers = (): Promise<Omit<SignableVersion, 'bytes'>[]> =>
      this.ledger.run((view) => signableVersions(view, agentId, digest, this.nonces), STRANGERS);
    const signed = await this.signedPolicies.open(request.signed_policy.trim(), key, offers, sender);
    const application = {
      ...this.order(),
      agentId,
      key,
      signed,
      digest,
      intents,
      arrival,
      openEnrolment: this.settings.openEnrolment,
    };
    const [claims, signingKey] = await this.ledger.run(
      (tx) => withKey(tx, signUp(tx, application, this.nonces)),
      STRANGERS,
    );
    if (!claims) throw await this.enrolments.request(agentId, key, sender);
    if (claims instanceof Refusal) throw claims;
    return this.pats.sign(claims, signingKey);
  }

  async renew(token: string, arrival?: Arrival): Promise<IssuedToken> {
    const order = this.order();
    const [claims, key] = await this.pats.asHolder(token, (tx, row) =>
      withKey<PatClaims | Refusal>(tx, renewToken(tx, row, order, arrival)),
    );
    if (claims instanceof Refusal) throw claims;
    return this.pats.sign(claims, key);
  }

  async forAgent(agentId: string, { scope, ttl, policy }: AdminTokenBody, by: string): Promise<IssuedToken> {
    const order = { ...this.order(ttl), intents: askedIntents(scope), by };
    const [claims, key] = await this.ledger.run((tx) =>
      withKey(tx, issueUnderAgreement(tx, requireAgent(tx.state, agentId), order, policy)),
    );
    return this.pats.sign(claims, key);
  }

  async forAssertion(
    assertion: Assertion,
    asked: Omit<ClientTokenRequest, keyof Order>,
  ): Promise<{ token: string; claims: PatClaims }> {
    const order = { ...this.order(), ...asked };
    const [claims, key] = await this.ledger.run(
      (tx) => withKey(tx, issueForAssertion(tx, assertion, order)),
      assertion.agentId,
    );
    return { token: (await this.pats.sign(claims, key))['uim-pat'], claims };
  }

  private order(ttl = this.settings.tokenTtl): Order {
    return { issuer: this.settings.issuer, jti: randomId(15), ttl };
  }
}
