/** Every token is issued here, whether by signature, by renewal or from an administrator. */
import { Refusal } from '../../lib/refusal.js';
import { DAY, SECOND, timestamp } from '../../lib/time.js';
import { allTargets, targetOf } from '../catalog/targets.js';
import { policyUri } from '../kernel/ids.js';
import type { AgreementRow } from '../kernel/rows.js';
import type { Transaction, View } from '../kernel/state.js';
import { orAbsent, type Target } from '../terms/call.js';
import { dutiesOnAgreement } from '../terms/duties.js';
import { endOf, entitlementOf } from '../terms/entitlement.js';
import { FULL_SCOPE, scopeFor } from './scope.js';
import type { TokenEntry } from './token.js';
import { agentContextOf } from './validity.js';

/** How long after a signature its token can be renewed. */
export const CHAIN_LIFETIME = DAY;

/** How long after its chain ends a token is still listed. Its record stays for good. */
export const TOKEN_RETENTION = 30 * DAY;

/** Gateways limit a header's size. This leaves room in 4 KB for base64url, the JWT's header and an RSA signature. */
const CLAIMS_BYTES = 2700;

export interface TokenOrder extends Pick<
  TokenEntry,
  'by' | 'jti' | 'trust' | 'audience' | 'signature' | 'asserted' | 'renews'
> {
  issuer: string;
  /** Seconds. */
  ttl: number;
  /** The intents that were asked for; undefined for all that the policy could permit. */
  intents: string[] | undefined;
  purpose: string | null;
  /** The token outlives neither this nor its `ttl`, and nor does any renewal of it. */
  chainEndsAt: number;
}

export interface PatClaims {
  iss: string;
  sub: string;
  aud: string;
  iat: number;
  nbf: number;
  exp: number;
  jti: string;
  scope: string[];
  pol: string;
  lmt?: { rate: number; period: number };
  bil?: { method: string; id: string };
}

export function grantToken(tx: Transaction, agreement: AgreementRow, order: TokenOrder): PatClaims {
  const { state, now } = tx;
  const version = state.versions.require(agreement.version_id);
  const terms = state.termsOf(version);
  const agentContext = { ...agentContextOf(tx, agreement), purpose: order.purpose ?? undefined };

  const end = endOf(terms) ?? Infinity;
  const iat = Math.floor(now / SECOND);
  if (Math.floor(end / SECOND) <= iat) {
    throw new Refusal('policy_ended', `The policy "${version.name}" ended at ${timestamp(end)}.`);
  }
  const exp = Math.min(iat + order.ttl, Math.floor(Math.min(end, order.chainEndsAt) / SECOND));

  const { intents, rate } = entitlementOf(terms, agentContext.agent, askedTargets(tx, order.intents));
  const refused = order.intents?.find((uid) => !intents.includes(uid));
  if (refused !== undefined) {
    throw Refusal.at('/scope', `The policy "${version.name}" does not permit "${refused}".`, 'out_of_scope');
  }

  const claims: PatClaims = {
    iss: order.issuer,
    sub: agreement.agent_id,
    aud: order.audience ?? order.issuer,
    iat,
    nbf: iat,
    exp,
    jti: order.jti,
    // More entries than this can never fit, so a large catalog is not spelt out to find that it does not.
    scope: intents.slice(0, Math.ceil(CLAIMS_BYTES / FULL_SCOPE.length)).map(scopeFor),
    pol: policyUri(order.issuer, version.digest),
    lmt: rate,
    bil: agentContext.agent.billing ?? undefined,
  };
  if (Buffer.byteLength(JSON.stringify(claims)) > CLAIMS_BYTES) {
    if (order.intents)
      throw Refusal.at('/scope', 'This scope takes the token past 4 KB. Ask for fewer intents, or all.');
    claims.scope = [FULL_SCOPE];
  }

  tx.append({
    kind: 'token',
    by: order.by,
    agent_id: agreement.agent_id,
    jti: order.jti,
    policy: version.name,
    version: version.version,
    digest: version.digest,
    agreement: agreement.record,
    scope: claims.scope,
    narrowed: order.intents && true,
    audience: order.audience,
    purpose: agentContext.purpose,
    expires_at: timestamp(exp * SECOND),
    chain_ends_at: timestamp(order.chainEndsAt),
    signature: order.signature,
    asserted: order.asserted,
    renews: order.renews,
    trust: order.trust,
    changed_duties: orAbsent(dutiesOnAgreement(terms, agentContext)),
    zone_offsets: agentContext.zones.read,
  });
  return claims;
}

function askedTargets({ state }: View, uids: string[] | undefined): readonly Target[] {
  if (!uids) return allTargets(state);
  return uids.map((uid) => {
    const intent = state.intents.of().get(uid);
    if (!intent) throw Refusal.at('/scope', `There is no intent "${uid}".`, 'intent_not_found');
    return targetOf(intent.definition, state.service.issuers);
  });
}
