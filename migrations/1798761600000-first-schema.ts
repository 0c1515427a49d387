import type { MigrationInterface, QueryRunner } from 'typeorm';
import { ACTIVITY } from './first-schema/activity.js';
import { AGENTS } from './first-schema/agents.js';
import { CATALOG, INTENT_SEARCH } from './first-schema/catalog.js';
import { GRANTS, VIEWS } from './first-schema/grants.js';
import { KEYS } from './first-schema/keys.js';
import { APPEND_ONLY, LEDGER } from './first-schema/ledger.js';
import { POLICIES } from './first-schema/policies.js';
import { UAI } from './first-schema/uai.js';
import { USAGE } from './first-schema/usage.js';

export class FirstSchema1798761600000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    for (const part of [
      LEDGER,
      APPEND_ONLY,
      KEYS,
      CATALOG,
      INTENT_SEARCH,
      POLICIES,
      AGENTS,
      GRANTS,
      VIEWS,
      USAGE,
      UAI,
      ACTIVITY,
    ])
      await runner.query(part);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('The first schema is never undone: that would erase the ledger.'));
  }
}
