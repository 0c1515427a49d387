import type { Recorded } from '../../domain/kernel/record.js';
import { postingsOf, summaryOf } from '../../domain/records/registry.js';
import type { QueryOf } from '../../sdk/api/types.js';
import { Api } from '../api.js';
import type { TimeRange } from '../command.js';
import { type ListOptions, showList, showRecordsCsv } from '../list.js';
import { show, sums, write } from '../print.js';
import { mistyped } from '../run.js';

interface RecordsOptions
  extends
    ListOptions,
    TimeRange,
    Pick<QueryOf<'/v1/records'>, 'kind'>,
    Partial<Record<'agent' | 'jti' | 'intent', string>>,
    Partial<Record<'allowed' | 'denied' | 'oldestFirst' | 'csv' | 'receipt', boolean>> {}

export async function records(index: string | undefined, options: RecordsOptions): Promise<void> {
  if (index !== undefined) return showOne(index, options);
  if (options.receipt) throw mistyped("--receipt needs a record's index.");
  const { agent: agent_id, kind, jti, intent: intent_uid, from, to } = options;
  const allowed = options.denied ? false : options.allowed;
  const query: QueryOf<'/v1/records'> = {
    agent_id,
    kind,
    jti,
    intent_uid,
    allowed,
    from,
    to,
    order: options.oldestFirst ? 'asc' : 'desc',
  };
  if (options.csv) return showRecordsCsv(query, options);
  return showList<'/v1/records', Recorded>('/v1/records', { query }, options, {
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
  const path = receipt ? '/v1/records/{index}/proof' : '/v1/records/{index}';
  const text = await Api.fromEnvironment().text(path, { params: { path: { index: Number(index) } } });
  if (receipt && json) show({ json }, { index: Number(index), receipt: text }, []);
  else await write(receipt ? text : `${text}\n`);
}
