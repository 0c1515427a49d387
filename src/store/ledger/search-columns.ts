import { writePostings } from '../../domain/kernel/postings.js';
import type { Recorded } from '../../domain/kernel/record.js';
import { postingsOf } from '../../domain/records/registry.js';
import type { Trust } from '../../domain/tokens/trust.js';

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
    column((record) => writePostings(postingsOf(record))),
    column((record) => ('trust' in record ? trustTags(record.trust) : undefined)),
  ];
}

// A denial can name any text as its intent, and a line break would shift the rows after it. The body keeps it exactly.
const oneLine = (value: string): string => (value.includes('\n') ? value.replaceAll('\n', '\uFFFD') : value);

/** A record's trust evidence as its `trust` column holds it. */
export function trustTags({ declared, verified, attested, integrity }: Trust): string {
  const tags = verified.map((channel) => `verified:${channel}`);
  if (attested) tags.push(`attested:${attested.channel}`);
  if (declared !== null) tags.push(`declared:${declared}`);
  return `${tags.join()},integrity:${integrity}`;
}
