/** What words mean at one place in a document. `jsonld` processes the contexts and expands the names, offline. */
import context, { type ActiveContext, type TermDefinition } from 'jsonld/lib/context.js';
import jsonld from 'jsonld/lib/index.js';
import { quote } from '../../json/parse.js';
import { bundledContext, ODRL_CONTEXT } from './contexts.js';
import { MAX_CONTEXT_LENGTH, MAX_CONTEXTS, MAX_NAMESPACE_LENGTH } from './limits.js';
import { figure, type Diagnostics, type SourceLocation } from './diagnostics.js';

export class Scope {
  constructor(readonly active: ActiveContext) {}

  /** Expands a key, a type or a term. A keyword's alias gives the keyword. */
  expandTerm(text: string): string {
    return context.expandIri(this.active, text, { vocab: true }, { base: '' }) ?? '@null';
  }

  /** Expands an identifier. Without `@base`, a relative one such as an agent's id stays as written. */
  expandId(text: string): string {
    return context.expandIri(this.active, text, { base: Boolean(this.active['@base']) }, { base: '' }) ?? text;
  }

  definitionOf(term: string): TermDefinition | undefined {
    return this.active.mappings.get(term);
  }

  hasPrefix(text: string): boolean {
    const [, prefix = ''] = /^([^:]+):(?!\/\/)/.exec(text) ?? [];
    return this.definitionOf(prefix)?._prefix === true;
  }

  /** A word with no prefix that no context defines. Only `@vocab` could give it a meaning. */
  isBare(text: string): boolean {
    return !text.includes(':') && !this.active.mappings.has(text);
  }
}

let odrlScope: Promise<Scope> | undefined;

/** Documents start from ODRL's context whether or not they name it, since many that omit it rely on it. */
export function initialScope(): Promise<Scope> {
  return (odrlScope ??= jsonld
    .processContext(null, null)
    .then(async (empty) => new Scope(await jsonld.processContext(empty, ODRL_CONTEXT))));
}

/** Applies one document's contexts. Each is processed once, however many nodes repeat it. */
export class Contexts {
  private readonly results = new Map<Scope, Map<string, Scope>>();
  private count = 0;
  private length = 0;

  constructor(private readonly diagnostics: Diagnostics) {}

  async apply(outer: Scope, local: unknown, location: SourceLocation): Promise<Scope> {
    const text = JSON.stringify(local);
    const results = this.results.get(outer) ?? new Map<string, Scope>();
    const known = results.get(text);
    if (known) return known;

    this.count += Array.isArray(local) ? local.length : 1;
    this.length += text.length;
    if (this.count > MAX_CONTEXTS || this.length > MAX_CONTEXT_LENGTH) {
      this.diagnostics.halt(
        location,
        `The document has more than ${MAX_CONTEXTS} contexts, or more than ${figure(MAX_CONTEXT_LENGTH)} characters of them.`,
        'Give one `@context` at the top, with only the terms in use.',
      );
    }
    const scope = await this.process(outer, local, location);
    // A long namespace would be copied into every name that uses it.
    const { mappings, '@base': base, '@vocab': vocab } = scope.active;
    const iris = [base, vocab, ...Array.from(mappings.values(), (definition) => definition['@id'])];
    if (iris.some((iri) => iri && iri.length > MAX_NAMESPACE_LENGTH)) {
      this.diagnostics.halt(location, `The context has an IRI of more than ${MAX_NAMESPACE_LENGTH} characters.`);
    }
    this.results.set(outer, results.set(text, scope));
    return scope;
  }

  private async process(outer: Scope, local: unknown, location: SourceLocation): Promise<Scope> {
    const documentLoader = (url: string): Promise<{ documentUrl: string; document: unknown }> => {
      const bundled = bundledContext(url);
      if (!bundled) {
        this.diagnostics.unreadContexts.add(url);
        this.diagnostics.warn(location, `The context ${quote(url)} is not known here, and contexts are never fetched.`);
      }
      return Promise.resolve({ documentUrl: url, document: { '@context': bundled ?? {} } });
    };
    try {
      return new Scope(await jsonld.processContext(outer.active, { '@context': local }, { documentLoader }));
    } catch (error) {
      const cause = quote(error instanceof Error ? error.message.replace('Invalid JSON-LD syntax; ', '') : '');
      return this.diagnostics.halt(location, `The context is not valid JSON-LD: ${cause}.`);
    }
  }
}
