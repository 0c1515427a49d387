// The least that an agent does: make a key, sign the policy as it is served, and print the token.
// Usage: node examples/agent.mjs [URL]. A real agent reads the terms first, and keeps its id and key.
import { randomUUID } from 'node:crypto';
import { exportSPKI, generateKeyPair, SignJWT } from 'jose';

const url = process.argv[2] ?? 'http://localhost:4000';
const { publicKey, privateKey } = await generateKeyPair('ES256');

async function call(path, body) {
  const response = await fetch(url + path, body && { method: 'POST', body: JSON.stringify(body) });
  const reply = await response.json();
  if (response.ok) return reply;
  console.error(`${reply.error.code}: ${reply.error.message}`);
  process.exit(1);
}

const policy = await call('/uim-policy.json');
const issued = await call('/pat/issue', {
  agent_id: `example-${randomUUID()}`,
  signed_policy: await new SignJWT(policy).setProtectedHeader({ alg: 'ES256' }).sign(privateKey),
  agent_public_key: await exportSPKI(publicKey),
});
console.log(issued['uim-pat']);
