/** What one OpenAPI operation takes and gives, in the terms of `backendRequestFor`. */
import { quote } from '../../../lib/json/parse.js';
import { FORM, isBodiless, isJson } from '../parameters/backend-request.js';
import type { IntentParameter } from '../../kernel/rows.js';
import { listOf, trimmedText, unlessUnusable, Unusable, type Members } from './draft.js';
import { readParameter, withRules, type DeclaredParameter, type ParameterWithSchema } from './parameter.js';
import type { References } from './references.js';
import { typeOf, type FlatSchema, type Schemas } from './schemas.js';

const JSON_TYPE = 'application/json';
const MOST_PARAMETERS = 200;

export interface Operation {
  /** In capitals. */
  method: string;
  path: string;
  members: Members;
  pathItem: Members;
}

export class OperationReader {
  readonly warnings: string[] = [];
  private readonly inputs = new Map<string, IntentParameter>();
  private readonly query: string[] = [];
  private readonly isBodiless: boolean;

  constructor(
    private readonly references: References,
    private readonly schemas: Schemas,
    private readonly operation: Operation,
  ) {
    this.isBodiless = isBodiless(operation.method);
  }

  read(baseUrl: string): Members {
    const { method, path, members } = this.operation;
    this.readUrlParameters();
    const content_type = this.readBody();
    if (members.callbacks) this.warnings.push('Its callbacks are left out: an agent does not call them.');
    const url = baseUrl + path.replaceAll(' ', '%20') + (this.query.length ? `?${this.query.join('&')}` : '');
    const output_parameters = unlessUnusable(
      () => this.outputs(),
      (reason) => this.leaveOut('The answer', reason),
    );
    return { endpoint: { url, method, content_type }, input_parameters: [...this.inputs.values()], output_parameters };
  }

  private readUrlParameters(): void {
    const { path, pathItem, members } = this.operation;
    const stated = [...listOf(pathItem.parameters), ...listOf(members.parameters)].map((given) =>
      this.references.follow(given),
    );
    // An operation's parameter replaces that of its path.
    const byPlace = new Map(stated.map((given) => [`${trimmedText(given.in)} ${trimmedText(given.name)}`, given]));
    for (const [, name = ''] of path.matchAll(/\{([^{}]+)\}/g)) {
      const given = byPlace.get(`path ${name}`) ?? { name, schema: { type: 'string' } };
      byPlace.delete(`path ${name}`);
      if (!this.inputs.has(name)) this.add(this.urlParameter({ ...given, required: true }));
    }
    for (const given of byPlace.values()) {
      const label = `The ${trimmedText(given.in).slice(0, 20)} parameter ${quote(trimmedText(given.name))}`;
      if (given.in === 'query') this.readQueryParameter(given, label);
      else this.leaveOut(label, given.in === 'path' ? 'The path has no place for it.' : 'An intent cannot send it.');
    }
  }

  private readQueryParameter(given: Members, label: string): void {
    if (!this.isBodiless && given.required !== true) {
      this.leaveOut(label, 'Beside a body, an intent can send only a required one.');
      return;
    }
    const read = this.urlParameter(given);
    const { name, type } = read.parameter;
    if (!this.add(read, label)) return;
    if (!this.isBodiless) this.query.push(`${encodeURIComponent(name.toWellFormed())}={${name}}`);
    const isRepeated = this.isBodiless && (given.explode ?? (given.style ?? 'form') === 'form') === true;
    if (type === 'object' || (type === 'array' && !isRepeated)) {
      const form = type === 'array' && this.isBodiless ? 'once for each item' : 'as JSON';
      this.warnings.push(`${label} is forwarded ${form}, whatever its \`style\` says.`);
    }
  }

  private urlParameter({ name, schema, content, required, description }: Members): ParameterWithSchema {
    const declared = { name: trimmedText(name), required: required === true, description };
    return this.parameter({ ...declared, schema: schema ?? this.mediaOf(content)?.schema });
  }

