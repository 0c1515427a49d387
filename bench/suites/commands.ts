/** The command line, from the start of its process to its end. */
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ADMIN_KEY } from '../../test/support/authority.js';
import { run } from '../../test/support/program.js';
import { Deployment, inParallel, type Size } from '../deployment.js';
import { ROUNDS, time } from '../measure.js';
import { contextOf, odrlOf } from '../workload.js';

interface Scale extends Size {
  name: string;
  operations: number;
  calls: number;
}

const SCALES: Scale[] = [
  { name: 'small', rules: 1, agents: 1, tokens: 1, operations: 10, calls: 10 },
  { name: 'large', rules: 1000, agents: 1000, tokens: 1000, operations: 5000, calls: 20_000 },
];

function openApiOf(operations: number): string {
  const properties = Object.fromEntries(Array.from({ length: 10 }, (_, n) => [`member${n}`, { type: 'string' }]));
  const content = { 'application/json': { schema: { $ref: '#/components/schemas/Thing' } } };
  const put = { summary: 'Replaces a thing.', requestBody: { content }, responses: { 200: { content } } };
  const paths = Object.fromEntries(Array.from({ length: operations }, (_, n) => [`/things${n}/{id}`, { put }]));
  return JSON.stringify({ openapi: '3.1.0', paths, components: { schemas: { Thing: { properties } } } });
}

async function commands(deployment: Deployment, { name, operations, calls }: Scale): Promise<void> {
  const { authority, folder, rules, agents } = deployment;
  const succeed = async (...args: string[]): Promise<void> => {
    const { code, stderr } = await run(args, { PAT_URL: authority.url, PAT_API_KEY: ADMIN_KEY });
    assert.equal(code, 0, stderr);
  };
  const timed = (words: string, more: (round: number) => string[] = () => []): Promise<void> =>
    time(`${name}: ${words}`, ROUNDS, (round) => succeed(...words.split(' '), ...more(round)));
  const saved = (file: string, text: string): string => {
    writeFileSync(join(folder, file), text);
    return join(folder, file);
  };

  const asks = deployment.calls(calls);
  await inParallel(calls, (n) =>
    authority.authorize(asks[n].token, asks[n].ask.target, { context: contextOf(asks[n].ask) }),
  );
  for (const words of ['--help', 'agent list --all', 'token list --all', 'records', 'records --csv'])
    await timed(words);
  for (const words of ['agent usage', 'token issue', 'statement', 'report']) await timed(words, () => [agents[0].id]);

  await timed('agent keygen', (round) => [join(folder, `key-${round}.pem`)]);
  const key = join(folder, 'key-0.pem');
  await succeed('agent', 'add', 'signer', '--public-key', `${key}.pub`);
  await timed('agent sign', () => [authority.url, '--id', 'signer', '--key', key, '--yes']);

  const policy = saved('policy.json', JSON.stringify(odrlOf(rules, true)));
  await timed('policy replay', () => [policy]);
  await timed('policy publish', (round) => [policy, '--name', `copy-${round}`]);

  const api = saved('openapi.json', openApiOf(operations));
  const importing = (round: number, path: string): string[] => [
    api,
    '--server',
    `https://api-${round}.example.com${path}`,
  ];
  await timed('intent import', (round) => importing(round, '/v1'));
  await time(`${name}: intent import, every endpoint moved`, ROUNDS, (round) =>
    succeed('intent', 'import', ...importing(round, '/v2')),
  );
}

export default async function (): Promise<void> {
  for (const scale of SCALES) await Deployment.run(scale, (deployment) => commands(deployment, scale));
}
