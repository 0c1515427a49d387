import { counted } from '../../lib/odrl/describe/words.js';
import { ApiError, asText } from '../../sdk/api/client.js';
import type { ResponseOf } from '../../sdk/api/types.js';
import { Api } from '../api.js';
import { BadFile, inFile, readText } from '../files.js';
import { showList, type ListOptions } from '../list.js';
import { facts, findingLines, paragraphs, show, write, type Output } from '../print.js';
import { versionIn } from './version.js';

interface PublishOptions extends Output {
  name: string;
  public?: boolean;
  grace?: string;
  dryRun?: boolean;
}

export async function publishPolicy(file: string, options: PublishOptions): Promise<void> {
  const { name, grace, dryRun: dry_run = false } = options;
  const text = await readText(file);
  const api = Api.fromEnvironment();
  const path = { name };
  const current = dry_run ? await api.find('/v1/policies/{name}', { params: { path } }) : undefined;
  const response = await api
    .send('put', '/v1/policies/{name}', {
      params: { path, query: { public: options.public, grace, dry_run } },
      ...asText(text),
    })
    .catch((error: unknown) => {
      const isFaulty = error instanceof ApiError && error.problem.code === 'invalid_policy';
      throw isFaulty ? new BadFile(inFile(file, error.problem.errors ?? [])) : error;
    });
  const published = (await response.json()) as ResponseOf<'/v1/policies/{name}', 'put'>;
  const { version, uri, summary, warnings, agents_to_sign_again: again } = published;
  const changed = dry_run ? current?.version !== version : response.status === 201;
  const id = `${name}@${version}`;
  const done = dry_run ? `This would be ${id}. Nothing is published.` : `Published ${id}, at ${uri}`;
  const outcome = [
    changed ? done : `The text is that of ${id}, so there is no new version.`,
    ...(again ? [`${counted(again, 'agent')} must sign it to get new tokens.`] : []),
  ];
  const lines = paragraphs(findingLines('warning', inFile(file, warnings)), summary, outcome);
  show(options, { ...published, changed, dry_run }, lines);
}

export const listPolicies = (options: ListOptions): Promise<void> =>
  showList('/v1/policies', {}, options, {
    NAME: ({ name }) => name,
    VERSION: ({ version }) => version,
    PUBLIC: (policy) => (policy.public ? 'yes' : 'no'),
    'GRACE UNTIL': ({ grace_until }) => grace_until,
    DIGEST: ({ digest }) => digest,
  });

export const listVersions = (name: string, options: ListOptions): Promise<void> =>
  showList('/v1/policies/{name}/versions', { path: { name } }, options, {
    VERSION: ({ version }) => version,
    PUBLISHED: ({ published_at }) => published_at,
    AGENTS: ({ agents }) => agents,
    DIGEST: ({ digest }) => digest,
  });

export async function showPolicy(named: string, options: Output & { text?: boolean }): Promise<void> {
  const { policy: name, version } = versionIn(named);
  const api = Api.fromEnvironment();
  const found = version
    ? await api.json('get', '/v1/policies/{name}/versions/{version}', { params: { path: { name, version } } })
    : await api.json('get', '/v1/policies/{name}', { params: { path: { name } } });
  if (options.text) return write(found.text);
  const about = facts({ Policy: `${found.name}@${found.version}`, Published: found.published_at, URI: found.uri });
  show(options, found, paragraphs(about, found.summary));
}
