// UIM's seven example policies, published as they are and enforced over HTTP.
import assert from 'node:assert/strict';
import { Agent, digestOf } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { SEARCH } from '../support/policies.js';
import { makeStore } from '../support/store.js';
import { sectionOf } from './section.js';
import { uimData } from './uim-data.js';

const ANALYZE = 'example.com:analyze:v1';
const [PROPERTIES, PROPERTY] = ['fakerealestate.com:searchProperty:v1', 'fakerealestate.com:getPropertyDetails:v1'];
const PRODUCTS = 'uimprotocol.com:search-products:v1';
const PURPOSE = 'http://uimprotocol.com/uim/odrl/purpose#';
const DAY = 86_400_000;

/** Moves a server's clock to an hour of a later day, so that no window ends in the middle of a check. */
const at = (hour) => ({ TEST_CLOCK_SHIFT: String(DAY - (Date.now() % DAY) + hour * 3_600_000) });

async function allowsThenLimits(agent, intent, count, charges, more = async () => ({})) {
  const answers = await Promise.all(Array.from({ length: count + 1 }, async () => agent.call(intent, await more())));
  const allowed = answers.filter((answer) => answer.allowed);
  assert.equal(allowed.length, count, JSON.stringify(answers.find((answer) => !answer.allowed)));
  for (const answer of allowed) assert.deepEqual(answer.charges, charges);
  const { status, code } = answers.find((answer) => !answer.allowed);
  assert.deepEqual([status, code], [429, 'UIM-AUZ-004']);
}

export default async function (dataDir) {
  const { text } = uimData(dataDir);
  const authority = await Authority.start(at(10), await makeStore(null));
  const under = (name, ...rest) => Agent.under(authority, text('policies', `${name}.json`), ...rest);
  const cent = (currency) => [{ amount: '0.01', currency }];

  async function signedOnly(name) {
    const agent = await under(name, { groups: ['http://example.com/ai-agent/1'] });
    assert.equal((await agent.call(SEARCH)).code, 'UIM-POL-002');
    const iat = Math.floor((Date.now() + Number(authority.env.TEST_CLOCK_SHIFT)) / 1000);
    const signed = async () => ({ signature: await agent.signRequest('{}', { iat }), body_digest: digestOf('{}') });
    await allowsThenLimits(agent, SEARCH, 1000, cent('USD'), signed);
    // The obligation names its assignee, so another agent's calls need no signature.
    await allowsThenLimits(await under(name), SEARCH, 1000, cent('USD'));
  }

  async function mock() {
    const agent = await under('mock-service');
    await allowsThenLimits(agent, PROPERTIES, 1000, []);
    await allowsThenLimits(agent, PROPERTY, 1000, cent('EUR'));
  }

  async function research() {
    const purpose = `${PURPOSE}scientificResearch`;
    const agent = await under('tdm-research', { groups: ['http://example.org/party#ResearchInstitution'] });
    const { allowed, duties } = await agent.call(ANALYZE, { context: { purpose } });
    assert.equal(allowed, false);
    assert.equal((await authority.request('POST', `/pat/duties/${duties[0].id}`, {}, agent.pat)).status, 200);
    assert.equal((await agent.call(ANALYZE, { context: { purpose } })).allowed, true);
    assert.equal((await authority.authorize(await agent.token({ purpose }), ANALYZE)).allowed, true);
    assert.equal((await agent.call(ANALYZE, { context: { purpose: `${PURPOSE}marketing` } })).allowed, false);
    assert.equal((await agent.call(ANALYZE)).allowed, false);
    assert.equal((await agent.call(SEARCH, { context: { purpose } })).allowed, false);
    assert.equal((await (await under('tdm-research')).call(ANALYZE, { context: { purpose } })).allowed, false);
  }

  async function restriction() {
    const agent = await under('tdm-restriction');
    const allowed = async (intent, purpose) =>
      (await agent.call(intent, purpose && { context: { purpose: PURPOSE + purpose } })).allowed;
    const verdicts = [
      await allowed(SEARCH, 'browsing'),
      await allowed(SEARCH, 'textDataMining'),
      await allowed(SEARCH),
      await allowed(ANALYZE, 'browsing'),
    ];
    assert.deepEqual(verdicts, [true, false, false, false]);
  }

  async function draft() {
    const agent = await under('internet-draft');
    await allowsThenLimits(agent, PRODUCTS, 100, [{ amount: '0.001', currency: 'USD' }]);
    for (const [hour, status] of [
      [16.9, 200],
      [17, 403],
      [24 + 8.9, 403],
      [24 + 9, 200],
    ]) {
      await authority.restart(at(hour));
      assert.deepEqual([hour, (await authority.authorize(await agent.token(), PRODUCTS)).status], [hour, status]);
    }
  }

  try {
    const part_of = ['http://example.com/api/intents'];
    await authority.addIntent(SEARCH, { part_of });
    await authority.addIntent(ANALYZE, { part_of, action: 'analyze' });
    await authority.addIntent(PROPERTIES, { part_of: ['http://127.0.0.1:4000/uim/execute/SearchProperty'] });
    await authority.addIntent(PROPERTY, { part_of: ['http://127.0.0.1:4000/uim/execute/GetPropertyDetails'] });
    await authority.addIntent(PRODUCTS);
    const section = await sectionOf("UIM's example policies, enforced over HTTP", [
      ['docs-minimal', async () => allowsThenLimits(await under('docs-minimal'), SEARCH, 1000, cent('USD'))],
      ['docs-standard', () => signedOnly('docs-standard')],
      ['docs-party-asset', () => signedOnly('docs-party-asset')],
      ['mock-service', mock],
      ['tdm-research', research],
      ['tdm-restriction', restriction],
      ['internet-draft', draft],
    ]);
    return [section];
  } finally {
    await authority.stop();
  }
}
