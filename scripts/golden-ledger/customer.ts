import assert from 'node:assert/strict';
import { sign } from 'node:crypto';
import { decodeJwt } from 'jose';
import { Agent, BILLING } from '../../test/support/agent.js';
import { Random } from '../../test/chaos/random.js';
import { SECOND } from './timeline.js';

const SEED = 'golden';

/** An agent that gets a token whenever it needs one. Each has its own stream of choices. */
export class Customer extends Agent {
  static async enrol(world, id, policy, { alg = 'ES256', purpose = undefined, ...settings } = {}) {
    const customer = new Customer(world.authority, { id, alg });
    Object.assign(customer, { world, policy, purpose, random: new Random(SEED, id) });
    const record = { public_key: customer.pem, billing: BILLING, policies: [policy], ...settings };
    customer.record = await world.authority.must('PUT', customer.path, record);
    return customer;
  }

  get digest() {
    return this.world.digests[this.policy];
  }

  get claims() {
    return decodeJwt(this.pat);
  }

  signRequest(body, claims = {}) {
    return super.signRequest(body, { aud: this.world.issuer, ...claims });
  }

  assertion(claims = {}) {
    return super.assertion({ aud: this.world.issuer, ...claims });
  }

  async applyDetached() {
    const { text } = await this.fetchPolicy('/api/policy');
    const signature = sign(this.alg === 'EdDSA' ? null : 'sha256', Buffer.from(text), this.privateKey);
    return this.present(signature.toString(this.random.pick(['hex', 'base64'])));
  }

  /** Keeps the token in a reply, and tells whether there was one. */
  keep({ status, body, text }) {
    assert(status < 500, text);
    this.pat = body['uim-pat'] ?? body.access_token ?? body.token;
    return this.pat !== undefined;
  }

  /** Most tokens come from an administrator, since those take the least room. Tells whether it has one. */
  async ensureToken() {
    const { random, authority } = this;
    if (this.pat && this.claims.exp * SECOND > Date.now()) return true;
    const reissued = random.chance(0.1) ? this.oauthToken() : authority.admin('POST', `${this.path}/tokens`, {});
    return this.keep(await reissued) || this.signUp();
  }

  /** Only a JWS can state a purpose. */
  async signUp() {
    const { random, purpose } = this;
    return this.keep(await (purpose || random.chance(0.6) ? this.apply({ purpose }) : this.applyDetached()));
  }

  async renew() {
    return this.keep(await this.authority.request('POST', '/pat/renew', undefined, this.pat));
  }

  /** Undefined if the agent can get no token. */
  async ask(intent, more = {}) {
    if (!(await this.ensureToken())) return undefined;
    const answer = await this.call(intent, more);
    if (answer.code === 'UIM-AUT-001') this.pat = undefined;
    return answer;
  }

  async expect(code, intent, more = {}) {
    const answer = await this.ask(intent, more);
    assert.equal(answer?.code, code, `${this.id}: ${JSON.stringify(answer)}`);
    return answer;
  }
}
