/** An OpenAPI 3 document or a UIM agents.json, in JSON or YAML, as intents. Nothing is fetched. */
import { CORE_SCHEMA, load, mergeTag, YAMLException } from 'js-yaml';
import { isPlainObject } from '../../../lib/json/values.js';
import { parseJson, quote, withoutBom } from '../../../lib/json/parse.js';
import { Refusal } from '../../../lib/refusal.js';
import { fromAgentsFile } from './agents-file.js';
import { trimmedText, type Conversion, type ImportOptions } from './draft.js';
import { fromOpenApi } from './openapi.js';

const DEEPEST = 100;
/** How many values aliases may add to those that are written out. */
const ALIASED_VALUES = 1_000_000;
const CHARACTERS_PER_VALUE = 16;

const SCHEMA = CORE_SCHEMA.withTags(mergeTag);

export function convert(text: string, options: ImportOptions = {}): Conversion {
  if (/^\s*\{/.test(text)) requireJson(withoutBom(text));
  const document = parse(text);
  refuseAliasBomb(document, text.length + ALIASED_VALUES);
  if (isPlainObject(document)) {
    const version = trimmedText(document.openapi ?? document.swagger);
    if (/^3(?:\.[01](?:\.|$)|$)/.test(version)) return fromOpenApi(document, options);
    if (version) throw unreadable(`This is OpenAPI ${quote(version)}. Convert it to 3.0 or 3.1 first.`);
    if (Array.isArray(document.intents)) return fromAgentsFile(document, options);
  }
  throw unreadable(
    'This is neither an OpenAPI document, which has `openapi`, nor an agents.json, which lists `intents`.',
  );
}

const unreadable = (message: string): Refusal => new Refusal('malformed', message);

/** As YAML, a `//` comment in JSON would become part of the next key. */
function requireJson(text: string): void {
  try {
    JSON.parse(text);
  } catch {
    const { line = 1, column = 1, message = '', hint = '' } = parseJson(text).faults.at(-1) ?? {};
    throw unreadable(`At line ${line}, column ${column}: ${message} ${hint}`.trim());
  }
}

/** JSON is YAML too, and this parser refuses the repeated key that `JSON.parse` would lose. */
function parse(text: string): unknown {
  try {
    return load(text, { schema: SCHEMA, maxDepth: DEEPEST, maxTotalMergeKeys: ALIASED_VALUES });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const { mark } = error;
    const place = mark ? ` at line ${mark.line + 1}, ${quote(text.split('\n')[mark.line]?.trim() ?? '')}` : '';
    throw unreadable(`The document is not valid JSON or YAML${place}: ${error.reason.slice(0, 200)}.`);
  }
}

/** The parser shares what an alias names, so a small text can stand for a vast or endless document. */
function refuseAliasBomb(document: unknown, allowance: number): void {
  const visit = (value: unknown, depth: number): void => {
    allowance -= 1 + (typeof value === 'string' ? value.length / CHARACTERS_PER_VALUE : 0);
    if (allowance < 0 || depth > DEEPEST)
      throw new Refusal('too_large', 'The YAML aliases repeat too much, or hold themselves. Use `$ref` instead.');
    if (typeof value === 'object' && value !== null)
      for (const member of Object.values(value)) visit(member, depth + 1);
  };
  visit(document, 0);
}
