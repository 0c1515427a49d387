// Random edits to random price lists, between random calls, against a model. `EDIT_RUNS` sets how many seeds are run.
import { Random } from '../chaos/random.js';
import { Customer, intent } from './customer.js';
import { GROUPS, INTENTS, nextTime, planFrom, spell, Subscriber } from './price-list.js';

const TARGETS = INTENTS.map((uid) => intent(uid));

test('no period is charged twice, no used allowance returns, and tiers never deny', async () => {
  const seen = { denied: 0, fees: 0, underOldToken: 0 };
  for (let seed = 1; seed <= Number(process.env.EDIT_RUNS ?? 150); seed++) {
    const random = new Random(String(seed), 'edits');
    let plans = TARGETS.slice(0, random.int(1, 2)).map(() => planFrom(random));
    const subscribers = plans.map(() => new Subscriber());
    const history = [spell(plans, random)];
    const customer = await Customer.under(history[0], { groups: GROUPS });
    const versions = [{ plans, terms: customer.terms }];
    const fail = (message) => {
      throw new Error([`Seed ${seed}. ${message}`, ...history.map((rules) => JSON.stringify(rules))].join('\n'));
    };
    for (let step = 0; step < 80; step++) {
      if (random.chance(0.12)) {
        plans = plans.map((plan) => (random.chance(0.5) ? plan : planFrom(random, plan)));
        await customer.sign(history[history.push(spell(plans, random)) - 1]);
        versions.push({ plans, terms: customer.terms });
        if (customer.published.doubts.length) fail(`Publishing asks: ${customer.published.doubts[0].message}`);
      }
      customer.now = nextTime(customer.now, random);
      const version = random.chance(0.25) ? random.pick(versions.slice(-2)) : versions.at(-1);
      const place = random.int(0, plans.length - 1);
      customer.terms = version.terms;
      const { allowed, charges } = customer.call({ target: TARGETS[place] });
      const got = allowed ? charges.map(({ amount }) => amount).sort() : undefined;
      const wanted = subscribers[place].call(version.plans[place], customer.now);
      if (JSON.stringify(got) !== JSON.stringify(wanted))
        fail(`Step ${step}, intent ${place}, version ${versions.indexOf(version) + 1}: ${got}, not ${wanted}.`);
      seen.denied += Number(!allowed);
      seen.fees += charges.filter(({ fee }) => fee).length;
      seen.underOldToken += Number(version !== versions.at(-1));
    }
  }
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(100);
}, 1_800_000);
