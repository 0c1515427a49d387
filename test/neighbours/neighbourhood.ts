import { fork } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { atMost, permitting, priced, SEARCH } from '../support/policies.js';

/** A server with a small heap, and an honest agent that keeps calling while someone else misbehaves. */
export class Neighbourhood {
  /** `scale` shrinks the heap from 1 GB, and with it whatever must not fit in the heap. */
  static async start(scale = 1, store = undefined) {
    const env = { NODE_OPTIONS: `--max-old-space-size=${1024 * scale}`, PAT_TRUSTED_PROXIES: '127.0.0.1' };
    const authority = Object.assign(await Authority.start(env, store), { scale });
    await authority.addIntent(SEARCH);
    await authority.publish('default', permitting());
    const { pat } = await Agent.under(
      authority,
      permitting({ constraint: [atMost(1e9, 'day')], duty: [priced('0.01')] }),
    );
    const { key } = await authority.must('POST', '/v1/api-keys', { name: 'Service', role: 'enforcer' });
    const call = { url: authority.url, key, body: JSON.stringify({ token: pat, intent_uid: SEARCH }) };
    return Object.assign(new Neighbourhood(), { authority, call });
  }

  /** Gives the honest agent's count of calls, its failures and its worst wait, and the server's peak megabytes. */
  async during(abuse) {
    const bystander = fork(resolve('test/neighbours/bystander.js'), [JSON.stringify(this.call)], { execArgv: [] });
    let peak = 0;
    const measure = async () => {
      const metrics = await this.authority.must('GET', '/metrics');
      peak = Math.max(peak, Number(/^process_resident_memory_bytes (\d+)/m.exec(metrics)[1]) / 2 ** 20);
    };
    const watch = setInterval(() => measure().catch(() => undefined), 250);
    try {
      await once(bystander, 'message');
      await abuse();
      await measure();
      bystander.send('stop');
      const [seen] = await once(bystander, 'message');
      return { ...seen, peak };
    } finally {
      clearInterval(watch);
      bystander.kill();
    }
  }
}
