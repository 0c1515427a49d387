import type { Static } from '@sinclair/typebox';
import type { DraftView } from '../../server/api/audit/audit.dto.js';
import { parseJson } from '../../lib/json/parse.js';
import { counted } from '../../lib/odrl/describe/words.js';
import { Api, ApiError, route } from '../api.js';
import type { Period } from '../command.js';
import { BadFile, inFile, readText } from '../files.js';
import { paragraphs, show, sums, table, type Output } from '../print.js';

type Replayed = Static<typeof DraftView>;

export async function replay(file: string, options: Output & Period & { name: string }): Promise<void> {
  const { name, from, to } = options;
  const { value: policy, faults, locate } = parseJson(await readText(file));
  if (faults.length) throw new BadFile(inFile(file, faults));
  const replayed = await Api.fromEnvironment()
    .json<Replayed>('POST', route`/v1/policies/${name}/replay`, { policy, from, to })
    .catch((error: unknown) => {
      if (!(error instanceof ApiError) || error.problem.code !== 'invalid_policy') throw error;
      // The server places each fault in the request, and not in the file.
      const placed = (error.problem.errors ?? []).map(({ pointer: inBody, message, hint }) => {
        const pointer = inBody.replace(/^\/policy/, '');
        return { pointer, message, hint, ...locate(pointer) };
      });
      throw new BadFile(inFile(file, placed));
    });
  show(options, replayed, linesOf(replayed));
}

const verdictOf = ({ allowed, code, charges }: Replayed['examples'][number]['draft']): string =>
  allowed ? `allowed ${sums(charges)}`.trim() : `denied ${code ?? ''}`;

const linesOf = ({ from, to, replayed, changed, examples, totals, ...kinds }: Replayed): string[] =>
  paragraphs(
    [
      `The draft changes ${changed} of ${counted(replayed, 'decision')} from ${from} to ${to}.`,
      `Newly denied: ${kinds.newly_denied}. Newly allowed: ${kinds.newly_allowed}. Charged otherwise: ${kinds.charged_otherwise}.`,
    ],
    table(totals, {
      CURRENCY: ({ currency }) => currency,
      RECORDED: ({ recorded }) => recorded,
      DRAFT: ({ draft }) => draft,
      DIFFERENCE: ({ difference }) => difference,
    }),
    table(examples, {
      'FOR EXAMPLE': ({ record }) => `record ${record}`,
      AGENT: ({ agent_id }) => agent_id,
      INTENT: ({ intent_uid }) => intent_uid,
      RECORDED: ({ recorded }) => verdictOf(recorded),
      DRAFT: ({ draft }) => verdictOf(draft),
    }),
  );
