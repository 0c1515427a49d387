import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';

/** Stands before the authority. It counts the checks that carry a token, and hangs up on the second once it is decided. */
export async function relayLosingSecondAnswer(origin) {
  let checks = 0;
  const server = createServer(({ url: path, headers }, response) => {
    const loses = headers.authorization && ++checks === 2;
    forward(origin, { path, headers, agent: false }, (answer) => {
      if (loses) response.destroy();
      else answer.pipe(response.writeHead(answer.statusCode, { ...answer.headers, connection: 'keep-alive' }));
    }).end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    checks: () => checks,
    stop: () => server.close().closeAllConnections(),
  };
}
