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

// A denial can name any text as its intent, and a line break would shift the rows after it. The body keeps it exactly.
const oneLine = (value: string): string => (value.includes('\n') ? value.replaceAll('\n', '\uFFFD') : value);
