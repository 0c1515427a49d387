/** Checks that ask the replicas, once they are all back. Each gives a line for each violation. */
import Big from 'big.js';
import { verifyCheckpoint } from '../../src/lib/merkle/checkpoint.js';
import { parseVerifierKey } from '../../src/lib/merkle/note.js';
import { verifyConsistency } from '../merkle/verify-consistency.js';
import { owedFor, sumOf, type Entry, type Evidence } from './check-history.js';
import type { Cluster } from './cluster.js';

export type Aftermath = Evidence & { cluster: Cluster };

export async function money({ records, cluster: { replicas } }: Aftermath): Promise<string[]> {
  const total = (some: Entry[]): Big => some.reduce((sum, record) => sum.plus(owedFor(record)), Big(0));
  const violations = [];
  for (const id of new Set(records.flatMap(({ agent_id }) => agent_id ?? []))) {
    const compare = (what: string, told: Entry[], recorded: Big): void => {
      if (!sumOf(told).eq(recorded))
        violations.push(`The ${what} of ${id} is ${sumOf(told)}, and its records give ${recorded}.`);
    };
    const own = records.filter(({ agent_id }) => agent_id === id);
    const { totals } = await replicas[0].must('GET', `/v1/statements?agent_id=${id}`);
    compare('statement', totals, total(own.filter(({ kind }) => kind !== 'payment')));
    for (const replica of replicas)
      compare('balance', (await replica.must('GET', `/v1/agents/${id}/usage`)).balances, total(own));
  }
  return violations;
}

export async function checkpoints({ history, cluster: { replicas } }: Aftermath): Promise<string[]> {
  const [replica] = replicas;
  const key = parseVerifierKey((await replica.must('GET', '/v1/ledger/key')).trim());
  const last = verifyCheckpoint(await replica.must('GET', '/v1/ledger/checkpoint'), key);
  const violations = [];
  for (const note of new Set(history.acknowledged('checkpoint').map(({ body }) => body))) {
    const seen = verifyCheckpoint(note, key);
    const { proof } = (await replica.admin('GET', `/v1/ledger/consistency?from=${seen.size}&to=${last.size}`)).body;
    const path = proof?.map((hash) => Buffer.from(hash, 'base64'));
    if (!path || !verifyConsistency(seen, last, path))
      violations.push(`The ledger does not extend the checkpoint of size ${seen.size}.`);
  }
  return violations;
}

export const recovery = ({ cluster }: Aftermath): string[] => cluster.lapses;

/** `verify` replays the export, and `check` compares the tables with a replay. */
export async function replay({ cluster: { replicas } }: Aftermath): Promise<string[]> {
  const results = await Promise.all([replicas[0].verify(), replicas[1].command('check')]);
  return results.filter(({ code }) => code !== 0).map((result) => JSON.stringify(result));
}
