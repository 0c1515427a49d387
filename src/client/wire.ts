/** What the authority sends, as the library's users see it. These types need no other package's. */

export interface Money {
  /** A decimal, never rounded. */
  amount: string;
  currency: string;
}

export interface Reason {
  message: string;
  rule?: string;
  /** Where in the policy, as a JSON Pointer. */
  pointer?: string;
}

export interface Limit {
  limit: number;
  remaining: number;
  /** RFC 3339; null for a lifetime quota. */
  reset_at: string | null;
  /** Seconds; null for a lifetime quota. */
  period: number | null;
}

export interface Duty {
  id: string;
  action: string;
  state: 'pending' | 'fulfilled' | 'violated';
  kind: 'precondition' | 'on_use' | 'obligation' | 'consequence' | 'remedy';
  /** Whether the agent's own word settles it. */
  declarable: boolean;
  price?: Money;
  due_at?: string;
}

/** The body of a refusal, from the authority or from a guard. */
export interface UimError {
  code: string;
  message: string;
  details?: { record?: number | null; reasons?: Reason[]; limits?: Limit[]; duties?: Duty[] };
}
