import { setImmediate } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { keepingProhibitions, refuseUnknownAction } from '../../core/authority/intents.js';
import { convert } from '../../core/import/convert.js';
import type { Conversion, Draft, Skipped } from '../../core/import/draft.js';
import { saveImported, type Candidate, type Saved } from '../../core/import/save.js';
import { Refusal } from '../../core/refusal.js';
import { Ledger } from '../../ledger/ledger.js';
import { BODY_LIMIT } from '../../platform/http/adapter.js';
import { refuseUnstorable } from '../../platform/http/body.js';
import { checked } from '../../platform/http/valid.pipe.js';
import { refuseUncallable, versionsStillSigned } from '../intent-checks.js';
import { IntentBody } from '../intent.dto.js';
import type { ImportQuery } from './import.dto.js';

export interface ImportReport extends Saved, Pick<Conversion, 'format' | 'warnings'> {
  dry_run: boolean;
}

/** Thrown from a command, so that the ledger drops its records. */
class Rehearsed extends Error {
  constructor(readonly saved: Saved) {
    super();
  }
}

@Injectable()
export class Importer {
  constructor(
    private readonly ledger: Ledger,
    private readonly dataSource: DataSource,
  ) {}

  async import(text: string, { dry_run = false, ...options }: ImportQuery, by: string): Promise<ImportReport> {
    if (options.server && !URL.canParse(options.server)) throw Refusal.at('/server', '`server` is not a URL.');
    const { format, drafts, skipped, warnings } = convert(text, options);
    const candidates = await sift(drafts, skipped);
    if (!candidates.length) {
      const reasons = new Set(skipped.map(({ reason }) => reason));
      const errors = ['Nothing in the document can be imported.', ...reasons].map((message) => ({
        pointer: '',
        message,
      }));
      throw Refusal.listing('invalid_request', errors, { skipped });
    }
    const stillSigned = await versionsStillSigned(this.dataSource);
    const saved = await this.ledger
      .run((tx) => {
        const outcome = keepingProhibitions(tx, stillSigned, () => saveImported(tx, format, candidates, by));
        if (dry_run) throw new Rehearsed(outcome);
        return outcome;
      })
      .catch((error: unknown) => {
        if (error instanceof Rehearsed) return error.saved;
        throw error;
      });
    return { format, dry_run, ...saved, skipped: [...skipped, ...saved.skipped], warnings };
  }
}

/** Gives the drafts that `PUT /v1/intents/{uid}` would take, and adds the others to `skipped`. */
async function sift(drafts: readonly Draft[], skipped: Skipped[]): Promise<Candidate[]> {
  const candidates = new Map<string, Candidate>();
  for (const { source, body, warnings } of drafts) {
    // A large document gives way to live calls.
    await setImmediate();
    try {
      const intent = intentIn(body);
      const rival = candidates.get(intent.intent_uid);
      if (rival) throw Refusal.at('/intent_uid', `${rival.source} has the same UID, "${intent.intent_uid}".`);
      candidates.set(intent.intent_uid, { source, intent, warnings });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      skipped.push({ source, reason: error.message });
    }
  }
  return [...candidates.values()];
}

function intentIn(body: Draft['body']): Candidate['intent'] {
  refuseUnstorable(body);
  if (JSON.stringify(body).length > BODY_LIMIT)
    throw Refusal.at('', `As an intent it is over ${BODY_LIMIT / 1024} KiB.`);
  const given = checked(IntentBody, body);
  const { intent_uid, input_parameters = [], output_parameters = [], ...rest } = given;
  if (!intent_uid) throw Refusal.at('/intent_uid', '`intent_uid` is required.');
  refuseUnknownAction(given.action);
  refuseUncallable(given);
  return { intent_uid, ...rest, input_parameters, output_parameters };
}
