// oidc-provider on PostgreSQL: a client's signed assertion, accepted once, buys an ES256 JWT or an opaque token.
import { generateKeyPairSync } from 'node:crypto';
import { readFileSync } from 'node:fs';
import Provider from 'oidc-provider';
import pg from 'pg';

const [port, databaseUrl, clientsFile, accessTokenFormat] = process.argv.slice(2);
const pool = new pg.Pool({ connectionString: databaseUrl });
await pool.query(
  'CREATE TABLE IF NOT EXISTS oidc (id text PRIMARY KEY, payload jsonb NOT NULL, expires_at timestamptz)',
);

class Adapter {
  constructor(model) {
    this.model = model;
  }

  async upsert(id, payload, expiresIn) {
    const text = 'INSERT INTO oidc VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET payload = $2, expires_at = $3';
    await pool.query({
      name: 'upsert',
      text,
      values: [`${this.model}:${id}`, payload, new Date(Date.now() + expiresIn * 1000)],
    });
  }

  async find(id) {
    const { rows } = await pool.query({
      name: 'find',
      text: 'SELECT payload FROM oidc WHERE id = $1',
      values: [`${this.model}:${id}`],
    });
    return rows[0]?.payload;
  }
}

const signingKey = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ format: 'jwk' });
const resourceServer = {
  scope: 'execute',
  accessTokenFormat,
  accessTokenTTL: 3600,
  jwt: { sign: { alg: 'ES256' } },
};

new Provider(`http://127.0.0.1:${port}`, {
  adapter: Adapter,
  jwks: { keys: [signingKey] },
  clients: JSON.parse(readFileSync(clientsFile, 'utf8')),
  clientDefaults: {
    grant_types: ['client_credentials'],
    response_types: [],
    token_endpoint_auth_method: 'private_key_jwt',
    id_token_signed_response_alg: 'ES256',
  },
  ttl: { ClientCredentials: 3600 },
  features: {
    devInteractions: { enabled: false },
    clientCredentials: { enabled: true },
    introspection: { enabled: true, allowedPolicy: () => true },
    resourceIndicators: {
      defaultResource: () => 'https://api.example.com',
      getResourceServerInfo: () => resourceServer,
    },
  },
}).listen(Number(port), '127.0.0.1');
