/** What an agent is told while it has a newer version to sign. It follows from the state, so no record holds it. */
import { timestamp } from '../../lib/time.js';
import { signingUrl } from '../kernel/ids.js';
import type { PolicyVersionRow, TokenRow } from '../kernel/rows.js';
import type { View } from '../kernel/state.js';
import { hasTakenEffect, newestVersion, versionOnOffer } from '../kernel/versions.js';
import { boundVersion, signedVersions } from './binding.js';
import { rejectionOf, standingAgreement } from './validity.js';

export interface Notice {
  policy: string;
  /** The version to sign, with its digest and the time from which it binds. */
  version: number;
  digest: string;
  effective_at: string;
  /** From then on, what the agent has signed buys no tokens. It may have passed. */
  deadline: string;
  sign_at: string;
}

export function noticeTo(view: View, agentId: string, name: string, issuer: string): Notice | undefined {
  const due = dueFrom(view, agentId, name);
  if (!due) return undefined;
  const { version, digest, effective_at, published_at } = due.next;
  return {
    policy: name,
    version,
    digest,
    effective_at: timestamp(effective_at ?? published_at),
    deadline: timestamp(due.deadline),
    sign_at: signingUrl(issuer, digest),
  };
}

/** A token that is no good learns nothing, since a private policy is kept private by its digest. */
export function noticeOnCall(view: View, token: TokenRow, issuer: string): Notice | undefined {
  const isNewest = view.state.versions.require(token.version_id).ends_at === null;
  return isNewest || rejectionOf(view, token) ? undefined : noticeTo(view, token.agent_id, token.policy, issuer);
}

function dueFrom(view: View, agentId: string, name: string): { next: PolicyVersionRow; deadline: number } | undefined {
  const { state, now } = view;
  const policy = state.policies.of().get(name);
  const bound = boundVersion(view, agentId, name) ?? signedVersions(state, agentId, name).find(Boolean);
  if (!policy || !bound || bound.ends_at === null) return undefined;
  if (!state.agents.require(agentId).policies.includes(name)) return undefined;

  const newest = newestVersion(state, policy);
  const start = newest.effective_at ?? newest.published_at;
  // To sign a pending version is not enough if the agent's own ends before that one begins.
  const leavesGap = !hasTakenEffect(newest, now) && bound.ends_at < start;
  const next = leavesGap ? versionOnOffer(view, policy) : newest;
  if (standingAgreement(state, agentId, next)) return undefined;
  // An early signature that was revoked still closes the way back when its time comes.
  const signedEarly = state.agreements.of(agentId).has(newest.id);
  return { next, deadline: signedEarly ? Math.min(bound.ends_at, start) : bound.ends_at };
}
