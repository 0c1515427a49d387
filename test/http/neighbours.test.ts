import { Neighbourhood } from '../neighbours/neighbourhood.js';
import { SCENARIOS } from '../neighbours/scenarios.js';

// A quarter of the sizes in a quarter of the heap shows the same in far less time.
const SCALE = process.env.TEST_FULL_SCALE ? 1 : 0.25;
/** Megabytes for the whole process, with its worker threads and the embedded store. */
const MOST_MEMORY = 700 + 1024 * SCALE;

let neighbourhood;

beforeAll(async () => {
  neighbourhood = await Neighbourhood.start(SCALE);
});

afterAll(() => neighbourhood.authority.stop());

test.each(Object.entries(SCENARIOS))(
  'another agent loses no call during %s',
  async (_, scenario) => {
    const { calls, failures, peak } = await neighbourhood.during(await scenario(neighbourhood.authority));
    expect(failures).toEqual([]);
    expect(calls).toBeGreaterThan(0);
    expect(peak).toBeLessThan(MOST_MEMORY);
  },
  600_000,
);
