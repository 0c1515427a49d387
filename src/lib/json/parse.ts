/** Strict JSON that loses nothing: what `JSON.parse` would drop or round without a word is a fault here. */
import Big from 'big.js';
import { printParseErrorCode, visit, type JSONPath } from 'jsonc-parser';
import type { Finding } from '../odrl/model.js';
import { childPointer } from './pointer.js';
import { SourceMap, type Position, type TextRange } from './source-map.js';

const MAX_JSON_DEPTH = 128;
const MAX_FAULTS = 100;
const LONG_POINTER = 4096;

export interface ParsedJson {
  /** `undefined` when the text could not be read to its end. */
  value: unknown;
  faults: Finding[];
  /** Lines, columns and offsets count from after the byte-order mark. */
  locate: (pointer: string) => Position | undefined;
  spanOf: (pointer: string) => TextRange | undefined;
}

type Container = Record<string, unknown> | unknown[];

const SYNTAX_ERRORS: Partial<Record<ReturnType<typeof printParseErrorCode>, [cause: string, hint?: string]>> = {
  InvalidSymbol: ['unexpected text', 'Put keys and strings in straight double quotes.'],
  PropertyNameExpected: ['a key is expected', 'Remove a comma before `}`.'],
  ValueExpected: ['a value is expected', 'Give a value, or remove a comma before `]`.'],
  ColonExpected: ['a colon is expected'],
  CommaExpected: ['a comma is expected'],
  CloseBraceExpected: ['a closing `}` is missing'],
  CloseBracketExpected: ['a closing `]` is missing'],
  EndOfFileExpected: ['more text follows the document'],
  InvalidCommentToken: ['JSON has no comments', 'Remove the comment.'],
  UnexpectedEndOfString: ['a string is not closed on its line'],
  InvalidCharacter: ['a string holds a control character', 'Write it as an escape, such as `\\t`.'],
  InvalidEscapeCharacter: ['a string holds an unknown escape', 'Write a backslash as `\\\\`.'],
};

export const withoutBom = (text: string): string => text.replace(/^\uFEFF/, '');

/** Text for a message: in backticks, cut short, and safe to store whatever it held. */
export function quote(text: string): string {
  const shown = text.length > 100 ? `${text.slice(0, 100)}…` : text;
  return `\`${shown.toWellFormed().replace(/\p{Cc}/gu, '\uFFFD')}\``;
}

const isExact = (number: number, written: string): boolean =>
  String(number) === written || (Number.isFinite(number) && new Big(written).eq(number));

/** Thrown to leave the parser, which would otherwise recover and go on. */
class Stop extends Error {}

class Builder {
  readonly faults: Finding[] = [];
  root: unknown;
  private readonly open: Container[] = [];
  private readonly path: JSONPath = [];

  constructor(
    private readonly text: string,
    private readonly map: SourceMap,
  ) {}

  begin(container: Container, offset: number): void {
    this.add(container);
    if (this.open.push(container) <= MAX_JSON_DEPTH) return;
    this.stop(offset, `The document is nested more than ${MAX_JSON_DEPTH} levels deep.`, 'Flatten it.');
  }

  end(): void {
    this.open.pop();
    this.path.length = this.open.length;
  }

  key(key: string, offset: number): void {
    this.path[this.open.length - 1] = key;
    this.checkText(key, offset);
    if (!Object.hasOwn(this.open.at(-1) ?? {}, key)) return;
    this.fault(offset, `The key ${quote(key)} is repeated.`, 'Keep one, and put several values in a list.');
  }

  literal(value: unknown, offset: number, length: number): void {
    this.add(value);
    if (typeof value === 'string') this.checkText(value, offset);
    if (typeof value !== 'number') return;
    const written = this.text.slice(offset, offset + length);
    if (isExact(value, written)) return;
    this.fault(offset, `The number ${quote(written)} cannot be held exactly.`, 'Write it as a string.');
  }

  stop(offset: number, message: string, hint?: string): never {
    this.fault(offset, message, hint);
    throw new Stop();
  }

  private add(value: unknown): void {
    const parent = this.open.at(-1);
    const level = this.open.length - 1;
    if (!parent) this.root = value;
    else if (Array.isArray(parent)) this.path[level] = parent.push(value) - 1;
    // Assigning to `__proto__` would set the prototype.
    else
      Object.defineProperty(parent, this.path[level] ?? '', {
        value,
        enumerable: true,
        writable: true,
        configurable: true,
      });
  }

  private checkText(text: string, offset: number): void {
    if (text.includes('\0')) this.fault(offset, 'The text holds a NUL character.', 'Remove `\\u0000`.');
    if (!text.isWellFormed()) this.fault(offset, 'The text holds half of a surrogate pair.', 'Complete or remove it.');
  }

  private fault(offset: number, message: string, hint?: string): void {
    const pointer = this.path.reduce<string>(childPointer, '');
    this.faults.push({ pointer, message, hint, ...this.map.positionAt(offset) });
    // Every further fault under an enormous key would repeat it.
    if (this.faults.length >= MAX_FAULTS || pointer.length > LONG_POINTER) throw new Stop();
  }
}

export function parseJson(input: string): ParsedJson {
  const text = withoutBom(input);
  const map = new SourceMap(text);
  const builder = new Builder(text, map);
  try {
    visit(
      text,
      {
        onObjectBegin: (offset) => builder.begin({}, offset),
        onArrayBegin: (offset) => builder.begin([], offset),
        onObjectEnd: () => builder.end(),
        onArrayEnd: () => builder.end(),
        onObjectProperty: (key, offset) => builder.key(key, offset),
        onLiteralValue: (value, offset, length) => builder.literal(value, offset, length),
        onError: (code, offset) => {
          if (!text.trim()) builder.stop(0, 'The document is empty.');
          const [cause, hint] = SYNTAX_ERRORS[printParseErrorCode(code)] ?? ['a number or an escape is malformed'];
          builder.stop(offset, `This is not valid JSON: ${cause}.`, hint);
        },
      },
      { disallowComments: true },
    );
  } catch (error) {
    if (!(error instanceof Stop)) throw error;
    return { value: undefined, faults: builder.faults, locate: () => undefined, spanOf: () => undefined };
  }
  return {
    value: builder.root,
    faults: builder.faults,
    locate: (pointer) => map.locate(pointer),
    spanOf: (pointer) => map.spanOf(pointer),
  };
}
