import { decodeJwt } from 'jose';
import { SECOND } from '../../lib/time.js';
import { AgentError } from './error.js';

/** The fraction of its lifetime after which a token is replaced. */
const RENEW_AFTER = 0.8;

export interface Held {
  token: string;
  signsCalls: boolean;
  /** The authority's clock less ours, in milliseconds. */
  skew: number;
  /** By our clock. */
  expiresAt: number;
  renewAt: number;
}

/** For a token that has just been issued. */
export function hold(token: string, signsCalls: boolean): Held {
  const { iat = 0, exp = 0 } = decodeJwt(token);
  const [now, life] = [Date.now(), (exp - iat) * SECOND];
  // `iat` is rounded down, so up to a second of the life may be gone.
  const left = Math.max(life - SECOND, life / 2);
  return { token, signsCalls, skew: iat * SECOND - now, expiresAt: now + left, renewAt: now + left * RENEW_AFTER };
}

export interface TokenSources {
  sign: () => Promise<Held>;
  renew: (held: Held) => Promise<Held>;
  /** Called once a new token is at hand. */
  onNew: () => void;
}

/** Keeps one valid token. Renewing a token twice revokes its chain, so a renewal is never retried, even if it fails. */
export class TokenHolder {
  private held: Held | undefined;
  private coming: Promise<Held> | undefined;

  constructor(private readonly sources: TokenSources) {}

  async current(): Promise<Held> {
    if (this.held && Date.now() < this.held.renewAt) return this.held;
    return (this.coming ??= this.replace().finally(() => (this.coming = undefined)));
  }

  keep(held: Held): Held {
    this.held = held;
    this.sources.onNew();
    return held;
  }

  /** Forgets a token that was refused, unless another call has replaced it already. */
  drop(refused: Held): void {
    if (this.held === refused) this.held = undefined;
  }

  private async replace(): Promise<Held> {
    const old = this.held;
    if (!old || Date.now() >= old.expiresAt) return this.keep(await this.sources.sign());
    old.renewAt = old.expiresAt;
    try {
      return this.keep(await this.sources.renew(old).catch(() => this.sources.sign()));
    } catch (error) {
      // Keep using the old token, under the terms already accepted. The error surfaces when that token expires.
      if (error instanceof AgentError && Date.now() < old.expiresAt) return old;
      throw error;
    }
  }
}
