import { Campaign } from './campaign.js';
import { RUNS, TEST_TIMEOUT } from './property.js';
import { LISTED, routesOf } from './routes.js';
import { World } from './world.js';

const WANTED = new RegExp(process.env.FUZZ_ROUTE ?? '');

// An edited intent can name any address. These routes get a server of their own, which is never asked to forward a call.
const editsCatalog = ({ name }) => /^(?:PUT|POST|PATCH|DELETE) \/v1\/(?:intents|service)/.test(name);

const decidesCalls = ({ url }) => /v1\/authorize$|execute$|messages$|^\/gateways/.test(url);

describe.each([
  ['the routes that change the catalog', true],
  ['all other routes', false],
])('%s', (_, isCatalog) => {
  let world;
  beforeAll(async () => (world = await World.start()));
  afterAll(() => world.stop());

  /** Goes on after a failure, so that one run shows every route that fails. */
  async function forEachRequest(isChosen, check) {
    const failures = [];
    const routes = routesOf(world).filter((route) => editsCatalog(route) === isCatalog && WANTED.test(route.name));
    for (const route of routes.filter(isChosen)) {
      for (const [variant, request] of route.requests.entries()) {
        const name = `${route.name} (${variant + 1})`;
        await check(route, request, name).catch((error) => failures.push(`${name}: ${error.message}`));
      }
    }
    if (failures.length) throw new Error([...failures, ...world.errorsLogged()].join('\n\n'));
  }

  test(
    'answer an edited request, or refuse it in their own shape and write nothing',
    async () => {
      const campaign = new Campaign(world);
      await forEachRequest(Boolean, (...request) => campaign.run(...request));
      // Edits that all stop at the first check would prove little.
      expect(campaign.accepted).toBeGreaterThanOrEqual(campaign.sent / 10);
      if (RUNS > 1) console.info(`Of ${campaign.sent} edited requests, ${campaign.accepted} were accepted.`);
    },
    TEST_TIMEOUT,
  );

  if (!isCatalog) {
    test(
      'fail no good call that shares a commit with edited ones',
      async () => {
        const campaign = new Campaign(world);
        await forEachRequest(decidesCalls, (...request) => campaign.burst(...request));
      },
      TEST_TIMEOUT,
    );

    test('include every route that is documented or listed', () => {
      const routes = routesOf(world);
      const documented = Object.values(world.openApi.paths).flatMap(Object.values);
      expect(documented.filter((one) => !routes.some(({ operation }) => operation === one))).toEqual([]);
      expect(Object.keys(LISTED).filter((one) => !routes.some(({ name }) => name === one))).toEqual([]);
    });
  }

  test('leave a ledger that verifies, tables that match it, and no error in the log', async () => {
    const [verified, checked] = await Promise.all([world.authority.verify(), world.authority.command('check')]);
    expect([verified, checked]).toMatchObject([{ code: 0 }, { code: 0, differences: [] }]);
    expect(world.errorsLogged()).toEqual([]);
  });
});
