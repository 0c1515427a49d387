/** The terms of ODRL 2.2 and UIM, and the one name that each has in the model. */
import type { Term } from './model.js';

export const ODRL = 'http://www.w3.org/ns/odrl/2/';
const CC = 'http://creativecommons.org/ns#';

/** UIM's party for "anyone". The reader turns it into an empty list of assignees, unless it is refined. */
export const EVERYONE = `${ODRL}Party#Public`;

export const words = (list: string): string[] => list.trim().split(/\s+/);

/** The operators that need an order: against one value, and against the two ends of a range. */
export const ORDERINGS = ['lt', 'lteq', 'gt', 'gteq'];
export const RANGES = ['within', 'outside'];

const ACTIONS_UNDER_USE = [
  ...words(`acceptTracking aggregate annotate anonymize archive attribute compensate concurrentUse delete derive
    digitize distribute ensureExclusivity execute grantUse include index inform install modify move nextPolicy
    obtainConsent play present print read reproduce reviewPolicy stream synchronize textToSpeech transform translate
    uninstall watermark`),
  ...words(
    'Attribution CommercialUse DerivativeWorks Distribution Notice Reproduction ShareAlike Sharing SourceCode',
  ).map((name) => CC + name),
  ...words('analyze logUsage signPayload'),
];

/** `exceedRateLimit` is no act of its own, and the vocabulary gives the deprecated rest neither parent nor successor. */
const ROOT_ACTIONS = words(`use transfer exceedRateLimit
  adHocShare extractChar extractPage extractWord lease lend preview secondaryUse`);

const BROADER = new Map<Term, Term | undefined>([
  ...ROOT_ACTIONS.map((action) => [action, undefined] as const),
  ...ACTIONS_UNDER_USE.map((action) => [action, 'use'] as const),
  ...Object.entries({ give: 'transfer', sell: 'transfer', display: 'play', extract: 'reproduce' }),
]);

const ACTION_SYNONYMS = new Map(
  Object.entries({
    append: 'modify',
    appendTo: 'modify',
    write: 'modify',
    writeTo: 'modify',
    copy: 'reproduce',
    export: 'transform',
    license: 'grantUse',
    pay: 'compensate',
    attribution: 'attribute',
    provideAttribution: 'attribute',
    attachPolicy: `${CC}Notice`,
    attachSource: `${CC}SourceCode`,
    commercialize: `${CC}CommercialUse`,
    share: `${CC}Sharing`,
    shareAlike: `${CC}ShareAlike`,
  }),
);

/** `any` takes its type from the value: a named fact, or an operand for which ODRL defines no syntax. */
export type OperandType = 'number' | 'time' | 'duration' | 'timeOfDay' | 'weekday' | 'text' | 'any';

/**
 * The left operands whose values a server keeps itself, beside the clock, so that no request can supply them. One that
 * is added here does not compile until `domain/terms/operands.ts` says how it is kept.
 */
export const SERVER_OPERANDS = {
  count: 'number',
  payAmount: 'number',
  delayPeriod: 'duration',
  elapsedTime: 'duration',
  meteredTime: 'duration',
  timeInterval: 'duration',
  publicKey: 'text',
  trustChannel: 'text',
} as const satisfies Record<string, OperandType>;

/** The clock's operands, and those that a request or an agent's attributes supply. */
const OPERANDS_BY_TYPE: Record<OperandType, string> = {
  number: 'percentage',
  time: 'dateTime',
  duration: 'dataRetention',
  timeOfDay: 'timeOfDay',
  weekday: 'dayOfWeek',
  text: `dataUsage deliveryChannel event fileFormat industry language media product purpose recipient spatial
    systemDevice unitOfCount virtualLocation`,
  any: `absolutePosition absoluteSize absoluteSpatialPosition absoluteTemporalPosition relativePosition relativeSize
    relativeSpatialPosition relativeTemporalPosition resolution spatialCoordinates version`,
};

const OPERAND_TYPES = new Map<Term, OperandType>([
  ...Object.entries(SERVER_OPERANDS),
  ...Object.entries(OPERANDS_BY_TYPE).flatMap(([type, names]) =>
    words(names).map((name) => [name, type as OperandType] as const),
  ),
]);

const OPERAND_SYNONYMS = new Map(
  Object.entries({
    device: 'systemDevice',
    system: 'systemDevice',
    rate: 'count',
    rateLimit: 'count',
    intentPrice: 'payAmount',
    paymentAmount: 'payAmount',
    timeRange: 'timeOfDay',
    timeWindow: 'timeOfDay',
  }),
);

/** UIM's examples use a placeholder namespace, so these count under any. ODRL's own words count only under ODRL's. */
const UIM_ACTIONS = new Set(
  words('analyze attribution exceedRateLimit execute logUsage pay provideAttribution signPayload'),
);
const UIM_OPERANDS = new Set(
  words('dataRetention dataUsage intentPrice paymentAmount publicKey rate rateLimit timeRange timeWindow'),
);

/** Every bare word that names an action, and a left operand. */
export const ACTION_WORDS = [...BROADER.keys(), ...ACTION_SYNONYMS.keys()].filter((name) => !name.startsWith(CC));
export const OPERAND_WORDS = [...OPERAND_TYPES.keys(), ...OPERAND_SYNONYMS.keys()];

/** What follows the last `/`, `#` or `:`. */
export const localName = (iri: string): string =>
  iri.slice(Math.max(iri.lastIndexOf('/'), iri.lastIndexOf('#'), iri.lastIndexOf(':')) + 1);

export const isIri = (text: string): boolean => /^[a-z][a-z\d+.-]*:\S+$/i.test(text);

/** The name without ODRL's namespace or prefix. Anything else is unchanged. */
export const withoutOdrl = (text: string): string =>
  text.replace(/^(?:odrl:|https?:\/\/www\.w3\.org\/ns\/odrl\/2\/)/, '');

function canonical(text: string, uimWords: ReadonlySet<string>, synonyms: ReadonlyMap<string, Term>): Term {
  const local = localName(text);
  const name = uimWords.has(local) ? local : withoutOdrl(text);
  return synonyms.get(name) ?? name;
}

export const canonicalAction = (text: string): Term =>
  canonical(text.replace(/^cc:/, CC), UIM_ACTIONS, ACTION_SYNONYMS);

export const canonicalOperand = (text: string): Term => canonical(text, UIM_OPERANDS, OPERAND_SYNONYMS);

export const isKnownAction = (term: Term): boolean => BROADER.has(term);

export const isKnownOperand = (term: Term): boolean => OPERAND_TYPES.has(term);

/** The action that this one is `includedIn`. */
export const broaderAction = (term: Term): Term | undefined => BROADER.get(term);

export const operandType = (term: Term): OperandType => OPERAND_TYPES.get(term) ?? 'any';

/** The ledger logs and tracks each call, and the signature shows that the policy was reviewed. */
export const MET_BY_AUTHORITY: ReadonlySet<string> = new Set(['logUsage', 'acceptTracking', 'reviewPolicy']);
