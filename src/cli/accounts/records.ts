import type { Recorded } from '../../domain/kernel/record.js';
import { postingsOf, summaryOf } from '../../domain/records/registry.js';
import { Api, route } from '../api.js';
import type { Period } from '../command.js';
import { type ListOptions, showCsv, showList } from '../list.js';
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
    MONEY: (record) => sums(postingsOf(record)),
    WHAT: summaryOf,
  });
}

async function showOne(index: string, { json, receipt, ...filters }: RecordsOptions): Promise<void> {
  if (!/^\d+$/.test(index)) throw mistyped(`"${index}" is not a record's index. To search, give none. See --help.`);
  if (Object.keys(filters).length) throw mistyped('One record takes only --receipt and --json.');
  const text = await Api.fromEnvironment().text(route`/v1/records/${index}` + (receipt ? '/proof' : ''));
  if (receipt && json) show({ json }, { index: Number(index), receipt: text }, []);
  else await write(receipt ? text : `${text}\n`);
}
