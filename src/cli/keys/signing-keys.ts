import { Api, route } from '../api.js';
import { showList } from '../list.js';
import { show, type Output } from '../print.js';

type KeyView = Record<'kid' | 'use' | 'algorithm' | 'status' | 'signs_from', string>;

export const list = (options: Output): Promise<void> =>
  showList<KeyView>('/v1/signing-keys', {}, options, {
    KID: ({ kid }) => kid,
    USE: ({ use }) => use,
    ALGORITHM: ({ algorithm }) => algorithm,
    STATUS: ({ status }) => status,
    FROM: ({ signs_from }) => signs_from,
  });

export async function rotate({ notice, ...options }: Output & { notice?: number }): Promise<void> {
  const key = await Api.fromEnvironment().json<KeyView>('POST', '/v1/signing-keys', { notice });
  show(options, key, [`Published the key ${key.kid}. It signs from ${key.signs_from}.`]);
}

export async function withdraw(kid: string, options: Output): Promise<void> {
  await Api.fromEnvironment().send('DELETE', route`/v1/signing-keys/${kid}`);
  show(options, { withdrawn: kid }, [`Withdrew the key ${kid}, and ended its tokens.`]);
}
