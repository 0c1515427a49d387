import { styleText } from 'node:util';
import { Api } from '../api.js';
import { openShop } from './shop.js';
import { story, type StoryStep } from './story.js';
import { withTemporaryServer, type TemporaryServer } from './temporary-server.js';
import { keepCalling } from './traffic.js';

export function demo({ json, serve }: { json?: boolean; serve?: boolean }): Promise<void> {
  if (!serve) return withTemporaryServer((server) => tell(server, json));
  const stop = new AbortController();
  // Not `once`: npm passes Ctrl-C on a second time, which would end the process before its folder is removed.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stop.abort());
  return withTemporaryServer((server) => keepUp(server, stop.signal, json), process.env.PORT);
}

async function tell({ url, adminKey, folder }: TemporaryServer, json?: boolean): Promise<void> {
  const steps: StoryStep[] = [];
  for await (const step of story(new Api(url, adminKey), folder)) {
    steps.push(step);
    if (!json) console.log([styleText('bold', `${steps.length}. ${step.title}`), ...step.lines].join('\n   '));
  }
  if (json) console.log(JSON.stringify(steps));
}

async function keepUp({ url, adminKey }: TemporaryServer, stopped: AbortSignal, json?: boolean): Promise<void> {
  const { callers, auditorKey } = await openShop(new Api(url, adminKey));
  const access = { url, console_url: `${url}/console`, admin_key: adminKey, auditor_key: auditorKey };
  const greeting = [
    'A temporary server is up, and fictional agents are calling it.',
    `  Console      ${access.console_url}`,
    `  Admin key    ${adminKey}`,
    `  Auditor key  ${auditorKey}`,
    'Ctrl-C stops it and removes its data.',
  ];
  console.log(json ? JSON.stringify(access) : greeting.join('\n'));
  await keepCalling(callers, stopped);
}
