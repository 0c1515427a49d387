import { ed25519 } from '@noble/curves/ed25519.js';
import { base64url } from 'jose';
import { client, dataOf } from '../api/client';
import { orUndefined } from '../ui/format';

export interface TestCall {
  policy: { name: string; digest: string };
  intent_uid: string;
  purpose: string;
  groups: string[];
}

/**
 * Does all that a real agent and its service do, through the same routes. The private key never leaves this function,
 * and the agent is left suspended.
 */
export async function makeTestCall({ policy, intent_uid, purpose, groups }: TestCall) {
  const { secretKey, publicKey } = ed25519.keygen();
  const jwk = { kty: 'OKP', crv: 'Ed25519', x: base64url.encode(publicKey) };
  const id = `console-test-${jwk.x.slice(0, 8)}`;
  const params = { path: { id } };
  await client.PUT('/v1/agents/{id}', {
    params,
    body: { public_key: jwk, policies: [policy.name], groups, billing: { method: 'other', id: 'test' } },
  });
  try {
    const terms = await dataOf(client.GET('/uim-policy.json', { params: { query: { digest: policy.digest } } }));
    const signed = [{ alg: 'EdDSA' }, { ...(terms as object), purpose: orUndefined(purpose) }]
      .map((part) => base64url.encode(JSON.stringify(part)))
      .join('.');
    const signed_policy = `${signed}.${base64url.encode(ed25519.sign(new TextEncoder().encode(signed), secretKey))}`;
    const issued = await dataOf(
      client.POST('/pat/issue', { body: { agent_id: id, agent_public_key: jwk as never, signed_policy } }),
    );
    return await dataOf(client.POST('/v1/authorize', { body: { token: issued['uim-pat'], intent_uid } }));
  } finally {
    await client.PATCH('/v1/agents/{id}', { params, body: { status: 'suspended' } });
  }
}
