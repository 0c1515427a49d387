import { request } from 'node:https';
import { json } from 'node:stream/consumers';

/** Stands in for `Authority.request` where the server speaks TLS. `optionsNow` gives the CA and the client's certificate. */
export const requestOverTls =
  (port, optionsNow) =>
  (method, path, body = undefined, bearer = undefined, more = {}) => {
    const headers = {
      ...(bearer && { authorization: `Bearer ${bearer}` }),
      'content-type': 'application/json',
      ...more,
    };
    return new Promise((resolve, reject) => {
      request(`https://127.0.0.1:${port}${path}`, { method, headers, ...optionsNow() }, (reply) =>
        json(reply).then((parsed) => resolve({ status: reply.statusCode, body: parsed }), reject),
      )
        .on('error', reject)
        .end(body && JSON.stringify(body));
    });
  };
