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
  effectiveAt?: string;
  ifMatch?: string;
  reset?: boolean;
  dryRun?: boolean;
}

export async function publishPolicy(file: string, options: PublishOptions): Promise<void> {
  const { name, grace, effectiveAt: effective_at, ifMatch, dryRun: dry_run = false } = options;
  const text = await readText(file);
  const api = Api.fromEnvironment();
  const path = { name };
  const current = dry_run ? await api.find('/v1/policies/{name}', { params: { path } }) : undefined;
  const response = await api
    .send('put', '/v1/policies/{name}', {
      params: {
        path,
        query: { public: options.public, grace, effective_at, reset: options.reset, dry_run },
        // A shell takes the quotes off a tag that is pasted.
        header: { 'If-Match': ifMatch?.replace(/^[^"*]+$/, '"$&"') },
      },
      ...asText(text),
    })
    .catch((error: unknown) => {
      const isFaulty = error instanceof ApiError && error.problem.code === 'invalid_policy';
      throw isFaulty ? new BadFile(inFile(file, error.problem.errors ?? [])) : error;
    });
  const published = (await response.json()) as ResponseOf<'/v1/policies/{name}', 'put'>;
  const { version, uri, summary, warnings, withdraws, agents_to_sign_again: again } = published;
  const changed = dry_run ? current?.version !== version : response.status === 201;
  const id = `${name}@${version}`;
  const done = dry_run ? `This would be ${id}. Nothing is published.` : `Published ${id}, at ${uri}`;
  const outcome = [
    changed ? done : `The text is that of ${id}, so there is no new version.`,
    ...(withdraws ? [`It takes the place of ${name}@${withdraws}, which then never takes effect.`] : []),
    ...(effective_at ? [`It binds from ${published.effective_at}.`] : []),
    ...(again ? [`${counted(again, 'agent')} must sign it to get new tokens.`] : []),
  ];
  const lines = paragraphs(
    findingLines('warning', inFile(file, warnings)),
    summary,
    published.carried_over,
    published.starts_afresh,
    outcome,
  );
  show(options, { ...published, changed, dry_run }, lines);
}

export const listPolicies = (options: ListOptions): Promise<void> =>
  showList('/v1/policies', {}, options, {
    NAME: ({ name }) => name,
    VERSION: ({ version }) => version,
    PUBLIC: (policy) => (policy.public ? 'yes' : 'no'),
    'IN EFFECT': ({ version_in_effect }) => version_in_effect,
    'GRACE UNTIL': ({ grace_until }) => grace_until,
    DIGEST: ({ digest }) => digest,
  });

export const listVersions = (name: string, options: ListOptions): Promise<void> =>
  showList('/v1/policies/{name}/versions', { path: { name } }, options, {
    VERSION: ({ version }) => version,
    PUBLISHED: ({ published_at }) => published_at,
    STATUS: ({ status }) => status,
    EFFECTIVE: ({ effective_at }) => effective_at,
    ENDS: ({ ends_at }) => ends_at,
    AGENTS: ({ agents }) => agents,
    DIGEST: ({ digest }) => digest,
  });

export const listAgents = (name: string, options: ListOptions & { accepted?: boolean }): Promise<void> =>
  showList('/v1/policies/{name}/agents', { path: { name }, query: { accepted: options.accepted } }, options, {
    AGENT: ({ agent_id }) => agent_id,
    VERSION: ({ version }) => version,
    ACCEPTED: ({ accepted }) => (accepted ? 'yes' : 'no'),
    DEADLINE: ({ deadline }) => deadline,
  });

/** Any time that has passed means now, by the server's clock. */
const LONG_AGO = '1970-01-01';

export async function endVersion(
  path: { name: string; version: number },
  options: Output & { at?: string },
): Promise<void> {
  const ended = await Api.fromEnvironment().json('patch', '/v1/policies/{name}/versions/{version}', {
    params: { path },
    body: { ends_at: options.at ?? LONG_AGO },
  });
  show(options, ended, [`${ended.name}@${ended.version} buys no tokens from ${ended.ends_at ?? ''}.`]);
}

export async function showPolicy(named: string, options: Output & { text?: boolean }): Promise<void> {
  const { policy: name, version } = versionIn(named);
  const api = Api.fromEnvironment();
  const response = version
    ? await api.send('get', '/v1/policies/{name}/versions/{version}', { params: { path: { name, version } } })
    : await api.send('get', '/v1/policies/{name}', { params: { path: { name } } });
  const found = (await response.json()) as ResponseOf<'/v1/policies/{name}/versions/{version}'>;
  if (options.text) return write(found.text);
  const etag = response.headers.get('etag') ?? undefined;
  const about = facts({
    Policy: `${found.name}@${found.version}`,
    Status: found.status,
    Published: found.published_at,
    Effective: found.effective_at,
    Ends: found.ends_at,
    URI: found.uri,
    ETag: etag,
  });
  show(options, { ...found, etag }, paragraphs(about, found.summary));
}
