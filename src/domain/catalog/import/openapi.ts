/** Each operation of an OpenAPI 3.0 or 3.1 document, as an intent. */
import { digestOf } from '../../../lib/digest.js';
import { quote } from '../../../lib/json/parse.js';
import { METHODS } from '../parameters/backend-request.js';
import { Refusal } from '../../../lib/refusal.js';
import {
  descriptionOf,
  limitCount,
  listOf,
  trimmedText,
  unlessUnusable,
  Unusable,
  type Conversion,
  type Draft,
  type ImportOptions,
  type Members,
  type Skipped,
} from './draft.js';
import { OperationReader, type Operation } from './operation.js';
import { References } from './references.js';
import { Schemas } from './schemas.js';

const ABOUT_A_PATH = /^(?:summary|description|servers|parameters|x-.*)$/;
const LONGEST_NAME = 100;
const LONGEST_URL = 2048;

export function fromOpenApi(document: Members, options: ImportOptions): Conversion {
  const references = new References(document);
  const schemas = new Schemas(references);
  const skipped: Skipped[] = [];
  const operations = operationsOf(document, references, skipped);
  const names = namesOf(operations);

  const draftOf = (operation: Operation): Draft => {
    const { members, pathItem } = operation;
    const [first] = [members.servers, pathItem.servers, document.servers].flatMap(
      (servers) => listOf(servers)[0] ?? [],
    );
    const base = baseUrlOf(references.membersOf(first), options.server, references);
    const reader = new OperationReader(references, schemas, operation);
    const { warnings } = reader;
    const source = routeOf(operation);
    const name = names.get(operation) ?? '';
    if (name !== plainNameOf(operation))
      warnings.push(`Another operation is also named ${quote(plainNameOf(operation))}.`);
    const texts = new Set([members.summary ?? pathItem.summary, members.description].map(trimmedText).filter(Boolean));
    const body = {
      intent_uid: `${options.namespace ?? base.hostname.replace(/[^a-z0-9.-]/g, '-')}:${name}:v1`,
      intent_name: name,
      description: descriptionOf([...texts].join('\n\n') || source, 'the operation', warnings),
      ...reader.read(base.origin + base.pathname.replace(/\/$/, '')),
      ...(Array.isArray(members.tags) && { tags: members.tags.map(trimmedText) }),
    };
    references.spend(listOf(members.tags).length + [...texts].join().length / 16);
    return { source, body, warnings };
  };

  const drafts = operations.flatMap((operation) =>
    unlessUnusable(
      () => [draftOf(operation)],
      (reason) => skip(skipped, routeOf(operation), reason),
    ),
  );
  const hasChoice = listOf(document.servers).length > 1 && !options.server;
  const warnings = hasChoice
    ? ['The document lists several servers, and the first is used. `server` names another.']
    : [];
  return { format: 'openapi', drafts, skipped, warnings };
}

const routeOf = ({ method, path }: Operation): string => `${method} ${path}`;

function skip(skipped: Skipped[], source: string, reason: string): [] {
  limitCount(skipped.push({ source: source.slice(0, LONGEST_URL), reason }));
  return [];
}

function operationsOf(document: Members, references: References, skipped: Skipped[]): Operation[] {
  const operations: Operation[] = [];
  for (const [path, given] of Object.entries(references.membersOf(document.paths))) {
    if (path.startsWith('x-')) continue;
    const pathItem = unlessUnusable<Members>(
      () => {
        if (!/^\/[^?#]*$/.test(path) || path.length > LONGEST_URL)
          throw new Unusable(`A path starts with /, holds no ? or #, and has at most ${LONGEST_URL} characters.`);
        return references.follow(given);
      },
      (reason) => Object.fromEntries(skip(skipped, path, reason)),
    );
    for (const [key, members] of Object.entries(pathItem)) {
      if (ABOUT_A_PATH.test(key)) continue;
      const operation = { method: key.toUpperCase(), path, pathItem, members: references.membersOf(members) };
      if (METHODS.includes(operation.method)) limitCount(operations.push(operation));
      else skip(skipped, routeOf(operation), `An intent's method is one of ${METHODS.join(', ')}.`);
    }
  }
  for (const name of Object.keys(references.membersOf(document.webhooks)))
    skip(skipped, `webhook ${name}`, 'The service sends a webhook, so no agent calls it.');
  if (!operations.length && !skipped.length)
    throw new Refusal('malformed', 'The document has no operations in `paths`.');
  return operations;
}

const asName = (text: string): string =>
  (
    text
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .match(/[\w-]+/g) ?? []
  )
    .join('-')
    .slice(0, LONGEST_NAME);

const plainNameOf = ({ method, path, members }: Operation): string =>
  asName(trimmedText(members.operationId).slice(0, LONGEST_URL)) ||
  asName(`${method.toLowerCase()} ${path.replaceAll('{', ' by ')}`);

/**
 * Policies name intents, so a name never depends on the order of operations: all that share one get a suffix from the
 * hash of their route.
 */
function namesOf(operations: Operation[]): Map<Operation, string> {
  const names = new Map(operations.map((operation) => [operation, plainNameOf(operation)]));
  const uses = new Map<string, number>();
  for (const name of names.values()) uses.set(name, (uses.get(name) ?? 0) + 1);
  for (const [operation, name] of names)
    if (uses.get(name) !== 1) names.set(operation, `${name}-${digestOf(routeOf(operation)).slice(-8)}`);
  return names;
}

/**
 * `instead` replaces the document's server. If that server is relative and `instead` has no path, the two are joined.
 */
function baseUrlOf(server: Members, instead: string | undefined, references: References): URL {
  const given = instead === undefined ? undefined : new URL(instead);
  const template = trimmedText(server.url).slice(0, LONGEST_URL);
  if (given && (given.pathname !== '/' || !/^\.?\/(?!\/)/.test(template))) return given;
  const variables = references.membersOf(server.variables);
  const written = template.replace(/\{([^{}]*)\}/g, (_, name: string) => {
    const value = references.membersOf(Object.hasOwn(variables, name) && variables[name]).default;
    if (value === undefined)
      throw new Unusable(`The server's variable ${quote(name)} has no default. Give \`server\`.`);
    return trimmedText(value).slice(0, LONGEST_URL);
  });
  references.spend(written.length / 16);
  const url = URL.parse(written, instead);
  if (url && /^https?:$/.test(url.protocol)) return url;
  const stated = written ? `its server is ${quote(written)}` : 'it names no server';
  throw new Unusable(`The document does not say where the API is: ${stated}. Give \`server\`, an http or https URL.`);
}
