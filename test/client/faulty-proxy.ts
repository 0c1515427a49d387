import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/**
 * Stands between a client and `proxy.target`. `once(path, fault)` acts on the next reply at a path, after the target has
 * acted on the request: `fault` gets the reply and the connection, and may change the one or end the other.
 */
export async function faultyProxy(target = undefined) {
  const faults = new Map();
  const proxy = { target, paths: [], once: (path, fault) => faults.set(path, fault) };
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const [path] = url.split('?');
    proxy.paths.push(path);
    const fault = faults.get(path);
    faults.delete(path);
    const { connection, host, ...passed } = headers;
    const answer = await fetch(proxy.target + url, {
      method,
      headers: passed,
      body: (await text(request)) || undefined,
    });
    const reply = { text: await answer.text() };
    await fault?.(reply, request.socket);
    const kept = [...answer.headers].filter(([name]) => name !== 'content-length');
    response.writeHead(answer.status, Object.fromEntries(kept)).end(reply.text);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return Object.assign(proxy, {
    url: `http://127.0.0.1:${server.address().port}`,
    stop: () => server.close().closeAllConnections(),
  });
}

export const loseReply = (_, socket) => socket.destroy();
