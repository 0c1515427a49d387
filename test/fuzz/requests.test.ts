import 'reflect-metadata';
import { load } from 'js-yaml';
import { IntentBody } from '../../src/server/api/catalog/intent.dto.js';
import { convert } from '../../src/domain/catalog/import/convert.js';
import { backendRequestFor } from '../../src/domain/catalog/parameters/backend-request.js';
import { checkParameters, faultsInDeclarations } from '../../src/domain/catalog/parameters/check.js';
import { flawInPattern, Matcher } from '../../src/domain/catalog/parameters/pattern.js';
import { Refusal } from '../../src/lib/refusal.js';
import { RouteTable } from '../../src/domain/catalog/routing/route-table.js';
import { readRequest } from '../../src/server/protocols/uai/codec/request.js';
import { validate } from '../../src/server/protocols/uai/codec/validate.js';
import { RecordsQuery } from '../../src/server/ledger/records.dto.js';
import { refuseUnstorable } from '../../src/server/http/body.js';
import { PageQuery } from '../../src/server/http/paging.js';
import { checked } from '../../src/server/http/valid.pipe.js';
import { Form } from '../../src/server/protocols/oauth/form.js';
import { SEARCH } from '../support/policies.js';
import { intentRequest, keyless } from '../support/uai.js';
import { editedJson, editedLines, editedPairs, editedText, formOf } from './edits.js';
import { property } from './reading.js';
import { AGENTS_FILE, DECLARED, INTENT, OPENAPI_YAML, PARAMETERS } from './samples.js';
import { Editor } from './wire.js';

const refusal = Refusal;

/** As a JSON body reaches a handler. */
function bodyOf(text) {
  const body = JSON.parse(text);
  refuseUnstorable(body);
  return body;
}

describe('a UAI-1 message has issues, or is read as a request', () => {
  const message = intentRequest('agent', SEARCH, {
    body: { parameters: PARAMETERS, constraints: ['none'] },
    delivery: { expires_at: '2999-01-01T00:00:00Z' },
  });
  const now = Date.parse(message.provenance.issued_at);
  function read(text) {
    expect(JSON.stringify(validate(text, now).issues)).not.toMatch(/\[object /);
    return readRequest(text, now, {});
  }
  const edited = (sample, edits) => new Editor('message', edits).sealed(sample);
  property('keyed, with a good checksum', { samples: [message], edited, read, refusal, runs: 200 });
  property('keyless', { samples: [keyless(message)], edited: editedJson, read, refusal, runs: 150 });
});

// These requests are only built, and never sent.
describe('parameters', () => {
  const intent = { ...INTENT, intent_uid: SEARCH };
  property('are refused, or make a request to the same origin and path', {
    samples: [PARAMETERS],
    edited: editedJson,
    read(text) {
      const { origin, path } = backendRequestFor(intent, checkParameters(DECLARED, bodyOf(text)));
      expect(origin + path).toMatch(/^https:\/\/api\.example\.com\/items\/[^/?#\s]+\?view=full[!-~]*$/);
    },
    refusal,
    runs: 250,
  });

  property('are declared wrongly, or can be checked, forwarded and routed', {
    samples: [INTENT, { ...INTENT, input_parameters: DECLARED.slice(0, 1) }],
    edited: editedJson,
    read(text) {
      const { input_parameters = [], endpoint, ...rest } = checked(IntentBody, bodyOf(text));
      if (faultsInDeclarations(input_parameters).length) return false;
      const edited = {
        ...rest,
        intent_uid: SEARCH,
        input_parameters,
        endpoint: endpoint && { method: 'GET', ...endpoint },
      };
      const routes = new RouteTable([edited]);
      const given = Object.entries(PARAMETERS).filter(([key]) => input_parameters.some(({ name }) => name === key));
      backendRequestFor(edited, checkParameters(input_parameters, Object.fromEntries(given)));
      return routes.match({ method: 'GET', host: 'api.example.com', target: '/items/7?view=full' });
    },
    refusal,
    runs: 200,
  });

  property('have a pattern with a flaw, or one that can be matched', {
    samples: ['^[a-z]{2,8}(-\\d+)?$', '^(?<word>\\p{L}+|\\u00e9|\\x41){1,20}\\b[^\\s\\]]*?$'],
    edited: editedText,
    read: (pattern) => !flawInPattern(pattern.slice(0, 1000)) && new Matcher().breach(pattern.slice(0, 1000), 'ab-1😀'),
    refusal,
    runs: 150,
  });
});

describe("a gateway's call is refused, or is routed to its one intent", () => {
  const table = new RouteTable([{ ...INTENT, intent_uid: SEARCH }]);
  property('by its path', {
    samples: ['/items/7?view=full', '/items/caf%C3%A9.csv?q=1&view=full'],
    edited: editedText,
    read(target) {
      const { url } = table.match({ method: 'GET', host: 'api.example.com', target });
      expect(new URL(url).pathname).toMatch(/^\/items\/[^/]+$/);
    },
    refusal,
    runs: 250,
  });
  property('by its host', {
    samples: ['api.example.com:443'],
    edited: editedText,
    read: (host) => table.match({ method: 'GET', host, target: '/items/7?view=full' }),
    refusal,
    runs: 50,
  });
});

describe('an imported document is refused, or gives intents', () => {
  const documents = { read: (text) => JSON.stringify(convert(text)), refusal };
  property('in odd values', {
    ...documents,
    samples: [load(OPENAPI_YAML), AGENTS_FILE],
    edited: editedJson,
    runs: 200,
  });
  property('in broken YAML', { ...documents, samples: [OPENAPI_YAML], edited: editedLines, runs: 75 });
});

property('an OAuth form is refused, or gives text that can be stored', {
  samples: [{ grant_type: 'client_credentials', scope: 'a b', resource: 'https://example.com' }],
  edited: (sample, edits) => formOf(editedPairs(sample, edits)),
  read(text) {
    const form = new Form(text);
    const values = [form.require('grant_type'), form.get('scope'), form.get('resource')].join();
    expect(values.isWellFormed() && !values.includes('\0')).toBe(true);
  },
  refusal,
  runs: 150,
});

describe('a cursor is refused, or is of its type', () => {
  const edited = (sample, edits) => JSON.stringify(Object.fromEntries(editedPairs(sample, edits)));
  property('by name', {
    samples: [{ limit: '10', after: 'agent-7' }],
    edited,
    read: (text) => expect(typeof (checked(PageQuery, JSON.parse(text)).after ?? '')).toBe('string'),
    refusal,
    runs: 50,
  });
  property('by index and time', {
    samples: [{ limit: '10', after: '7', from: '2027-01-31', to: '2027-01-31T09:00:00Z' }],
    edited,
    read: (text) =>
      expect(Object.values(checked(RecordsQuery, JSON.parse(text))).every(Number.isSafeInteger)).toBe(true),
    refusal,
    runs: 150,
  });
});
