import type { Resumed } from '../../server/api/backup/backup.controller.js';
import { Api } from '../api.js';
import { show, type Output } from '../print.js';

export async function resume(output: Output): Promise<void> {
  const { was_held } = await Api.fromEnvironment().json<Resumed>('POST', '/v1/resumption', {});
  show(output, { ok: true, was_held }, [was_held ? 'Resumed. Agents can sign again.' : 'Nothing was held.']);
}
