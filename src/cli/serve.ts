import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readLocal, writeLocal } from '../platform/config/data-dir.js';
import { Settings } from '../platform/config/settings.js';
import { startServer } from '../server/server.js';

export async function serve({ json }: { json?: boolean }): Promise<void> {
  const settings = new Settings(process.env);
  const stopping = new Promise((stop) => process.once('SIGTERM', stop).once('SIGINT', stop));
  const server = await startServer(settings);
  const { generatedKey } = server;
  if (existsSync(settings.dataDir)) writeLocal(settings.dataDir, 'url', localUrl(settings));
  console.log(
    json ? JSON.stringify({ url: settings.issuer, admin_key: generatedKey }) : greeting(settings, generatedKey),
  );
  await stopping;
  await server.close();
}

function greeting(
  { issuer, host, port, dataDir, databaseUrl, adminKey }: Settings,
  generatedKey: string | undefined,
): string {
  const keyFile = join(dataDir, 'admin-key');
  const lines = [
    `pat-authority is listening on ${host}:${port}, as ${issuer}`,
    `  Store      ${databaseUrl ? 'PostgreSQL' : `embedded, in ${dataDir}`}`,
  ];
  if (adminKey) lines.push('  Admin key  from PAT_ADMIN_KEY');
  else if (generatedKey)
    lines.push(`  Admin key  ${generatedKey}`, `             shown only now, and kept in ${keyFile}`);
  else if (readLocal(dataDir, 'admin-key')) lines.push(`  Admin key  in ${keyFile}`);
  lines.push(
    `  Console    ${issuer}/console`,
    `  API        ${issuer}/docs`,
    '  Next       register an intent and publish a policy, as the README shows,',
    '             or run `npm run demo` to watch the whole job once.',
  );
  return lines.join('\n');
}

/** Where the command line on this machine finds the server. */
function localUrl({ scheme, host, port }: Settings): string {
  const address = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host;
  return `${scheme}://${address.includes(':') ? `[${address}]` : address}:${port}`;
}
