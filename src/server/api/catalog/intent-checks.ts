/** Checks that an intent must pass, whether it is saved by itself or imported. */
import type { DataSource } from 'typeorm';
import { hasPlaceholderInHost } from '../../../domain/catalog/parameters/backend-request.js';
import { faultsInDeclarations } from '../../../domain/catalog/parameters/check.js';
import { Refusal } from '../../../lib/refusal.js';
import { LIVE_TOKENS } from '../../../store/ledger/grants-sql.js';
import type { IntentBody } from './intent.dto.js';

export function refuseUncallable({ input_parameters = [], endpoint, upstream }: IntentBody): void {
  const faults = faultsInDeclarations(input_parameters);
  for (const [pointer, url] of Object.entries({ '/endpoint/url': endpoint?.url, '/upstream': upstream })) {
    if (url && hasPlaceholderInHost(url))
      faults.push({ pointer, message: 'A `{parameter}` may stand in the path or the query, but not in the host.' });
  }
  if (faults.length) throw Refusal.listing('invalid_request', faults);
}

/** The ids of the policy versions under which tokens are live, whose prohibitions must keep their targets. */
export async function versionsStillSigned(dataSource: DataSource): Promise<string[]> {
  const query = `SELECT id FROM policy_versions v WHERE EXISTS (SELECT FROM ${LIVE_TOKENS} t WHERE version_id = v.id)`;
  return (await dataSource.query<{ id: string }[]>(query)).map(({ id }) => id);
}
