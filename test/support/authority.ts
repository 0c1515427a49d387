import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { freePort, launch, run } from './program.js';
import { makeStore, sql } from './store.js';

export const ADMIN_KEY = 'an-admin-key-that-only-tests-use-0123456789';

/** A real server in its own process, and the requests that tests make of it. */
export class Authority {
  static async start(env = {}, store = undefined) {
    const authority = new Authority();
    const port = await freePort();
    authority.store = store ?? (await makeStore());
    authority.url = `http://127.0.0.1:${port}`;
    authority.env = {
      PORT: String(port),
      PAT_ISSUER: authority.url,
      PAT_ADMIN_KEY: ADMIN_KEY,
      PAT_PUBLIC_RATE: '0',
      ...authority.store.env,
      ...env,
    };
    await authority.launch();
    return authority;
  }

  async launch() {
    const shifted = this.env.TEST_CLOCK_SHIFT
      ? ['--import', pathToFileURL(resolve('test/support/shifted-clock.js')).href]
      : [];
    this.process = launch(['serve'], this.env, shifted);
    const failure = await Promise.race([
      once(this.process.child.stdout, 'data').then(() => undefined),
      this.process.ended,
    ]);
    if (failure) throw new Error(`The server did not start: ${failure.stderr}`);
  }

  halt(signal = 'SIGTERM') {
    this.process.child.kill(signal);
    return this.process.ended;
  }

  async restart(env = {}, signal = 'SIGTERM') {
    await this.halt(signal);
    Object.assign(this.env, env);
    await this.launch();
  }

  async stop() {
    await this.halt('SIGKILL');
    await this.store.remove();
  }

  /** Runs SQL behind the server's back. The embedded store takes one process, so the server stops meanwhile. */
  async sql(text) {
    if (this.env.DATABASE_URL) return sql(this.env.DATABASE_URL, text);
    await this.halt();
    const { openEmbedded } = await import('../../src/store/embedded/open-embedded.js');
    const store = await openEmbedded(this.env.PAT_DATA_DIR);
    const client = await new Promise((lend) => new store.driver.Pool().connect((_, lent) => lend(lent)));
    try {
      return (await client.query(text)).rows;
    } finally {
      client.release();
      await store.close();
      await this.launch();
    }
  }

  /** Runs a command against this server, and gives its exit code and what it printed as JSON. */
  async command(...args) {
    const { code, stdout, stderr } = await run([...args, '--json'], { PAT_URL: this.url, PAT_API_KEY: ADMIN_KEY });
    return { code, stderr, ...(stdout && JSON.parse(stdout)) };
  }

  async request(method, path, body = undefined, bearer = undefined, headers = {}) {
    const response = await fetch(this.url + path, {
      method,
      headers: { ...(bearer && { authorization: `Bearer ${bearer}` }), 'content-type': 'application/json', ...headers },
      body: typeof body === 'object' && !Buffer.isBuffer(body) ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    const isJson = /json(;|$)/.test(response.headers.get('content-type') ?? '');
    return { status: response.status, headers: response.headers, text, body: isJson && text ? JSON.parse(text) : text };
  }

  form(path, parameters, bearer = undefined) {
    const type = { 'content-type': 'application/x-www-form-urlencoded' };
    return this.request('POST', path, new URLSearchParams(parameters).toString(), bearer, type);
  }

  /** Exports the ledger, and verifies it with replay. */
  async verify() {
    const file = join(this.store.folder, 'export.jsonl');
    writeFileSync(file, await this.must('GET', '/v1/ledger/export'));
    return this.command('verify', file, '--key', (await this.must('GET', '/v1/ledger/key')).trim());
  }

  admin(method, path, body = undefined, headers = {}) {
    return this.request(method, path, body, ADMIN_KEY, headers);
  }

  /** An administrator's request that must succeed. */
  async must(method, path, body = undefined) {
    const reply = await this.admin(method, path, body);
    if (reply.status >= 300) throw new Error(`${method} ${path} answered ${reply.status}: ${reply.text}`);
    return reply.body;
  }

  addIntent(uid, more = {}) {
    const intent_name = uid.split(':')[1];
    const endpoint = `https://api.example.com/${intent_name}`;
    return this.must('PUT', `/v1/intents/${uid}`, {
      intent_name,
      description: `Does ${intent_name}.`,
      endpoint,
      ...more,
    });
  }

  publish(name, policy, query = '') {
    return this.must('PUT', `/v1/policies/${name}${query}`, policy);
  }

  authorize(token, intent_uid, more = {}) {
    return this.must('POST', '/v1/authorize', { token, intent_uid, ...more });
  }

  revoke(subject) {
    return this.must('POST', '/v1/revocations', { ...subject, reason: 'A test.' });
  }

  async all(path) {
    const items = [];
    for (let after = ''; after !== null;) {
      const page = await this.must('GET', `${path}${path.includes('?') ? '&' : '?'}limit=1000${after}`);
      items.push(...page.items);
      after = page.next === null ? null : `&after=${encodeURIComponent(page.next)}`;
    }
    return items;
  }
}
