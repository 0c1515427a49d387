import type { MigrationInterface, QueryRunner } from 'typeorm';
import { ENROLMENT_SOURCES } from './second-schema/enrolments.js';
import {
  DEDUP_KEYS,
  FASTER_COMPRESSION,
  REFUSED_TOTALS,
  STOP_FIRST_RELEASE,
  VERSIONS,
} from './second-schema/ledger.js';
import { LINEAGE } from './second-schema/lineage.js';
import { VERSION_TIMES } from './second-schema/policies.js';
import { UAI_RESULTS, UAI_USAGE } from './second-schema/uai.js';

export class SecondSchema1799020800000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    for (const part of [
      STOP_FIRST_RELEASE,
      VERSIONS,
      DEDUP_KEYS,
      FASTER_COMPRESSION,
      REFUSED_TOTALS,
      ENROLMENT_SOURCES,
      UAI_RESULTS,
      UAI_USAGE,
      LINEAGE,
      VERSION_TIMES,
    ])
      await runner.query(part);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('A migration is never undone. Restore a backup instead.'));
  }
}
