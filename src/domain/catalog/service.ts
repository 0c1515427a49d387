import { isDeepStrictEqual } from 'node:util';
import type { Static } from '@sinclair/typebox';
import { demandApiKey, type RecordKind } from '../kernel/record-kind.js';
import { entryShape, ObjectOf } from '../kernel/record.js';
import type { ServiceDescription } from '../kernel/rows.js';
import type { Transaction } from '../kernel/state.js';

const ServiceEntry = entryShape('service', {
  description: ObjectOf<ServiceDescription>(),
});
export type ServiceEntry = Static<typeof ServiceEntry>;

declare module '../kernel/record.js' {
  interface Entries {
    service: ServiceEntry;
  }
}

export const service: RecordKind<ServiceEntry> = {
  shape: ServiceEntry,
  changes: 'configuration',
  concerns: 'everyone',
  visibleTo: 'auditors',
  totals: null,
  apply: (state, { description }) => state.services.put({ ...state.service, description }),
  verify: demandApiKey,
  summary: ({ description }) => `Described ${description['service-info'].name}`,
};

export function describeService(tx: Transaction, description: ServiceDescription, by: string): void {
  if (!isDeepStrictEqual(tx.state.service.description, description)) tx.append({ kind: 'service', by, description });
}
