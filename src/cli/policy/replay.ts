import { parseJson } from '../../lib/json/parse.js';
import { counted } from '../../lib/odrl/describe/words.js';
import { ApiError } from '../../sdk/api/client.js';
import type { ResponseOf } from '../../sdk/api/types.js';
import { Api } from '../api.js';
import type { TimeRange } from '../command.js';
import { BadFile, inFile, readText } from '../files.js';
import { paragraphs, show, sums, table, type Output } from '../print.js';

type Replayed = ResponseOf<'/v1/policies/{name}/replay', 'post'>;

export async function replay(
  file: string,
  options: Output & TimeRange & { name: string; reset?: boolean },
): Promise<void> {
  const { name, from, to, reset } = options;
  const { value: policy, faults, locate } = parseJson(await readText(file));
  if (faults.length) throw new BadFile(inFile(file, faults));
  const replayed = await Api.fromEnvironment()
    .json('post', '/v1/policies/{name}/replay', {
      params: { path: { name } },
      body: { policy: policy as Record<string, unknown>, from, to, reset },
    })
    .catch((error: unknown) => {
      if (!(error instanceof ApiError) || error.problem.code !== 'invalid_policy') throw error;
      // The server's pointers are into the request body, so each is turned into a place in the file.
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
    kinds.starts_afresh,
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
