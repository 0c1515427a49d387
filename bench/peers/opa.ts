import { createPublicKey, type JsonWebKey } from 'node:crypto';
import { openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '../../test/support/program.js';
import { BANNED, FROM, UNTIL, type Rule } from '../workload.js';
import { whileRunning } from './process.js';

export function opaDataOf(rules: Rule[]): object {
  const window = { from: Date.parse(FROM), until: Date.parse(UNTIL) };
  return {
    banned: BANNED,
    rules: Object.fromEntries(rules.map(({ target, ...rule }) => [target, { ...rule, ...window }])),
  };
}

const CONFIG = {
  decision_logs: { console: true },
  caching: { inter_query_builtin_value_cache: { named: { io_jwt: { max_num_entries: 100_000 } } } },
};

/** OPA at its best for this job: rules as data by target, its token cache, a decision log in a file, and a lazy collector. */
export async function withOpa(
  folder: string,
  rules: Rule[],
  jwk: JsonWebKey,
  work: (url: string) => Promise<void>,
): Promise<void> {
  const key = createPublicKey({ key: jwk, format: 'jwk' }).export({ format: 'pem', type: 'spki' });
  writeFileSync(join(folder, 'data.json'), JSON.stringify({ ...opaDataOf(rules), key }));
  writeFileSync(join(folder, 'config.json'), JSON.stringify(CONFIG));
  const address = `127.0.0.1:${await freePort()}`;
  const flags = [
    '--server',
    '--addr',
    address,
    '--skip-version-check',
    '--optimize-store-for-read-speed',
    '-l',
    'error',
    '-c',
    'config.json',
  ];
  const log = openSync(join(folder, 'opa.log'), 'w');
  await whileRunning(
    'opa',
    ['run', ...flags, join(import.meta.dirname, 'server.rego'), 'data.json'],
    { cwd: folder, env: { ...process.env, GOGC: '800' }, stdio: ['ignore', log, log] },
    `http://${address}/health`,
    () => work(`http://${address}/v1/data/server/allow`),
  );
}
