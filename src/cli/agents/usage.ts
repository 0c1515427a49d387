import type { Money } from '../../lib/money.js';
import { DUTY_COLUMNS } from '../accounts/duties.js';
import { Api } from '../api.js';
import { type ListOptions, showList } from '../list.js';
import { facts, type Output, paragraphs, show, sums, table } from '../print.js';

export const agreements = (options: ListOptions & { agent?: string; policy?: string }): Promise<void> =>
  showList('/v1/agreements', { query: { agent_id: options.agent, policy: options.policy } }, options, {
    RECORD: ({ record }) => record,
    AGREED: ({ agreed_at }) => agreed_at,
    AGENT: ({ agent_id }) => agent_id,
    POLICY: ({ policy, version }) => `${policy}@${version}`,
    STATUS: ({ status }) => status,
    PURPOSE: ({ purpose }) => purpose,
  });

export async function usage(id: string, options: Output): Promise<void> {
  const used = await Api.fromEnvironment().json('get', '/v1/agents/{id}/usage', { params: { path: { id } } });
  const money = facts({
    Charged: sums(used.charges),
    Owes: sums(used.balances),
    'Credit limit': sums([used.credit_limit]),
  });
  const limits = table(used.limits, {
    POLICY: ({ policy }) => policy,
    LIMIT: ({ limit }) => limit,
    REMAINING: ({ remaining }) => remaining,
    RESETS: ({ reset_at }) => reset_at,
    RULE: ({ rule }) => rule,
    TARGET: ({ target }) => target,
  });
  show(options, used, paragraphs(money, limits, table(used.duties, DUTY_COLUMNS)));
}

export async function pay(
  id: string,
  money: Money,
  { reference, ...options }: Output & { reference: string },
): Promise<void> {
  const paid = await Api.fromEnvironment().json('post', '/v1/agents/{id}/payments', {
    params: { path: { id } },
    body: { ...money, reference },
  });
  const outcome = paid.replayed ? 'This payment was already counted' : `Recorded ${sums([money])}`;
  show(options, paid, [`${outcome}, in record ${paid.record}. The agent owes ${sums([paid.balance])}.`]);
}
