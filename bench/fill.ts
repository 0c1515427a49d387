import 'reflect-metadata';
import { decodeJwt } from 'jose';
import { ENTITIES } from '../dist/src/store/entities/index.js';
import { answerCall } from '../dist/src/domain/decisions/authorize.js';
import { Ledger } from '../dist/src/store/ledger/ledger.js';
import { PostgresStore } from '../dist/src/store/ledger/postgres-store.js';
import { PolicyCache } from '../dist/src/domain/kernel/policy-cache.js';
import { loadPolicy } from '../dist/src/domain/kernel/stored-policy.js';
import { Settings } from '../dist/src/platform/config/settings.js';
import { openDatabase } from '../dist/src/store/database/database.js';
import type { Deployment } from './deployment.js';
import { contextOf } from './workload.js';

/** The numbers of records at which a large ledger is measured. */
export const SIZES = (process.env.BENCH_RECORDS ?? '1000000').split(',').map(Number);

/** Adds real decisions through the server's own writer, as a second replica would, but without HTTP. */
export async function fill(ours: Deployment, calls: ReturnType<Deployment['calls']>, count: number): Promise<void> {
  const { id: by } = (await ours.authority.request('GET', '/v1/api-keys/current', undefined, ours.key)).body;
  const database = await openDatabase(new Settings(ours.authority.env), ENTITIES);
  const policyCache = new PolicyCache();
  const textOf = async (digest: string): Promise<string> =>
    (await database.dataSource.query('SELECT text FROM policy_documents WHERE digest = $1', [digest]))[0].text;
  let loading: Promise<unknown> | undefined;
  // The deployment has one policy.
  const load = (miss) => (loading ??= loadPolicy(policyCache, miss, textOf)).then(() => policyCache);
  const ledger = new Ledger(new PostgresStore(database.dataSource), { policyCache, load });
  const commands = calls.map(({ token, ask }) => {
    const [{ jti }, request] = [decodeJwt(token), { by, intent_uid: ask.target, context: contextOf(ask) }];
    return (tx) => answerCall(tx, tx.state.tokens.require(jti), request);
  });
  for (let made = 0; made < count; made += commands.length)
    await Promise.all(commands.map((command) => ledger.run(command)));
  await ledger.onApplicationShutdown();
  // What autovacuum would have done in the days that such a ledger takes to grow.
  await database.dataSource.query('VACUUM ANALYZE');
  await database.close();
}
