import { exportSPKI, generateKeyPair, SignJWT, type CryptoKey, type JWTPayload } from 'jose';
import type { IssuedToken } from '../../tokens/tokens.dto.js';
import type { Api } from '../api.js';

/** An agent with a new key of its own. */
export class DemoAgent {
  private constructor(
    readonly id: string,
    readonly publicKey: string,
    private readonly privateKey: CryptoKey,
  ) {}

  static async named(id: string): Promise<DemoAgent> {
    const { publicKey, privateKey } = await generateKeyPair('ES256');
    return new DemoAgent(id, await exportSPKI(publicKey), privateKey);
  }

  /** Signs the current version of a policy, and gives the token that this buys. */
  async sign(anyone: Api, name = 'default', purpose?: string): Promise<string> {
    const policy = await anyone.json<JWTPayload>('GET', `/uim-policy.json?name=${name}`);
    const signed_policy = await new SignJWT({ ...policy, purpose })
      .setProtectedHeader({ alg: 'ES256' })
      .sign(this.privateKey);
    const request = { agent_id: this.id, signed_policy, agent_public_key: this.publicKey };
    return (await anyone.json<IssuedToken>('POST', '/pat/issue', request))['uim-pat'];
  }
}
