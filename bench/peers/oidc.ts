import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '../../test/support/program.js';
import type { Deployment } from '../deployment.js';
import { whileRunning } from './process.js';

export const RESOURCE_SERVER = { client_id: 'resource-server', client_secret: 'a-secret-that-only-the-benchmark-uses' };

/** Runs `oidc-provider` on the deployment's database, with its agents as clients. It introspects only opaque tokens. */
export async function withOidcProvider(
  { agents, folder, authority }: Deployment,
  tokenFormat: 'jwt' | 'opaque',
  work: (issuer: string) => Promise<void>,
): Promise<void> {
  const port = await freePort();
  const file = join(folder, 'clients.json');
  const clients = agents.map(({ id, publicKey }) => ({
    client_id: id,
    jwks: { keys: [publicKey.export({ format: 'jwk' })] },
  }));
  writeFileSync(
    file,
    JSON.stringify([...clients, { ...RESOURCE_SERVER, token_endpoint_auth_method: 'client_secret_basic' }]),
  );
  const args = [
    join(import.meta.dirname, 'oidc-server.js'),
    String(port),
    authority.env.DATABASE_URL,
    file,
    tokenFormat,
  ];
  const issuer = `http://127.0.0.1:${port}`;
  const options = { stdio: 'ignore', env: { NODE_ENV: 'production' } } as const;
  await whileRunning(process.execPath, args, options, `${issuer}/jwks`, () => work(issuer));
}
