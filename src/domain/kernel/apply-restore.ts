import { HOUR } from '../../lib/time.js';
import { dedupIds } from './ids.js';
import type { Recorded, RestoreEntry } from './records.js';
import type { State } from './state.js';

/** Longer than any signature stays fresh. An OAuth assertion lasts longest, an hour. */
export const RESTORE_REMEMBERED = 2 * HOUR;

/** Any key, agreement or token may have been revoked by a record that is now lost, so they all end. */
export function applyRestore(state: State, { origin, index }: Recorded<RestoreEntry>, now: number): void {
  const { service, signingKeys, apiKeys, policies } = state;
  state.services.delete(service);
  state.services.put({ ...service, origin });
  const revoked = { revoked_record: index };
  for (const key of signingKeys.of().values()) if (!key.revoked_record) signingKeys.put({ ...key, ...revoked });
  for (const key of apiKeys.of().values()) if (!key.revoked_record) apiKeys.put({ ...key, ...revoked });
  for (const policy of policies.of().values()) policies.put({ ...policy, ...revoked });
  state.dedupKeys.put({ id: dedupIds.restore(origin), until: now + RESTORE_REMEMBERED, record: index, value: null });
}

export function applyResumption(state: State, { index }: Recorded): void {
  state.dedupKeys.put({ id: dedupIds.resumption(state.service.origin), until: null, record: index, value: null });
}
