import type { FileFinding } from './files.js';

/** A file's text can reach a message, and must not steer the terminal or start a line of its own. */
const printable = (line: string): string => line.replace(/[\t\r\n]/g, ' ').replace(/\p{Cc}/gu, '\uFFFD');

export const print = (lines: readonly string[]): void => console.log(lines.map(printable).join('\n'));

/** In the form that editors and CI logs turn into links. */
export function findingLines(label: string, findings: readonly FileFinding[]): string[] {
  return findings.flatMap(({ file, line, column = 1, pointer, message, hint }) => [
    `${file}${line === undefined ? '' : `:${line}:${column}`}: ${label}: ${message}`,
    ...(pointer ? [`  at ${pointer}`] : []),
    ...(hint ? [`  ${hint}`] : []),
  ]);
}
