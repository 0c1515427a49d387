import { generateKeyPairSync } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { recordingBackend } from '../support/backend.js';
import { certificateFor } from '../support/certificate.js';
import { permitting, refusal, SEARCH, where } from '../support/policies.js';
import { run } from '../support/program.js';
import { makeStore } from '../support/store.js';
import { requestOverTls } from '../support/tls.js';

let authority, backend, agent, files;
/** The client certificate that requests are sent with. */
let identity = {};

const execute = (headers = {}) => authority.request('POST', '/uim/execute', { intent_uid: SEARCH }, agent.pat, headers);
const latest = async (kind) => (await authority.all(`/v1/records?agent_id=${agent.id}&kind=${kind}`)).at(-1).trust;

beforeAll(async () => {
  const store = await makeStore();
  const { cert, key } = await certificateFor(generateKeyPairSync('ec', { namedCurve: 'P-256' }));
  files = { PAT_TLS_CERT: join(store.folder, 'cert.pem'), PAT_TLS_KEY: join(store.folder, 'key.pem') };
  writeFileSync(files.PAT_TLS_CERT, cert);
  writeFileSync(files.PAT_TLS_KEY, key);
  authority = await Authority.start({ ...files, PAT_ISSUER: '' }, store);
  authority.request = requestOverTls(authority.env.PORT, () => ({ ca: cert, ...identity }));
  backend = await recordingBackend();
  await authority.addIntent(SEARCH, { upstream: backend.url });
  agent = await Agent.under(authority, permitting({ constraint: [where('trustChannel', 'eq', 'mtls')] }));
});
afterEach(() => (identity = {}));
afterAll(async () => {
  backend.stop();
  await authority.stop();
});

test('the default issuer and the local URL say https', async () => {
  const { PORT, PAT_DATA_DIR } = authority.env;
  expect((await authority.request('GET', '/agents.json')).body['uim-api-execute']).toBe(
    `https://localhost:${PORT}/uim/execute`,
  );
  if (!authority.env.DATABASE_URL)
    expect(readFileSync(join(PAT_DATA_DIR, 'url'), 'utf8').trim()).toBe(`https://127.0.0.1:${PORT}`);
});

test("a certificate with the agent's key is mTLS on issuing, renewing and calling", async () => {
  identity = await certificateFor(agent);
  const pat = await agent.token();
  expect((await latest('token')).verified).toEqual(['signed-envelope', 'mtls']);
  await authority.request('POST', '/pat/renew', undefined, pat);
  expect((await latest('token')).verified).toEqual(['credentialed', 'mtls']);
  expect((await execute()).status).toBe(200);
  expect(await latest('decision')).toMatchObject({ verified: ['credentialed', 'mtls'], principal: agent.id });

  // The client now resumes its TLS session on a new connection.
  await execute({ connection: 'close' });
  expect((await execute()).status).toBe(200);
});

test("no certificate, another agent's, or one in a header is not mTLS", async () => {
  const inHeader = { 'x-client-cert': encodeURIComponent((await certificateFor(agent)).cert) };
  for (identity of [{}, await certificateFor(await Agent.registered(authority))]) {
    expect(refusal(await execute(inHeader))).toEqual([403, 'UIM-POL-002']);
    expect((await latest('decision')).verified).toEqual(['credentialed']);
  }
});

test('a missing or unreadable key stops the start, with the names of the settings', async () => {
  for (const PAT_TLS_KEY of ['', files.PAT_TLS_CERT]) {
    const { code, stderr } = await run(['serve'], { ...authority.env, PAT_TLS_KEY });
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^.*PAT_TLS_CERT and PAT_TLS_KEY.*\n$/)]);
  }
});
