/** The grants that still hold, as SQL, for counting many at once. No decision reads these. */

import { State } from '../../domain/kernel/state.js';
import { REVOKED_THROUGH } from '../../domain/tokens/validity.js';
import { NOW } from '../database/time.js';

const tables = new State(true);

function unrevoked(isToken: boolean): string {
  const joins = REVOKED_THROUGH.filter(({ tokensOnly }) => isToken || !tokensOnly).map(({ member, table }) => {
    const { name, keyColumn } = tables[table];
    return `JOIN ${name} by_${member} ON by_${member}.${keyColumn} = g.${member} AND by_${member}.revoked_record <= g.record`;
  });
  return `${(isToken ? tables.tokens : tables.agreements).name} g ${joins.join(' ')}`;
}

export const STANDING_AGREEMENTS = `(SELECT g.* FROM ${unrevoked(false)})`;

/** With the `key_thumbprint` of each one's agent. */
export const LIVE_TOKENS = `(SELECT g.*, by_agent_id.key_thumbprint FROM ${unrevoked(true)} WHERE g.expires_at > ${NOW})`;
