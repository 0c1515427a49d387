import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Authority } from './authority.js';
import { makeStore } from './store.js';

/** A server whose clock stands still until `setClock` moves it. PostgreSQL's own would disagree, so its store is embedded. */
export async function startWithClock(time: number, env = {}) {
  const store = await makeStore(null);
  const file = join(store.folder, 'clock');
  writeFileSync(file, Float64Array.of(time));
  const NODE_OPTIONS = `--import ${pathToFileURL(resolve('test/support/settable-clock.js'))}`;
  const authority = await Authority.start({ TEST_CLOCK_FILE: file, NODE_OPTIONS, ...env }, store);
  // In place, so that the server never reads an empty file.
  return Object.assign(authority, {
    setClock: (to: number) => writeFileSync(file, Float64Array.of(to), { flag: 'r+' }),
  });
}
