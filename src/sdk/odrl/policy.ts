import { describeDocument } from '../../domain/terms/describe.js';
import { compilePolicy, explain, isAllowed, type CompiledPolicy } from '../../lib/odrl/evaluate/evaluate.js';
import type { EvaluationRequest, Explanation, World } from '../../lib/odrl/evaluate/schemas.js';
import { instantOf } from '../../lib/odrl/evaluate/world.js';
import type { Finding } from '../../lib/odrl/model.js';
import { readPolicy } from '../../lib/odrl/read/read-policy.js';

export interface ReadOptions {
  /** Gives the text of a policy that `inheritFrom` names. Nothing is ever fetched. */
  findParent?: (iri: string) => string | undefined | Promise<string | undefined>;
  /** Takes an unknown bare action or left operand as a name, and lets a party be missing, each with a warning. */
  lenient?: boolean;
}

const lineFor = ({ line, column = 1, message, hint }: Finding): string =>
  [line && `${line}:${column}`, message, hint].filter(Boolean).join(' ');

/** Every fault of a policy, each with its place. */
export class PolicyError extends Error {
  override readonly name = 'PolicyError';

  constructor(readonly faults: Finding[]) {
    super(faults.map(lineFor).join('\n'));
  }
}

/** An ODRL policy, ready to be asked. It keeps no counts: what it should know of the past comes in `world`. */
export class Policy {
  readonly #compiled: CompiledPolicy;

  private constructor(
    compiled: CompiledPolicy,
    readonly warnings: Finding[],
  ) {
    this.#compiled = compiled;
  }

  /** From JSON-LD, as text, bytes or parsed. Throws `PolicyError`. */
  static async read(source: string | Uint8Array | object, { findParent, lenient }: ReadOptions = {}): Promise<Policy> {
    const { policy, faults, warnings } = await readPolicy(textOf(source), {
      lenient,
      findParent: async (pinnedIri) => {
        const text = await findParent?.(pinnedIri);
        return text === undefined ? undefined : { text, pinnedIri };
      },
    });
    if (!policy) throw new PolicyError(faults);
    return new Policy(compilePolicy(policy), warnings);
  }

  allows(request: EvaluationRequest, world: Partial<World> = {}): boolean {
    return isAllowed(this.#compiled, checked(request), world, nowIn(world));
  }

  /** The same decision, with a report on each rule, constraint and duty. */
  explain(request: EvaluationRequest, world: Partial<World> = {}): Explanation {
    return explain(this.#compiled, checked(request), world, nowIn(world));
  }

  /** The policy in plain sentences. */
  describe(): string[] {
    return describeDocument(this.#compiled.policy);
  }
}

function textOf(source: string | Uint8Array | object): string {
  if (ArrayBuffer.isView(source)) return new TextDecoder().decode(source as Uint8Array);
  return typeof source === 'string' ? source : JSON.stringify(source, null, 2);
}

/** A request with no target would slip past every prohibition that names one. */
function checked(request: EvaluationRequest): EvaluationRequest {
  const isName = (name: unknown): boolean => typeof name === 'string' && name !== '';
  if (isName(request.action) && isName(request.target)) return request;
  throw new TypeError('A request needs an `action` and a `target`, each a string.');
}

function nowIn({ now }: Partial<World>): number {
  const instant = now === undefined ? Date.now() : typeof now === 'string' ? instantOf(now) : NaN;
  if (!Number.isNaN(instant)) return instant;
  throw new TypeError('`now` must be a string such as 2027-01-04T12:00:00Z.');
}
