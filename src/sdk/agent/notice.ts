import type { Notice as WireNotice } from '../wire.js';
import { AgentError } from './error.js';
import type { Terms } from './terms.js';

/** New terms that the agent has yet to sign. */
export interface Notice {
  terms: Terms;
  /** From when they bind an agent that has signed them. */
  effectiveAt: Date;
  /** From then on, the terms that it has signed buy no tokens. */
  deadline: Date;
}

export const noticeOf = ({ effective_at, deadline }: WireNotice, terms: Terms): Notice => ({
  terms,
  effectiveAt: new Date(effective_at),
  deadline: new Date(deadline),
});

/** Tells an agent's owner of each notice once. It works in the background, so that no call waits or fails for it. */
export class NoticeWatch {
  private told: string | undefined;
  private lastHint: string | undefined;
  /** To look can take a new token, which must not start another look. */
  private isLooking = false;

  constructor(
    private readonly find: () => Promise<Notice | undefined>,
    private readonly tell: (notice: Notice) => unknown,
  ) {}

  /** A gateway may drop the headers, so each new token is a reason to look. */
  onNewToken(): void {
    if (!this.isLooking) void this.look();
  }

  onAnswer(headers: Headers): void {
    const sunset = headers.get('sunset');
    if (sunset === null || this.isLooking) return;
    // A backend's other links, such as to its next page, differ from call to call.
    const hint = `${sunset} ${/<[^>]*>; rel="sunset"/.exec(headers.get('link') ?? '')?.[0] ?? ''}`;
    if (hint === this.lastHint) return;
    this.lastHint = hint;
    void this.look();
  }

  private async look(): Promise<void> {
    this.isLooking = true;
    try {
      const notice = await this.find().finally(() => (this.isLooking = false));
      const key = notice && `${notice.terms.digest} ${notice.deadline.toISOString()}`;
      if (!notice || key === this.told) return;
      this.told = key;
      await this.tell(notice);
    } catch (error) {
      if (error instanceof AgentError) this.lastHint = undefined;
      else process.emitWarning(error as Error);
    }
  }
}
