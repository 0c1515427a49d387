// What a golden ledger must hold. It is read from the records, so a change that spoils the traffic cannot go unseen.
import assert from 'node:assert/strict';

const each = (prefix, names) => names.split(/,\s+/).map((name) => `${prefix} ${name}`);

const LEAST_DECISIONS = 2500;

const REQUIRED = [
  ...each(
    'record',
    `deployment, restore, resumption, service, signing_key, key_withdrawal, api_key, intent, policy,
    agent, revocation, prune, agreement, token, assertion, decision, tally, outcome, payment, duty`,
  ),
  ...each(
    'code',
    `UIM-AUT-001, UIM-AUT-007, UIM-VAL-003, UIM-INT-001, UIM-POL-002, UIM-AUZ-002, UIM-AUZ-003,
    UIM-AUZ-004, UIM-AUZ-005, UIM-AUZ-006, UIM-AUZ-007`,
  ),
  ...each(
    'denied by permission',
    `count second, count minute, count hour, count day, count week, count month,
    count year, count, timeInterval, meteredTime, payAmount USD, dateTime, elapsedTime, delayPeriod, purpose, spatial,
    trustChannel, percentage, timeOfDay America/New_York, timeOfDay Europe/Paris, timeOfDay Australia/Lord_Howe,
    dayOfWeek America/New_York, dayOfWeek Asia/Kolkata`,
  ),
  ...each('denied by prohibition', 'count, count hour, count week, purpose'),
  ...each('allowed', 'past a threshold, under several targets, under a parent, with several counters'),
  ...each('charge', 'call USD, call EUR, call JPY, call OMR, recurring USD, recurring EUR, recurring JPY, once USD'),
  ...each(
    'duty',
    `precondition pending, precondition fulfilled, on_use pending, on_use violated, on_use fulfilled,
    obligation pending, obligation violated, obligation fulfilled, consequence pending, consequence fulfilled,
    remedy pending, remedy fulfilled`,
  ),
  ...each('evidence', 'checked, declared, confirmed'),
  ...each('missed deadline in a', 'duty, decision'),
  ...each('request signature', 'valid, invalid, used'),
  ...each('verified', 'credentialed, signed-envelope, private-api'),
  ...each('attested', 'mtls, private-api'),
  ...each('declared', 'credentialed, signed-envelope, private-api, mtls'),
  ...each('idempotency key', 'new, used again'),
  ...each('outcome', 'succeeded, failed, with credits, with counters'),
  ...each('agreement', 'jws EC, jws RSA, jws OKP, detached EC, detached RSA, detached OKP'),
  ...each('token', 'signature, asserted, renews, by, narrowed, audience, purpose, in a grace period'),
  ...each('revocation of', 'jti, key_thumbprint, version, policy, agent_id'),
];

const resolve = (document, pointer = '') =>
  pointer
    .split('/')
    .slice(1)
    .reduce((node, key) => node?.[key], document);

class Survey {
  readonly found = new Set<string>();
  private readonly keyTypes = new Map();
  private readonly versions = new Map();
  private readonly documents = new Map();
  private readonly policiesOfTokens = new Map();
  private readonly repeats = new Set();

  private note(...words) {
    this.found.add(words.filter(Boolean).join(' '));
  }

  take(record) {
    this.note('record', record.kind);
    for (const { kind, state, evidence } of record.changed_duties ?? []) {
      this.note('duty', kind, state);
      this.note('evidence', evidence);
      if (state === 'violated') this.note('missed deadline in a', record.kind);
    }
    this[record.kind]?.(record);
  }

  agent({ agent_id, public_key }) {
    this.keyTypes.set(agent_id, public_key.kty);
  }

  policy({ policy, version, digest, text }) {
    this.versions.set(policy, version);
    if (text) this.documents.set(digest, JSON.parse(text));
  }

  agreement({ agent_id, signature }) {
    this.note('agreement', signature.jws ? 'jws' : 'detached', this.keyTypes.get(agent_id));
  }

  token(record) {
    this.policiesOfTokens.set(record.jti, this.documents.get(record.digest));
    for (const member of Object.keys(record)) this.note('token', member);
    if (record.version < this.versions.get(record.policy)) this.note('token in a grace period');
  }

  revocation(record) {
    this.note(
      'revocation of',
      ['jti', 'key_thumbprint', 'version', 'policy', 'agent_id'].find((name) => name in record),
    );
  }

  outcome({ outcome, credits, counters }) {
    this.note('outcome', outcome);
    if (credits) this.note('outcome with credits');
    if (counters) this.note('outcome with counters');
  }

  decision({ jti, allowed, code, rule, reasons = [], charges = [], counters = [], signature, trust, repeat }) {
    const policy = this.policiesOfTokens.get(jti);
    this.note('code', code);
    for (const { pointer } of reasons) {
      const { leftOperand, unit, timeZone } = resolve(policy, pointer) ?? {};
      if (leftOperand) this.note('denied by', pointer.split('/')[1], leftOperand, unit, timeZone);
    }
    if (allowed) {
      const { constraint = [], target } = resolve(policy, rule) ?? {};
      if (constraint.some((one) => one.leftOperand === 'count' && one.operator === 'gt'))
        this.note('allowed past a threshold');
      if (Array.isArray(target)) this.note('allowed under several targets');
      if (policy.inheritFrom) this.note('allowed under a parent');
      if (counters.length > 1) this.note('allowed with several counters');
    }
    for (const { fee = 'call', currency } of charges) this.note('charge', fee, currency);
    this.note('request signature', signature?.result);
    for (const channel of trust.verified) this.note('verified', channel);
    this.note('attested', trust.attested?.channel);
    this.note('declared', trust.declared);
    if (!repeat) return;
    this.note('idempotency key', this.repeats.has(repeat.id) ? 'used again' : 'new');
    this.repeats.add(repeat.id);
  }
}

export function assertCoverage(records) {
  const survey = new Survey();
  for (const record of records) survey.take(record);
  const missing = REQUIRED.filter((feature) => !survey.found.has(feature));
  assert(!missing.length, `The ledger lacks: ${missing.join('; ')}.`);
  const decisions = records.filter(({ kind }) => kind === 'decision').length;
  assert(decisions >= LEAST_DECISIONS, `The ledger has only ${decisions} decisions.`);
}
