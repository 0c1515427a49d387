import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Settings } from '../../platform/config/settings.js';
import { startServer } from '../../server/server.js';

export interface TemporaryServer {
  url: string;
  adminKey: string;
  folder: string;
}

/** Runs `use` against a real server on loopback, in a folder that is then removed. By default the port is a free one. */
export async function withTemporaryServer(
  use: (server: TemporaryServer) => Promise<void>,
  port?: string,
): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'pat-demo-'));
  try {
    const adminKey = randomBytes(32).toString('base64url');
    const env = { PORT: port || String(await freePort()), PAT_DATA_DIR: folder, PAT_ADMIN_KEY: adminKey };
    // The port is checked before it goes into a URL, so that a bad one is reported as itself.
    const url = `http://127.0.0.1:${new Settings(env).port}`;
    const server = await startServer(new Settings({ ...env, PAT_ISSUER: url, PAT_LOG_LEVEL: 'warn' }));
    try {
      await use({ url, adminKey, folder });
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
