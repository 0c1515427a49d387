import { callsAfterRevocation } from './check-history.js';
import type { Aftermath } from './check-servers.js';
import { FAULTS } from './cluster.js';
import { PLANS } from './plans.js';

/** How often each thing happened that the checks need in order to mean anything, and the fewest that will do. */
export function coverageOf(aftermath: Aftermath): { what: string; count: number; least: number }[] {
  const { history, cluster } = aftermath;
  const calls = history.acknowledged('call').map(({ body }) => body);
  const row = (what: string, items: unknown[], least = 1) => ({ what, count: items.length, least });
  const tokens = history.acknowledged('token');
  const revocationKinds = new Set(history.acknowledged('revocation').map(({ asked }) => asked.reason));
  return [
    ...FAULTS.map((fault) =>
      row(
        fault,
        cluster.inflicted.filter((one) => one === fault),
      ),
    ),
    row(
      'allowed calls',
      calls.filter(({ allowed }) => allowed),
      100,
    ),
    ...Object.entries(PLANS).flatMap(([plan, { denial }]) =>
      denial
        ? row(
            `calls past the ${plan} limit`,
            calls.filter(({ code }) => code === denial),
          )
        : [],
    ),
    row(
      'repeats answered',
      calls.filter(({ replayed }) => replayed),
      10,
    ),
    row(
      'PATs',
      tokens.filter(({ body }) => body['uim-pat']),
      10,
    ),
    row(
      'OAuth tokens',
      tokens.filter(({ body }) => body.access_token),
    ),
    row(
      'credits',
      history.acknowledged('outcome').filter(({ body }) => body.credits.length),
    ),
    row('payments', history.acknowledged('payment')),
    row('policy versions', history.acknowledged('policy')),
    row('kinds of revocation', [...revocationKinds], 5),
    row('calls after a revocation', callsAfterRevocation(aftermath), 10),
    row('checkpoints', history.acknowledged('checkpoint'), 5),
    row(
      'requests that met a fault',
      history.exchanges.filter(({ status = 503 }) => status === 503),
    ),
  ];
}
