import { stringify } from 'csv-stringify/sync';
import type { FastifyReply, FastifyRequest } from 'fastify';

export const CSV = 'text/csv';

export const wantsCsv = (request: FastifyRequest): boolean => request.headers.accept?.includes(CSV) ?? false;

/** A spreadsheet runs a cell that starts like a formula. An apostrophe keeps it text, and a negative amount needs none. */
const asText = (cell: string): string =>
  /^\s*[=+\-@＝＋－＠]|^[\t\r]/.test(cell) && !/^-\d+(\.\d+)?$/.test(cell) ? `'${cell}` : cell;

function toCsv(columns: readonly string[], rows: object[]): string {
  return stringify(rows, {
    header: true,
    columns,
    record_delimiter: 'windows',
    quoted_match: /[\r\n;\t]/,
    cast: { string: asText, boolean: String },
  });
}

export function sendsCsv(reply: FastifyReply, columns: readonly string[], rows: object[]): string {
  reply.type(`${CSV}; charset=utf-8; header=present`);
  return toCsv(columns, rows);
}
