/** Whom work is counted against: an API key, an agent with a genuine token, or else a network address. */
export interface Sender {
  kind: 'key' | 'agent' | 'anonymous';
  /** Different for each sender, whatever its kind. */
  id: string;
  /** Whether nobody waits for the result any more, so that work which has not begun can be dropped. */
  isGone(): boolean;
}

/** For work that goes on whether or not anyone waits. */
export const senderNamed = (kind: Sender['kind'], name: string): Sender => ({
  kind,
  id: `${kind} ${name}`,
  isGone: () => false,
});
