/** Checks of what clients saw against the exported records. Each gives a line for each violation, and uses no server code. */
import { isDeepStrictEqual } from 'node:util';
import Big from 'big.js';
import { decodeJwt } from 'jose';
import type { Exchange, History } from './history.js';
import { CALL_ID, CALLS_A_SECOND, CREDIT_LIMIT, QUOTA } from './plans.js';
import { tokenIn } from './workload.js';

export type Entry = ReturnType<typeof JSON.parse>;

export interface Evidence {
  history: History;
  records: Entry[];
}

const ofKind = (records: Entry[], wanted: string): Entry[] => records.filter(({ kind }) => kind === wanted);
const tokensIn = (records: Entry[]): Map<string, Entry> =>
  new Map(ofKind(records, 'token').map((one) => [one.jti, one]));
const money = (list: Entry[] = []): object[] => list.map(({ amount, currency }) => ({ amount, currency }));

function repeatsIn(keys: unknown[], what: string): string[] {
  const seen = new Set();
  return keys.filter((key) => seen.size === seen.add(key).size).map((key) => `${what}: ${key}`);
}

export const sumOf = (list: Entry[] = []): Big => list.reduce((sum, { amount }) => sum.plus(amount), Big(0));

export function acknowledged({ history, records }: Evidence): string[] {
  const tokens = tokensIn(records);
  const at = ({ body }: Exchange): Entry => records[body.record];
  const having = (members: object): Entry =>
    records.find((record) => Object.entries(members).every(([name, value]) => record[name] === value));
  // For each kind of request: its record, and what the answer said of it.
  const readings = {
    call: (call) => {
      const { allowed, code, charges } = call.body;
      const record = at(call) && { ...at(call), charges: money(at(call).charges) };
      return [record, { kind: 'decision', allowed, code: code ?? undefined, charges }];
    },
    outcome: (one) => [at(one) && { ...at(one), credits: money(at(one).credits) }, { credits: one.body.credits }],
    payment: (one) => [at(one), { kind: 'payment' }],
    revocation: (one) => [at(one), { kind: 'revocation' }],
    token: (one) => [tokens.get(decodeJwt(tokenIn(one)).jti), {}],
    policy: ({ body }) => [
      having({ kind: 'policy', policy: body.name, version: body.version }),
      { digest: body.digest },
    ],
    agent: ({ body }) => [having({ kind: 'agent', key_thumbprint: body.key_thumbprint }), {}],
  };
  return Object.entries(readings).flatMap(([kind, read]) =>
    history.acknowledged(kind as Exchange['kind']).flatMap((exchange) => {
      const { body, asked, dryRun } = exchange;
      // A dry run has no record, and nor has a denial that was tallied or that met a repeat.
      if (kind === 'call' && body.record === null && (dryRun || !body.allowed)) return [];
      const [record, told] = read(exchange);
      const expected = { ...asked, ...told };
      if (record && Object.entries(expected).every(([name, value]) => isDeepStrictEqual(record[name], value)))
        return [];
      return `A client was told of ${JSON.stringify(expected)}, and the ledger has ${JSON.stringify(record)}`;
    }),
  );
}

export function limits({ records }: Evidence): string[] {
  const plans = new Map(ofKind(records, 'agent').map(({ agent_id, policies }) => [agent_id, policies[0]]));
  const used = new Map<string, Big>();
  const use = (key: string, amount: Big | number): Big => used.set(key, Big(amount).plus(used.get(key) ?? 0)).get(key);
  return records.flatMap((record) => {
    const { agent_id, allowed, time, index } = record;
    const plan = plans.get(agent_id);
    const isPast = {
      rate: () => allowed && use(agent_id + time.slice(0, 19), 1).gt(CALLS_A_SECOND),
      quota: () => allowed && use(agent_id, 1).gt(QUOTA),
      credit: () => use(agent_id, owedFor(record)).gt(CREDIT_LIMIT) && allowed,
    }[plan];
    return isPast?.() ? `Record ${index} allows a call past the limit of the plan "${plan}".` : [];
  });
}

/** What a record adds to its agent's balance. */
export const owedFor = ({ kind, charges, credits, amount }: Entry): Big =>
  kind === 'payment' ? Big(amount).neg() : sumOf(charges).minus(sumOf(credits));

/** The answered calls that began after the revocation of their token was acknowledged. */
export function callsAfterRevocation({ history, records }: Evidence): Exchange[] {
  const tokens = tokensIn(records);
  const chainOf = (jti: string): string => (tokens.get(jti)?.renews ? chainOf(tokens.get(jti).renews) : jti);
  const keys = new Map(ofKind(records, 'agent').map(({ agent_id, key_thumbprint }) => [agent_id, key_thumbprint]));
  const ends = ({ asked, body }: Exchange, token: Entry): boolean => {
    if (token.index > body.record) return false;
    if (asked.jti) return chainOf(asked.jti as string) === chainOf(token.jti);
    if (asked.policy) return asked.policy === token.policy && (asked.version ?? token.version) === token.version;
    return asked.agent_id === token.agent_id || asked.key_thumbprint === keys.get(token.agent_id);
  };
  const revocations = history.acknowledged('revocation').sort((a, b) => a.ended - b.ended);
  const revokedAt = new Map(
    [...tokens].map(([jti, token]) => [jti, revocations.find((one) => ends(one, token))?.ended]),
  );
  return history.acknowledged('call').filter(({ asked, began }) => began > revokedAt.get(asked.jti as string));
}

export const revocations = (evidence: Evidence): string[] =>
  callsAfterRevocation(evidence)
    .filter(({ body }) => body.allowed)
    .map(({ asked, body }) => `The token ${asked.jti} was allowed after its revocation (record ${body.record}).`);

export const idempotency = ({ records }: Evidence): string[] => [
  ...repeatsIn(
    ofKind(records, 'decision').map(({ context }) => context[CALL_ID]),
    'One call was decided twice',
  ),
  ...repeatsIn(
    ofKind(records, 'outcome').map(({ decision }) => decision),
    'One call has two outcomes',
  ),
  ...repeatsIn(
    ofKind(records, 'payment').map(({ reference }) => reference),
    'One payment counted twice',
  ),
];

export const signatures = ({ history, records }: Evidence): string[] => [
  ...repeatsIn(
    history.acknowledged('token').map(({ id }) => id),
    'Both copies of a request got a token',
  ),
  ...repeatsIn(
    ofKind(records, 'token').map(({ signature, renews }) => signature?.digest ?? renews),
    'One signature or renewal has two tokens in the ledger',
  ),
];

export const answers = ({ history }: Evidence): string[] =>
  history.exchanges.flatMap(({ kind, status, body, ended }) => {
    if (!ended) return `A request (${kind}) was left hanging.`;
    return status >= 500 && status !== 503 ? `A request (${kind}) got ${status}: ${JSON.stringify(body)}` : [];
  });
