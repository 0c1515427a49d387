import * as fc from 'fast-check';
import { SEARCH } from '../support/policies.js';
import { send } from '../support/uai.js';
import { aimedEdits, pick, probesFor } from './edits.js';
import { isDenial, judgeAnswer } from './judge.js';
import { forAll, RUNS, shown } from './property.js';
import { Editor, exchange } from './wire.js';

/** Random cases for each value in a request. */
const CASES = 0.2;
const IN_BURST = 12;

/** A body has passed the one reader that all routes share, so a short run leaves it to the random cases. */
const isProbed = (part) => !['headers', 'bytes'].includes(part) && (part !== 'body' || RUNS > 1);

/** Sends edited forms of a route's valid request. `describe` gives that request afresh each time. */
export class Campaign {
  sent = 0;
  accepted = 0;

  constructor(private readonly world) {}

  /** The valid request, then each probe at each place, then random edits. */
  async run(route, describe, name) {
    const { parts, targets, share } = await this.survey(route, describe);
    const tryOut = async (part, edits) => {
      const { answer } = await this.attempt(route, describe, new Editor(part, edits));
      this.sent++;
      if (answer?.status < 300) this.accepted++;
    };
    for (const [part, size] of [...parts].filter(([part]) => isProbed(part))) {
      for (const edits of probesFor(size)) await tryOut(part, edits);
    }
    await forAll(
      aimedEdits,
      targets.length * CASES * share,
      ({ aim, edits }) => tryOut(pick(targets, aim), edits),
      name,
    );
  }

  /** Edited requests and good calls in flight together, so that they share commits and batches. */
  async burst(route, describe, name) {
    const { targets } = await this.survey(route, describe);
    const sendTogether = async (cases) => {
      const editors = cases.map(({ aim, edits }) => new Editor(pick(targets, aim), edits));
      const valid = await Promise.all(editors.map(describe));
      const requests = editors.map((editor, place) => editor.request(route.method, route.url, valid[place]));
      const judged = async (request) => judgeAnswer(route, request, await exchange(this.world.authority.url, request));
      await Promise.all(requests.flatMap((request) => [judged(request), this.goodCalls(route)]));
    };
    await forAll(fc.array(aimedEdits, { minLength: IN_BURST, maxLength: IN_BURST }), 1, sendTogether, name);
  }

  async survey(route, describe) {
    const editor = new Editor();
    const { valid, answer } = await this.attempt(route, describe, editor);
    if (valid.expects ? answer.status !== valid.expects : answer.status >= 300) {
      throw new Error(`Its valid request is refused, so list one that is not: ${answer.status} ${answer.text}`);
    }
    const targets = [...editor.parts].flatMap(([part, size]) =>
      Array(part.startsWith('path') ? 5 : size || 1).fill(part),
    );
    return { parts: editor.parts, targets, share: valid.share ?? 1 };
  }

  async goodCalls({ url }) {
    const { bystander } = this.world;
    const reply = await (url === '/uai/v1/messages'
      ? send(bystander, this.world.message(bystander))
      : bystander.call(SEARCH));
    expect(reply).toMatchObject({ status: 200 });
  }

  async attempt(route, describe, editor) {
    const { world } = this;
    const valid = await describe(editor);
    const request = editor.request(route.method, route.url, valid);
    const reads = route.name.startsWith('GET');
    if (!reads) await world.newRecords();
    let answer;
    try {
      [answer] = await Promise.all([exchange(world.authority.url, request), reads || this.goodCalls(route)]);
      judgeAnswer(route, request, answer);
      if (answer?.status < 300) {
        const later = (await valid.afterwards?.(JSON.parse(answer.text), answer.status)) ?? [];
        expect(later.filter(({ status }) => status >= 500).map(({ text }) => text)).toEqual([]);
      } else if (!reads) {
        const others = (await world.newRecords()).filter(({ agent_id }) => agent_id !== world.bystander.id);
        expect(others.filter((record) => !isDenial(record))).toEqual([]);
      }
    } catch (error) {
      const sent = [request.path, request.headers, editor.edited ?? request.body].map(shown).join('\n');
      throw new Error(`${sent}\nwas answered ${answer?.status} ${shown(answer?.text)}\n${error.message}`, {
        cause: error,
      });
    }
    return { valid, answer };
  }
}
