import { movementsOf, writeMovements } from '../core/state/movements.js';
import type { Recorded } from '../core/state/records.js';
import { trustTags } from './trust-tags.js';

type Searchable = Partial<Record<'kind' | 'agent_id' | 'jti' | 'intent_uid' | 'code', string>>;

/** For each search column of `records`, in the table's order, one text with a line for each record. */
export function searchColumns(records: readonly Recorded[]): string[] {
  const column = (valueOf: (record: Recorded & Searchable) => string | undefined): string =>
    records.map((record) => oneLine(valueOf(record) ?? '')).join('\n');
  return [
    column(({ kind }) => kind),
    column(({ agent_id }) => agent_id),
    column(({ jti }) => jti),
    column(({ intent_uid }) => intent_uid),
    column(({ code }) => code),
    column((record) => writeMovements(movementsOf(record) ?? [])),
    column((record) => ('trust' in record ? trustTags(record.trust) : undefined)),
  ];
}

// Requests are checked for this long before. One that slipped through would shift the rows after it.
function oneLine(value: string): string {
  if (value.includes('\n')) throw new Error('A search column holds a line break.');
  return value;
}
