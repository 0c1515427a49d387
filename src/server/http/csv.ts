import { stringify } from 'csv-stringify/sync';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Steps } from '../../lib/steps.js';
import { inTurns } from '../../platform/fairness/turns.js';

export const CSV = 'text/csv';

export const wantsCsv = (request: FastifyRequest): boolean => request.headers.accept?.includes(CSV) ?? false;

/** A spreadsheet runs a cell that starts like a formula. An apostrophe keeps it text, and a negative amount needs none. */
const asText = (cell: string): string =>
  /^\s*[=+\-@＝＋－＠]|^[\t\r]/.test(cell) && !/^-\d+(\.\d+)?$/.test(cell) ? `'${cell}` : cell;

const ROWS_IN_STEP = 200;

function* csvInSteps(columns: readonly string[], rows: object[]): Steps<Buffer> {
  const parts = [Buffer.from(toCsv(columns, [], true))];
  for (let start = 0; start < rows.length; start += ROWS_IN_STEP) {
    parts.push(Buffer.from(toCsv(columns, rows.slice(start, start + ROWS_IN_STEP), false)));
    yield;
  }
  return Buffer.concat(parts);
}

function toCsv(columns: readonly string[], rows: object[], header: boolean): string {
  return stringify(rows, {
    header,
    columns,
    record_delimiter: 'windows',
    quoted_match: /[\r\n;\t]/,
    cast: { string: asText, boolean: String },
  });
}

export function sendsCsv(reply: FastifyReply, columns: readonly string[], rows: object[]): Promise<Buffer> {
  reply.type(`${CSV}; charset=utf-8; header=present`);
  return inTurns(csvInSteps(columns, rows));
}
