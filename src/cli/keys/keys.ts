import type { Schemas } from '../../sdk/api/types.js';
import { Api } from '../api.js';
import { showList, type ListOptions } from '../list.js';
import { remark, show, type Output } from '../print.js';

export async function createApiKey(
  name: string,
  { role, ...options }: Output & { role: Schemas['NewApiKey']['role'] },
): Promise<void> {
  const made = await Api.fromEnvironment().json('post', '/v1/api-keys', { body: { name, role } });
  if (!options.json) remark([`Made the ${role} key ${made.id}. It is shown only now.`]);
  show(options, made, [made.key]);
}

export const listApiKeys = (options: ListOptions): Promise<void> =>
  showList('/v1/api-keys', {}, options, {
    ID: ({ id }) => id,
    ROLE: ({ role }) => role,
    STATUS: ({ revoked }) => (revoked ? 'revoked' : 'active'),
    CREATED: ({ created_at }) => created_at,
    NAME: ({ name }) => name,
  });

export async function revokeApiKey(id: string, options: Output): Promise<void> {
  await Api.fromEnvironment().send('delete', '/v1/api-keys/{id}', { params: { path: { id } } });
  show(options, { revoked: id }, [`Revoked the API key ${id}.`]);
}

export const listSigningKeys = (options: Output): Promise<void> =>
  showList('/v1/signing-keys', {}, options, {
    KID: ({ kid }) => kid,
    USE: ({ use }) => use,
    ALGORITHM: ({ algorithm }) => algorithm,
    STATUS: ({ status }) => status,
    FROM: ({ signs_from }) => signs_from,
  });

export async function rotateSigningKey({ notice, ...options }: Output & { notice?: number }): Promise<void> {
  const key = await Api.fromEnvironment().json('post', '/v1/signing-keys', { body: { notice } });
  show(options, key, [`Published the key ${key.kid}. It signs from ${key.signs_from}.`]);
}

export async function withdrawSigningKey(kid: string, options: Output): Promise<void> {
  await Api.fromEnvironment().send('delete', '/v1/signing-keys/{kid}', { params: { path: { kid } } });
  show(options, { withdrawn: kid }, [`Withdrew the key ${kid}, and ended its tokens.`]);
}
