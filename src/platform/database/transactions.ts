/**
 * The start of each transaction that takes a lock. The database then ends it if its replica freezes, whether between
 * statements or while a result is being sent to it. Set in the transaction, as a pooler passes on nothing else.
 */
export const endIfFrozen = (seconds: number): string =>
  ['idle_in_transaction_session_timeout', 'tcp_user_timeout']
    .map((setting) => `SET LOCAL ${setting} = '${seconds}s'`)
    .join('; ');
