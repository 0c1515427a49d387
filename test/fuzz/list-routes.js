// Loaded into a server, this writes down every route of its router, also those that its OpenAPI document leaves out.
import { subscribe } from 'node:diagnostics_channel';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

subscribe('fastify.initialization', ({ fastify }) => {
  const routes = [];
  fastify.addHook('onRoute', ({ method, url, config }) => {
    const { access, errors } = config.rules;
    routes.push({ methods: [method].flat(), url, access, errors });
  });
  fastify.addHook('onReady', async () => {
    writeFileSync(join(process.env.PAT_DATA_DIR, '../routes.json'), JSON.stringify(routes));
  });
});
