import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { decodeJwt } from 'jose';
import { AuditFault } from '../../domain/kernel/audit-fault.js';
import type { Recorded } from '../../domain/kernel/record.js';
import { summaryOf } from '../../domain/records/registry.js';
import type { PatClaims } from '../../domain/tokens/grant-token.js';
import { packagedPath } from '../../platform/package.js';
import { Agent, AgentKey } from '../../sdk/agent/index.js';
import { asText } from '../../sdk/api/client.js';
import type { ResponseOf } from '../../sdk/api/types.js';
import type { Api } from '../api.js';
import { download } from '../audit/export.js';
import { faultLine } from '../audit/outcome.js';
import { readVerifierKey } from '../audit/verify-file.js';
import { verifyExport } from '../audit/verify.js';
import { sums } from '../print.js';

export interface StoryStep {
  title: string;
  lines: string[];
}

type Answer = ResponseOf<'/v1/authorize', 'post'>;

const INTENT = 'example.com:search:v1';
const AGENT = 'shopping-agent';
/** Enough to reach the limit even if its minute ends on the way. */
const MOST_CALLS = 12;

/** The whole job, through the public API alone. `owner` holds an admin key. */
export async function* story(owner: Api, folder: string): AsyncGenerator<StoryStep> {
  await owner.send('put', '/v1/intents/{uid}', {
    params: { path: { uid: INTENT } },
    body: { intent_name: 'search', description: 'Searches the products.' },
  });
  const terms = await readFile(packagedPath('policies', 'pay-per-call.json'), 'utf8');
  const { summary } = await owner.json('put', '/v1/policies/{name}', {
    params: { path: { name: 'default' } },
    ...asText(terms),
  });
  yield { title: 'The owner offers an intent, search, and publishes policies/pay-per-call.json', lines: summary };

  const key = AgentKey.generate();
  const agent = new Agent({ url: owner.url, id: AGENT, key });
  const billing = { method: 'invoice', id: 'account-42' } as const;
  await owner.send('put', '/v1/agents/{id}', {
    params: { path: { id: AGENT } },
    body: { public_key: key.publicPem, billing },
  });
  const token = await agent.sign(await agent.terms());
  const { jti, scope, lmt, bil } = decodeJwt<PatClaims>(token);
  yield {
    title: `${AGENT} signs those terms with its key, and gets a Policy Adherence Token`,
    lines: Object.entries({ scope, lmt, bil }).map(([claim, value]) => `${claim.padEnd(6)}${JSON.stringify(value)}`),
  };

  const call = (): Promise<Answer> => owner.json('post', '/v1/authorize', { body: { token, intent_uid: INTENT } });
  const answers = [await call()];
  while (answers.length < MOST_CALLS && answers.every(({ allowed }) => allowed)) answers.push(await call());
  yield {
    title: 'It calls. Each call is decided against what it signed, counted and charged',
    lines: answers.map(answerLine),
  };

  await owner.send('post', '/v1/revocations', { body: { jti, reason: 'The demo is over.' } });
  yield { title: 'The owner revokes the token, which holds from the next call', lines: [answerLine(await call())] };

  const { items } = await owner.json('get', '/v1/records', { params: { query: { agent_id: AGENT } } });
  const { totals } = await owner.json('get', '/v1/statements', { params: { query: { agent_id: AGENT } } });
  yield {
    title: `Each step was in the ledger before it was answered. The agent owes ${sums(totals)}`,
    lines: (items as unknown as Recorded[]).map(
      (record) => `${String(record.index).padStart(2)}  ${record.kind.padEnd(11)}${summaryOf(record)}`,
    ),
  };
  yield* audit(owner, join(folder, 'ledger.jsonl'));
}

async function* audit(owner: Api, file: string): AsyncGenerator<StoryStep> {
  const key = await readVerifierKey(await owner.text('/v1/ledger/key'));
  const verify = async (): Promise<string[]> => {
    try {
      return (await verifyExport(file, { key })).lines;
    } catch (error) {
      if (error instanceof AuditFault) return [faultLine(error)];
      throw error;
    }
  };
  await download(owner, file);
  yield { title: 'An auditor verifies the export, with only a public key and no server', lines: await verify() };

  await writeFile(file, (await readFile(file, 'utf8')).replace('"amount":"0.01"', '"amount":"0.10"'));
  yield { title: 'Someone raises one charge in a copy', lines: await verify() };
}

function answerLine({ allowed, status, code, charges, limits, reasons }: Answer): string {
  if (!allowed) return `denied   ${status} ${code ?? ''}  ${reasons[0]?.message ?? ''}`;
  return `allowed  charged ${sums(charges)}, ${Math.min(...limits.map(({ remaining }) => remaining))} left this minute`;
}
