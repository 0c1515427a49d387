import { Allowance } from '../../src/platform/fairness/allowance.js';
import { FairQueue } from '../../src/platform/fairness/fair-queue.js';
import { senderNamed } from '../../src/platform/fairness/sender.js';

const [greedy, other, third] = ['greedy', 'other', 'third'].map((name) => senderNamed('agent', name));

function takeAll(allowance, sender) {
  const leases = [];
  for (let lease; (lease = allowance.tryTake(sender));) leases.push(lease);
  return leases;
}

test('a queue serves its owners in turn, and one owner can fill only half of it', () => {
  const queue = new FairQueue(10);
  const accepted = [1, 2, 3, 4, 5, 6].map((number) => queue.push('a', `a${number}`));
  expect(accepted).toEqual([true, true, true, true, true, false]);
  queue.push('b', 'b1');
  queue.push('b', 'b2');
  expect(queue.take(3)).toEqual(['a1', 'b1', 'a2']);
  queue.putBack(['b1', 'a2'], (item) => item[0]);
  expect([queue.take(), queue.size]).toEqual([['b1', 'a2', 'b2', 'a3', 'a4', 'a5'], 0]);
});

test('when only the first of all that was taken is served, each owner still has its turn', () => {
  const queue = new FairQueue(100);
  for (const item of ['a1', 'a2', 'a3', 'a4', 'b1']) queue.push(item[0], item);
  const served = [];
  while (queue.size) {
    const [first, ...others] = queue.take(3);
    served.push(first);
    queue.putBack(others, (item) => item[0]);
  }
  expect(served).toEqual(['a1', 'b1', 'a2', 'a3', 'a4']);
});

test('each sender may hold what the others leave free, so a newcomer finds room', () => {
  const allowance = new Allowance(16, 'the test');
  expect([greedy, other, third].map((sender) => takeAll(allowance, sender).length)).toEqual([8, 4, 2]);
});

test('waiters are served in turn, one that has gone is dropped, and too many are refused at once', async () => {
  const allowance = new Allowance(1, 'the one seat');
  const [held] = takeAll(allowance, greedy);
  const served = [];
  const ask = (sender) => allowance.during(sender, async () => served.push(sender.id)).catch(({ message }) => message);
  const asked = [...Array(1001).fill(greedy), { ...third, isGone: () => true }, other].map(ask);
  expect(await asked[1000]).toMatch(/its share of the one seat/);
  held.release();
  held.release();
  await Promise.all(asked);
  expect([served.length, served.indexOf(other.id), takeAll(allowance, other).length]).toEqual([1001, 1, 1]);
});
