import { type Static, Type } from '@sinclair/typebox';
import { demand } from '../kernel/audit-fault.js';
import type { RecordKind } from '../kernel/record-kind.js';
import { entryShape, Text, TextOf } from '../kernel/record.js';
import type { ApiKeyRole } from '../kernel/rows.js';

const ApiKeyEntry = entryShape('api_key', {
  id: Text,
  name: Text,
  role: TextOf<ApiKeyRole>(),
  /** Of 256 random bits, so it gives nothing away. */
  digest: Text,
  revoked: Type.Optional(Type.Literal(true)),
});
export type ApiKeyEntry = Static<typeof ApiKeyEntry>;

declare module '../kernel/record.js' {
  interface Entries {
    api_key: ApiKeyEntry;
  }
}

export const apiKey: RecordKind<ApiKeyEntry> = {
  shape: ApiKeyEntry,
  changes: 'configuration',
  concerns: 'everyone',
  visibleTo: 'auditors',
  totals: null,
  apply({ apiKeys }, { digest, id, name, role, revoked, index }, now) {
    const created_at = apiKeys.of().get(digest)?.created_at ?? now;
    apiKeys.put({ digest, id, name, role, created_at, revoked_record: revoked ? index : 0 });
  },
  verify({ state }, { digest, id, revoked }) {
    const known = state.apiKeys.of().get(digest);
    if (revoked) demand(known?.id === id && !known.revoked_record, 'It revokes a key that is not in use.');
    else demand(!known, 'Its key was made before.');
  },
  summary: ({ revoked, role, name }) => `${revoked ? 'Revoked' : 'Made'} the ${role} key ${name}`,
};
