import type { Rejection } from './validity.js';
import type { Intent, ServiceRow } from '../kernel/rows.js';

/**
 * A token that is bound to one resource is good there alone. Any other is good at the service's own addresses: the
 * issuer, the `service_url` and the intent's endpoint. `asked` is the resource that the enforcer guards.
 */
export function audienceRejection(
  bound: string | null,
  asked: string | undefined,
  intent: Intent,
  service: ServiceRow,
): Rejection | undefined {
  if (bound === null) {
    if (asked === undefined || isOwnAddress(asked, intent, service)) return undefined;
    return {
      code: 'token_invalid',
      message: `The token is for this service, and "${asked}" is not one of its addresses.`,
    };
  }
  const fits = asked === undefined ? isWithin(intent.endpoint?.url ?? '', bound) : bare(asked) === bare(bound);
  return fits ? undefined : { code: 'token_invalid', message: `The token is only for "${bound}".` };
}

export function isOwnAddress(url: string, intent: Intent | undefined, service: ServiceRow): boolean {
  const own = [...service.issuers, service.description?.['service-info'].service_url, intent?.endpoint?.url];
  return own.some((address) => address !== undefined && isWithin(url, new URL(address).origin));
}

const bare = (url: string): string => url.replace(/\/$/, '');

export const isWithin = (url: string, base: string): boolean => `${url}/`.startsWith(`${bare(base)}/`);
