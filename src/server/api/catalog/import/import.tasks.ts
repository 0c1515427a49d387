/** Run on a worker thread: a document can be megabytes of YAML. */
import 'reflect-metadata';
import { refuseUnknownAction } from '../../../../domain/catalog/intent.js';
import { convert } from '../../../../domain/catalog/import/convert.js';
import type { Conversion, Draft, ImportOptions, Skipped } from '../../../../domain/catalog/import/draft.js';
import type { Candidate } from '../../../../domain/catalog/import/save.js';
import { Refusal } from '../../../../lib/refusal.js';
import { BODY_LIMIT, refuseUnstorable } from '../../../http/body.js';
import { checked } from '../../../http/valid.pipe.js';
import { refuseUncallable } from '../intent-checks.js';
import { IntentBody } from '../intent.dto.js';

export function read({
  text,
  options,
}: {
  text: string;
  options: ImportOptions;
}): Omit<Conversion, 'drafts'> & { candidates: Candidate[] } {
  const { format, drafts, skipped, warnings } = convert(text, options);
  const candidates = sift(drafts, skipped);
  if (!candidates.length) {
    const reasons = new Set(skipped.map(({ reason }) => reason));
    const errors = ['Nothing in the document can be imported.', ...reasons].map((message) => ({
      pointer: '',
      message,
    }));
    throw Refusal.listing('invalid_request', errors, { skipped });
  }
  // References let a small document stand for intents of any size, and they are all stored in one commit.
  let characters = 0;
  for (const { intent } of candidates) {
    characters += JSON.stringify(intent).length;
    if (characters > LARGEST_IMPORT)
      throw new Refusal(
        'too_large',
        `Written out, the intents are larger than ${LARGEST_IMPORT / 2 ** 20} MiB. Split the document.`,
      );
  }
  return { format, candidates, skipped, warnings };
}

const LARGEST_IMPORT = 32 * 2 ** 20;

/** Gives the drafts that `PUT /v1/intents/{uid}` would take, and adds the others to `skipped`. */
function sift(drafts: readonly Draft[], skipped: Skipped[]): Candidate[] {
  const candidates = new Map<string, Candidate>();
  for (const { source, body, warnings } of drafts) {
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
