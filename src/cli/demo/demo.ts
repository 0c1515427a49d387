import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { styleText } from 'node:util';
import { Settings } from '../../platform/config/settings.js';
import { startServer } from '../../server.js';
import { Api } from '../api.js';
import { story, type Step } from './story.js';

/** Tells the story against a real server, in a folder that is then removed. */
export async function demo({ json }: { json?: boolean }): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'pat-demo-'));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const adminKey = randomBytes(32).toString('base64url');
  try {
    const server = await startServer(
      new Settings({ PORT: String(port), PAT_ISSUER: url, PAT_DATA_DIR: folder, PAT_ADMIN_KEY: adminKey }),
    );
    try {
      const steps: Step[] = [];
      for await (const step of story(new Api(url, adminKey), new Api(url), folder)) {
        steps.push(step);
        if (!json) console.log([styleText('bold', `${steps.length}. ${step.title}`), ...step.lines].join('\n   '));
      }
      if (json) console.log(JSON.stringify(steps));
    } finally {
      await server.close();
    }
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}
