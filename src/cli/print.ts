/** All output of commands. Control characters in users' text are replaced, so it cannot forge or reorder lines. */
import { escaped } from '../lib/json/values.js';
import type { Money } from '../lib/money.js';
import type { FileFinding } from './files.js';

const STEERING = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

export interface Output {
  json?: boolean;
}

export const printable = (line: string): string => line.replace(/[\t\r\n]/g, ' ').replace(STEERING, '\uFFFD');

export const print = (lines: readonly string[]): void => console.log(lines.map(printable).join('\n'));

/** For people, on standard error, so that a pipe gets only the result. */
export const remark = (lines: readonly string[]): void => console.error(lines.map(printable).join('\n'));

export const asJson = (value: unknown): string => JSON.stringify(value).replace(STEERING, escaped);

export function show({ json }: Output, result: unknown, lines: readonly string[]): void {
  if (json) console.log(asJson(result));
  else print(lines);
}

/** Writes to standard output, unchanged unless that is a terminal. Waits for a slow pipe, and fails on a closed one. */
export function write(text: string): Promise<void> {
  const shown = process.stdout.isTTY ? text.split(/\r?\n/).map(printable).join('\n') : text;
  return new Promise((resolve, reject) => process.stdout.write(shown, (error) => (error ? reject(error) : resolve())));
}

type Cell = string | number | null | undefined;

export type Columns<Item> = Record<string, (item: Item) => Cell>;

/** The most that a column is padded to. A longer cell may be an id to copy, so it overflows and is not cut. */
const WIDEST = 64;

const textOf = (cell: Cell): string => String(cell ?? '') || '-';

function aligned(rows: readonly string[][], widths: number[] = []): string[] {
  for (const row of rows)
    row.forEach((cell, place) => (widths[place] = Math.max(widths[place] ?? 0, Math.min(cell.length, WIDEST))));
  return rows.map((row) =>
    row
      .map((cell, place) => cell.padEnd(widths[place] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

/** Pass the same `widths` to continue a table, with no second heading. */
export function table<Item>(items: readonly Item[], columns: Columns<Item>, widths: number[] = []): string[] {
  const heading = widths.length || !items.length ? [] : [Object.keys(columns)];
  return aligned(
    [...heading, ...items.map((item) => Object.values(columns).map((cell) => textOf(cell(item))))],
    widths,
  );
}

export const facts = (named: Record<string, Cell>): string[] =>
  aligned(Object.entries(named).map(([name, cell]) => [name, textOf(cell)]));

/** Joins the parts that are not empty, with a blank line between them. */
export const paragraphs = (...parts: (readonly string[])[]): string[] =>
  parts.flatMap((lines) => (lines.length ? ['', ...lines] : [])).slice(1);

export const sums = (amounts: readonly (Money | null)[]): string =>
  amounts.flatMap((money) => (money ? `${money.amount} ${money.currency}` : [])).join(', ');

/** In the form that editors and CI logs turn into links. */
export function findingLines(label: string, findings: readonly FileFinding[]): string[] {
  return findings.flatMap(({ file, line, column = 1, pointer, message, hint }) => [
    `${file}${line === undefined ? '' : `:${line}:${column}`}: ${label}: ${message}`,
    ...(pointer ? [`  at ${pointer}`] : []),
    ...(hint ? [`  ${hint}`] : []),
  ]);
}
