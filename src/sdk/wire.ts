/** What the authority sends, as the library's users see it. These types need no other package's. */
import type { Limit, Reason } from '../domain/terms/call.js';
import type { Money } from '../lib/money.js';

export type { Limit, Money, Reason };

export interface Duty {
  id: string;
  action: string;
  state: 'pending' | 'fulfilled' | 'violated';
  kind: 'precondition' | 'on_use' | 'obligation' | 'consequence' | 'remedy';
  /** Whether the agent can fulfil it by declaring that it has. */
  declarable: boolean;
  price?: Money;
  due_at?: string;
}

/** The agent has a newer version to sign. */
export interface Notice {
  policy: string;
  version: number;
  digest: string;
  effective_at: string;
  deadline: string;
  sign_at: string;
}

/** The body of a refusal, from the authority or from a guard. */
export interface UimError {
  code: string;
  message: string;
  details?: { record?: number | null; reasons?: Reason[]; limits?: Limit[]; duties?: Duty[] };
}
