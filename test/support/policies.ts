export const SEARCH = 'example.com:search:v1';
export const DETAILS = 'example.com:details:v1';

export const policyOf = (rules) => ({
  '@context': 'http://www.w3.org/ns/odrl.jsonld',
  uid: 'https://example.com/policy',
  type: 'Set',
  ...rules,
});

export const permitting = (permission = {}, more = {}) =>
  policyOf({ permission: [{ action: 'execute', ...permission }], ...more });

export const where = (leftOperand, operator, rightOperand, more = {}) => ({
  leftOperand,
  operator,
  rightOperand,
  ...more,
});

/** With no unit, a lifetime quota. */
export const atMost = (count, unit = undefined) => where('count', 'lteq', count, unit && { unit });

export const priced = (amount, more = {}) => ({ action: 'compensate', amount, unit: 'USD', ...more });

export const usd = (amount) => [{ amount, currency: 'USD' }];

export const refusal = ({ status, body }) => [status, body.error?.code ?? body.code];
