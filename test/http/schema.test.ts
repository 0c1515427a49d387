import { execFile } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { makeStore } from '../support/store.js';

// In a process of its own, as Jest cannot load Fastify.
async function inProgram(body, env = {}) {
  const load = (path) => `await import('${pathToFileURL(`${process.env.TEST_BUILD}/src/${path}.js`).href}')`;
  const script = `await import('reflect-metadata'); ${body(load)}`;
  return promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], { env }).catch(
    (failure) => failure,
  );
}

test('the migrations give the schema that the entities describe', async () => {
  const store = await makeStore();
  const { stdout, stderr } = await inProgram(
    (load) => `
      const { Settings } = ${load('platform/config/settings')};
      const { openDatabase } = ${load('store/database/database')};
      const database = await openDatabase(new Settings(process.env), (${load('store/entities/index')}).ENTITIES);
      const { upQueries } = await database.dataSource.driver.createSchemaBuilder().log();
      console.log(JSON.stringify(upQueries.map(({ query }) => query)));
      await database.close();`,
    store.env,
  ).finally(store.remove);
  expect([stderr, stdout]).toEqual(['', '[]\n']);
});

test('a route that does not state who may call it cannot be registered', async () => {
  const { stderr } = await inProgram(
    (load) => `
      const { Settings } = ${load('platform/config/settings')};
      (${load('server/http/adapter')}).createAdapter(new Settings({})).get('/open', () => 'oops');`,
  );
  expect(stderr).toMatch(/GET \/open does not state who may call it/);
});
