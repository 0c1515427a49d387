import { createHash, generateKeyPairSync, randomUUID } from 'node:crypto';
import { CompactSign } from 'jose';
import { seconds } from './time.js';

const KEY_TYPES = {
  ES256: ['ec', { namedCurve: 'P-256' }],
  RS256: ['rsa', { modulusLength: 2048 }],
  EdDSA: ['ed25519', {}],
};

export const BILLING = { method: 'invoice', id: 'account-1' };

export const digestOf = (text) => `sha256:${createHash('sha256').update(text).digest('hex')}`;

/** An agent, written against the documented protocol and none of the server's code. */
export class Agent {
  constructor(authority, { id = `agent-${randomUUID()}`, alg = 'ES256' } = {}) {
    Object.assign(this, { authority, id, alg }, generateKeyPairSync(...KEY_TYPES[alg]));
    this.pem = this.publicKey.export({ format: 'pem', type: 'spki' });
  }

  static async registered(authority, settings = {}, options = {}) {
    const agent = new Agent(authority, options);
    agent.record = await authority.must('PUT', agent.path, { public_key: agent.pem, billing: BILLING, ...settings });
    return agent;
  }

  /** A new agent that holds a token under a policy published for it alone. */
  static async under(authority, policy, settings = {}, claims = {}) {
    const name = `p-${randomUUID()}`;
    const { digest } = await authority.publish(name, policy);
    const agent = await Agent.registered(authority, { policies: [name], ...settings });
    Object.assign(agent, { policyName: name, digest });
    agent.pat = await agent.token(claims);
    return agent;
  }

  get path() {
    return `/v1/agents/${encodeURIComponent(this.id)}`;
  }

  async fetchPolicy(route = '/uim-policy.json') {
    return this.authority.request('GET', this.digest ? `${route}?digest=${this.digest}` : route);
  }

  sign(document, header = {}) {
    return new CompactSign(Buffer.from(JSON.stringify(document)))
      .setProtectedHeader({ alg: this.alg, ...header })
      .sign(this.privateKey);
  }

  signRequest(body, claims = {}) {
    return this.sign({
      aud: this.authority.url,
      iat: seconds(),
      jti: randomUUID(),
      digest: digestOf(body),
      ...claims,
    });
  }

  /** An OAuth client assertion, as the parameters that carry it. */
  async assertion(claims = {}) {
    const usual = { iss: this.id, sub: this.id, aud: this.authority.url, jti: randomUUID(), exp: seconds(60) };
    return {
      client_assertion_type: 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer',
      client_assertion: await this.sign({ ...usual, ...claims }),
    };
  }

  async oauthToken(parameters = {}, claims = {}) {
    const form = { grant_type: 'client_credentials', ...(await this.assertion(claims)), ...parameters };
    return this.authority.form('/oauth/token', form);
  }

  present(signed_policy, more = {}) {
    return this.authority.request('POST', '/pat/issue', {
      agent_id: this.id,
      signed_policy,
      agent_public_key: this.pem,
      ...more,
    });
  }

  async apply(claims = {}, more = {}) {
    return this.present(await this.sign({ ...(await this.fetchPolicy()).body, ...claims }), more);
  }

  async token(claims = {}, more = {}) {
    const reply = await this.apply(claims, more);
    if (reply.status !== 200) throw new Error(`No token: ${reply.text}`);
    return reply.body['uim-pat'];
  }

  call(intent, more = {}) {
    return this.authority.authorize(this.pat, intent, more);
  }

  async usage() {
    return (await this.authority.request('GET', '/pat/usage', undefined, this.pat)).body;
  }
}
