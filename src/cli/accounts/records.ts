import { postingsOf } from '../../domain/kernel/postings.js';
import type { Recorded } from '../../domain/kernel/records.js';
import { Api, route } from '../api.js';
import type { Period } from '../command.js';
import { showCsv, showList, type ListOptions } from '../list.js';
import { show, sums, write } from '../print.js';
import { mistyped } from '../run.js';

interface RecordsOptions
  extends
    ListOptions,
    Period,
    Partial<Record<'agent' | 'kind' | 'jti' | 'intent', string>>,
    Partial<Record<'allowed' | 'denied' | 'oldestFirst' | 'csv' | 'receipt', boolean>> {}

export async function records(index: string | undefined, options: RecordsOptions): Promise<void> {
  if (index !== undefined) return showOne(index, options);
  if (options.receipt) throw mistyped("--receipt needs a record's index.");
  const { agent: agent_id, kind, jti, intent: intent_uid, from, to } = options;
  const allowed = options.denied ? false : options.allowed;
  const filters = { agent_id, kind, jti, intent_uid, allowed, from, to, order: options.oldestFirst ? 'asc' : 'desc' };
  if (options.csv) return showCsv('/v1/records', filters, options);
  return showList<Recorded>('/v1/records', filters, options, {
    INDEX: (record) => record.index,
    TIME: ({ time }) => time,
    KIND: (record) => record.kind,
    AGENT: (record) => ('agent_id' in record ? record.agent_id : undefined),
    MONEY: (record) => sums(postingsOf(record) ?? []),
    WHAT: gistOf,
  });
}

async function showOne(index: string, { json, receipt, ...filters }: RecordsOptions): Promise<void> {
  if (!/^\d+$/.test(index)) throw mistyped(`"${index}" is not a record's index. To search, give none. See --help.`);
  if (Object.keys(filters).length) throw mistyped('One record takes only --receipt and --json.');
  const text = await Api.fromEnvironment().text(route`/v1/records/${index}` + (receipt ? '/proof' : ''));
  if (receipt && json) show({ json }, { index: Number(index), receipt: text }, []);
  else await write(receipt ? text : `${text}\n`);
}

function gistOf(record: Recorded): string | undefined {
  switch (record.kind) {
    case 'decision':
      return `${record.intent_uid} ${record.allowed ? 'allowed' : `denied ${record.code ?? ''}: ${record.reasons?.[0]?.message ?? ''}`}`;
    case 'outcome':
      return `record ${record.decision} ${record.outcome}`;
    case 'intent':
      return `${record.intent_uid} ${record.intent ? 'saved' : 'removed'}`;
    case 'policy':
    case 'agreement':
      return `${record.policy}@${record.version}`;
    case 'token':
      return `${record.jti} under ${record.policy}@${record.version}`;
    case 'agent':
      return record.status;
    case 'revocation':
      return record.reason;
    case 'payment':
      return record.reference;
    case 'duty':
      return `${record.duty} ${record.event}`;
    case 'api_key':
      return `${record.name} (${record.revoked ? 'revoked' : record.role})`;
    default:
      return undefined;
  }
}
