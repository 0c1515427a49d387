import { randomUUID } from 'node:crypto';
import { conformanceResult } from '../../server/protocols/uai/codec/compose.js';
import { errorsFrom, isError } from '../../server/protocols/uai/codec/issue.js';
import { validate, type Validation } from '../../server/protocols/uai/codec/validate.js';
import { BadFile, readText } from '../files.js';
import { findingLines, print } from '../print.js';

export interface ValidateOptions {
  at?: number;
  json?: boolean;
}

export async function validateFile(file: string, { at: now = Date.now(), json }: ValidateOptions): Promise<void> {
  const validation = await validationOf(file, now);
  const { issues, artifacts } = validation;
  const errors = issues.filter(isError).length;
  if (errors) process.exitCode = 1;
  if (json) {
    const sender = { issuer: 'urn:pat-authority:validator', message_id: randomUUID(), now };
    console.log(JSON.stringify(conformanceResult(validation, sender), null, 2));
    return;
  }
  print([
    ...issues.flatMap(({ severity, path, ...issue }) => findingLines(severity, [{ file, pointer: path, ...issue }])),
    ...(artifacts ? [`Checksum:       ${artifacts.checksum}`, `Canonical hash: ${artifacts.canonical_hash}`] : []),
    `${errors ? 'Fails' : 'Passes'}. Errors: ${errors}. Warnings: ${issues.length - errors}.`,
  ]);
}

async function validationOf(file: string, now: number): Promise<Validation> {
  try {
    return validate(await readText(file), now);
  } catch (error) {
    if (error instanceof BadFile) return { issues: errorsFrom('invalid_json', error.faults) };
    throw error;
  }
}
