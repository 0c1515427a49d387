import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/** A backend in this process, which keeps what it was sent. `routes` answer by path; any other path gets `{}`. */
export async function recordingBackend(routes = {}) {
  const seen = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    seen.push({ method, url, headers, body: await text(request) });
    if (routes[url]) routes[url](response);
    else response.writeHead(200, { 'content-type': 'application/json' }).end('{}');
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, seen, stop: () => server.close().closeAllConnections() };
}

export async function exampleBackend(authority) {
  const child = spawn(process.execPath, ['examples/backend.mjs', authority.url, '0'], { stdio: ['ignore', 'pipe', 2] });
  const [line] = await once(child.stdout, 'data');
  return { url: String(line).trim(), stop: () => child.kill() };
}
