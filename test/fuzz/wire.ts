/** Turns a valid request into bytes, with edits in one of its parts, and sends them. */
import { sign } from 'node:crypto';
import { Agent, request as httpRequest } from 'node:http';
import canonicalize from 'canonicalize';
import { digestOf } from '../support/agent.js';
import { editedBytes, editedJson, editedPairs, editedText, escaped, formOf, sizeOf } from './edits.js';
import { PATIENCE } from './property.js';

const encoded = (bytes) => Buffer.from(bytes).toString('base64url');

/** Edits the part that is named `target`. With none, it edits nothing, and learns which parts a request has. */
export class Editor {
  /** How many values each part holds. */
  parts = new Map();

  constructor(
    private readonly target = undefined,
    private readonly edits = [],
  ) {}

  editsFor(part, size) {
    this.parts.set(part, size);
    return part === this.target ? this.edits : [];
  }

  json(part, value) {
    const text = editedJson(value, this.editsFor(part, sizeOf(value)));
    if (part === this.target) this.edited = text;
    return text;
  }

  /** A JWS whose signature is good, whatever its header and payload have become. */
  jws(agent, part, payload) {
    const input = `${encoded(this.json('JWS header', { alg: 'ES256' }))}.${encoded(this.json(part, payload))}`;
    const key = { key: agent.privateKey, dsaEncoding: 'ieee-p1363' };
    return `${input}.${encoded(sign('sha256', Buffer.from(input), key))}`;
  }

  /** A UAI-1 message whose checksum is good, if the edited text has a canonical form. */
  sealed(message) {
    const text = this.json('message', message);
    try {
      const edited = JSON.parse(text);
      delete edited.integrity.checksum;
      return text.replaceAll(message.integrity.checksum, digestOf(canonicalize(edited)));
    } catch {
      return text;
    }
  }

  request(method, url, { params = {}, query = {}, headers = {}, json, form, text }) {
    const pairs = (part, value) => editedPairs(value, this.editsFor(part, sizeOf(value)));
    const path = url.replace(/:(\w+)|\*/g, (_, name = '*') => {
      const value = editedText(String(params[name]), this.editsFor(`path ${name}`, 1));
      return name === '*' ? value.split('/').map(escaped).join('/') : escaped(value);
    });
    const search = formOf(pairs('query', query));
    const content = json === undefined ? (form ? formOf(pairs('form', form)) : text) : this.json('body', json);
    const body = content === undefined ? undefined : editedBytes(content, this.editsFor('bytes', 3));
    const edits = this.editsFor('headers', sizeOf(headers));
    return { method, path: search ? `${path}?${search}` : path, headers: sendable(editedPairs(headers, edits)), body };
  }
}

/** Node's client sends no control character. `regressions.test.ts` writes those to a socket. */
function sendable(pairs) {
  const valueOf = (text) =>
    Buffer.from(text)
      .toString('latin1')
      .replace(/[^\t -~\x80-\xff]/g, '\xff');
  return pairs.filter(([name]) => /^[\w-]+$/.test(name)).flatMap(([name, value]) => [name, valueOf(value)]);
}

const agent = new Agent({ keepAlive: true, timeout: 2000 });

/** Gives undefined if the server hung up first. */
export function exchange(origin, { method, path, headers, body }) {
  const host = headers.some((name, place) => name === 'host' && place % 2 === 0) ? [] : ['host', new URL(origin).host];
  const framed = [...host, ...headers, 'content-length', String(body?.length ?? 0)];
  const options = { method, path, headers: framed, agent, maxHeaderSize: 2 ** 20 };
  return new Promise((resolve, reject) => {
    const request = httpRequest(origin, { ...options, signal: AbortSignal.timeout(PATIENCE) }, (response) => {
      const answer = (chunks) => ({
        status: response.statusCode,
        type: response.headers['content-type']?.split(';')[0],
        text: Buffer.concat(chunks).toString(),
      });
      response.toArray().then(answer).then(resolve, reject);
    });
    request.on('error', (error) => (['ECONNRESET', 'EPIPE'].includes(error.code) ? resolve(undefined) : reject(error)));
    request.end(body);
  });
}
