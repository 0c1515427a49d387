// The ODRL evaluator alone, with no server.
// Usage: node examples/evaluate.mjs
import { Policy } from 'pat-authority/odrl';

const policy = await Policy.read({
  '@context': 'http://www.w3.org/ns/odrl.jsonld',
  uid: 'https://example.com/policy',
  permission: [
    {
      action: 'read',
      target: 'https://example.com/report',
      constraint: [{ leftOperand: 'purpose', operator: 'eq', rightOperand: 'research' }],
    },
  ],
});

const request = { action: 'read', target: 'https://example.com/report' };
console.log(policy.allows({ ...request, context: { purpose: 'research' } })); // true
console.log(policy.allows(request)); // false: a missing fact allows nothing
console.log(policy.explain(request).rules[0].premises.constraints[0].truth); // unknown
