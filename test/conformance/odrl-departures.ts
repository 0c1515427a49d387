/** Documents that are not read as their source labels them: why, and for a refusal what its message must say. */
export type Departure = [reason: string, cause?: RegExp];

const MISSPELT_ROLE: Departure = ['it misspells `trackingParty`', /trakingParty/];
const MISPLACED_ACTION: Departure = ['its action is on a collection, so the rule has none', /no `action`/];
const NO_PROFILE: Departure = ['a full IRI names a term of its own, with or without a `profile`'];

export const VALIDATION: Record<string, Departure> = {
  sample003: ['the vocabulary makes Offer and Agreement disjoint', /cannot be of the types/],
  sample004: ['a missing `uid` is a warning, since a policy is known by its name and digest'],
  sample021: ['`conflict` is on a rule, where it would have no effect', /`conflict` is not a key/],
  sample025: MISSPELT_ROLE,
  sample031: ['a rule with no target covers every asset, with a warning'],
  sample035: MISSPELT_ROLE,
  sample036: ['its prohibition has no action, and holds another prohibition', /no `action`/],
  sample046: [
    'it holds three policies that nothing inherits from, and a document is one policy with its parents',
    /several policies/,
  ],
  sample051: ['the vocabulary makes Permission and Prohibition disjoint', /type is `Prohibition`/],
  sample053: ["a profile's logical operand cannot be evaluated", /profileunknown/],
  sample055: MISPLACED_ACTION,
  sample057: NO_PROFILE,
  sample058: NO_PROFILE,
  sample061: ["a profile's operator cannot be evaluated", /operator .*mystery/],
  sample063: ["a profile's conflict strategy cannot be evaluated", /not a conflict strategy/],
  sample067: MISPLACED_ACTION,
  sample082: ['a replaced policy is void', /void/],
};

export const EXAMPLES: Record<string, Departure> = {
  'model/example-05.json': ['no context defines `summary`, so JSON-LD would drop it', /`summary` is not a key/],
  'model/example-16.json': ['no context defines `runningTime`; lenient reading takes it', /`runningTime`/],
  'model/example-33.json': [
    "it shows a merged result yet still inherits, and the parent's rule then has no assignee",
    /In the parent.*`assignee`/,
  ],
};

const undefinedWord = (word: string): Departure => [
  `no context defines \`${word}\`; lenient reading takes it`,
  new RegExp(`\`${word}\` is not in ODRL`),
];
const NO_ASSIGNER: Departure = ['an Offer needs an assigner; lenient reading takes it', /needs an `assigner`/];
const PLACEHOLDER: Departure = ['it is a template, with placeholders for its values', /`@\{\w+\}` is not one/];

export const WILD: Record<string, Departure> = {
  'dsp-02.json': undefinedWord('partner'),
  'edc-mvd-01.json': undefinedWord('ManufacturerCredential.part_types'),
  'edc-samples-04.json': ['it has no rules', /no rules/],
  'fiware-02.json': ["its operator is one engine's own", /http:isInPath/],
  'ids-02.json': ['it has `operand` for `operator`', /odrl:operand/],
  'ids-03.json': ['it misspells a prefix', /oderl:rightOperand/],
  'ids-05.json': NO_ASSIGNER,
  'odre-03.json': ["its operator is one engine's own, and its left operand is a value", /between/],
  'odrl-pap-03.json': ["its constraint is another vocabulary's", /ovc:constraint/],
  'odrl-pap-04.json': ['a constraint has no left operand', /no `leftOperand`/],
  'oval-02.json': undefinedWord('A'),
  'prometheusx-01.json': PLACEHOLDER,
  'prometheusx-03.json': PLACEHOLDER,
  'prometheusx-04.json': ['a consequence has a consequence', /consequence of its own/],
  'prometheusx-06.json': undefinedWord('join'),
  'tractusx-profiles-02.json': ['its permission has no action', /no `action`/],
  'tractusx-profiles-03.json': NO_ASSIGNER,
};
