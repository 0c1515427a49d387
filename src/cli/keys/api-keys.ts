import { Api, route } from '../api.js';
import { showList, type ListOptions } from '../list.js';
import { remark, show, type Output } from '../print.js';

type KeyView = Record<'id' | 'name' | 'role' | 'created_at', string> & { revoked: boolean };

export async function create(name: string, { role, ...options }: Output & { role: string }): Promise<void> {
  const made = await Api.fromEnvironment().json<KeyView & { key: string }>('POST', '/v1/api-keys', { name, role });
  if (!options.json) remark([`Made the ${role} key ${made.id}. It is shown only now.`]);
  show(options, made, [made.key]);
}

export const list = (options: ListOptions): Promise<void> =>
  showList<KeyView>('/v1/api-keys', {}, options, {
    ID: ({ id }) => id,
    ROLE: ({ role }) => role,
    STATUS: ({ revoked }) => (revoked ? 'revoked' : 'active'),
    CREATED: ({ created_at }) => created_at,
    NAME: ({ name }) => name,
  });

export async function revoke(id: string, options: Output): Promise<void> {
  await Api.fromEnvironment().send('DELETE', route`/v1/api-keys/${id}`);
  show(options, { revoked: id }, [`Revoked the API key ${id}.`]);
}
