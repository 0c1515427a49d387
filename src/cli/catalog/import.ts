import { LARGEST_DOCUMENT, type ImportOptions } from '../../domain/catalog/import/draft.js';
import { asText } from '../../sdk/api/client.js';
import type { ResponseOf } from '../../sdk/api/types.js';
import { Api } from '../api.js';
import { BadFile, readText } from '../files.js';
import { paragraphs, show, table, type Output } from '../print.js';
import { EXIT } from '../run.js';
import { endpointOf } from './intents.js';

type ImportReport = ResponseOf<'/v1/intents/import', 'post'>;

const OUTCOMES = ['created', 'changed', 'unchanged'] as const;

export async function importIntents(
  file: string,
  options: Output & ImportOptions & { dryRun?: boolean; allowSkipped?: boolean },
): Promise<void> {
  const { server, namespace, dryRun: dry_run } = options;
  const text = await readText(file);
  // A server hangs up on a body that is too large, often before its reason can be read.
  if (Buffer.byteLength(text) > LARGEST_DOCUMENT)
    throw new BadFile([
      { file, pointer: '', message: `The file is over ${LARGEST_DOCUMENT / 2 ** 20} MiB. Split it.` },
    ]);
  const report = await Api.fromEnvironment().json('post', '/v1/intents/import', {
    params: { query: { server, namespace, dry_run } },
    ...asText(text),
  });
  if (report.skipped.length && !options.allowSkipped) process.exitCode = EXIT.unfinished;
  show(options, report, linesOf(report));
}

function linesOf(report: ImportReport): string[] {
  const intents = OUTCOMES.flatMap((outcome) => report[outcome].map((intent) => ({ outcome, ...intent })));
  const counts = [...OUTCOMES, 'skipped' as const].map((outcome) => `${report[outcome].length} ${outcome}`);
  return paragraphs(
    table(intents, { RESULT: ({ outcome }) => outcome, UID: ({ intent_uid }) => intent_uid, ENDPOINT: endpointOf }),
    [
      ...report.warnings.map((warning) => `warning: ${warning}`),
      ...intents.flatMap(({ source, warnings }) => warnings.map((warning) => `warning: ${source}: ${warning}`)),
      ...report.skipped.map(({ source, reason }) => `skipped: ${source}: ${reason}`),
    ],
    [`${counts.join(', ')}.${report.dry_run ? ' This was a dry run, so nothing is stored.' : ''}`],
  );
}