  /** Gives the body's media type. */
  private readBody(): string {
    const { method, members } = this.operation;
    const body = this.references.follow(members.requestBody);
    const media = this.mediaOf(body.content);
    if (!media) return JSON_TYPE;
    const flat = this.schemas.flatten(media.schema);
    if (this.isBodiless) this.leaveOut('The body', `A ${method} is forwarded without one.`);
    else if (!isJson(media.type) && media.type !== FORM)
      this.leaveOut('The body', `Only JSON and forms can be forwarded, and it is ${quote(media.type)}.`);
    else if (!flat.properties.size) this.leaveOut('The body', 'It is not an object with named members.');
    else {
      if (flat.keywords.additionalProperties)
        this.leaveOut('`additionalProperties`', 'A call may send only named ones.');
      for (const read of this.membersOf(flat, 'readOnly')) this.addMember(read);
    }
    return media.type;
  }

  private addMember({ parameter, flat }: ParameterWithSchema): void {
    const label = `${quote(parameter.name)} in the body`;
    // A default is filled in before a call is forwarded, and in a PATCH it would overwrite what is stored.
    const overwrites = this.operation.method === 'PATCH' && (flat.keywords.default ?? null) !== null;
    if (overwrites) this.leaveOut(`The default of ${label}`, 'A PATCH sends only what the caller gives.');
    const keywords = overwrites ? { ...flat.keywords, default: undefined } : flat.keywords;
    this.add({ parameter, flat: { ...flat, keywords } }, label);
  }

  private outputs(): IntentParameter[] {
    const responses = this.references.membersOf(this.operation.members.responses);
    const success = Object.keys(responses).find((status) => status.startsWith('2')) ?? 'default';
    const media = this.mediaOf(this.references.follow(responses[success]).content);
    if (!media?.schema) return [];
    const flat = this.schemas.flatten(media.schema);
    if (flat.properties.size) return this.membersOf(flat, 'writeOnly').map(({ parameter }) => parameter);
    if (typeOf(flat) === 'any') return [];
    return [this.parameter({ name: 'result', schema: media.schema, required: false }).parameter];
  }

  /** `otherWay` marks the members that only travel in the other direction. */
  private membersOf({ properties, required }: FlatSchema, otherWay: 'readOnly' | 'writeOnly'): ParameterWithSchema[] {
    if (properties.size > MOST_PARAMETERS) throw new Unusable(`It has more than ${MOST_PARAMETERS} members.`);
    return Array.from(properties, ([name, schema]) =>
      this.parameter({ name, schema, required: required.has(name) }),
    ).filter(({ flat }) => flat.keywords[otherWay] !== true);
  }

  /** JSON if it is offered, else a form, else the first. */
  private mediaOf(content: unknown): { type: string; schema: unknown } | undefined {
    const offered = Object.entries(this.references.membersOf(content)).map(([range, media]) => ({
      type: range.includes('*') ? JSON_TYPE : (range.split(';')[0] ?? '').trim().toLowerCase(),
      schema: this.references.membersOf(media).schema,
    }));
    return offered.find(({ type }) => isJson(type)) ?? offered.find(({ type }) => type === FORM) ?? offered[0];
  }

  private parameter(declared: DeclaredParameter): ParameterWithSchema {
    const read = readParameter(this.schemas, declared, this.warnings);
    const { enum: choices, default: usual, pattern } = read.flat.keywords;
    this.references.spend(JSON.stringify([read.parameter, choices, usual, pattern]).length / 8);
    return read;
  }

  private add(read: ParameterWithSchema, label = ''): boolean {
    const isNew = !this.inputs.has(read.parameter.name);
    if (isNew) this.inputs.set(read.parameter.name, withRules(read, this.warnings));
    else this.leaveOut(label, 'A parameter in the URL has the same name.');
    return isNew;
  }

  private leaveOut(what: string, reason: string): [] {
    this.references.spend(16);
    this.warnings.push(`${what} is left out. ${reason}`);
    return [];
  }
}
