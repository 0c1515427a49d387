import { State } from '../../src/domain/kernel/state.js';
import { NotLoaded } from '../../src/domain/kernel/table.js';

const findDedupKey = (id, record = 1) => ({ id, until: null, record, value: null });

test('a row that goes unused from one ageing to the next is dropped, and one in use stays', () => {
  const { dedupKeys } = new State(false);
  dedupKeys.fill(['used', 'unused'], [findDedupKey('used'), findDedupKey('unused')]);
  dedupKeys.age();
  dedupKeys.get('used');
  dedupKeys.age();
  expect(dedupKeys.get('used')).toEqual(findDedupKey('used'));
  expect(() => dedupKeys.get('unused')).toThrow(NotLoaded);
});

test('an idle row gives way to a newer one, comes back if that is undone, and does not outlast forgetting', () => {
  const state = new State(false);
  const { dedupKeys } = state;
  dedupKeys.fill(['id'], [findDedupKey('id')]);
  dedupKeys.age();
  dedupKeys.put(findDedupKey('id', 2));
  expect(dedupKeys.get('id').record).toBe(2);
  state.undoTo(0);
  expect(dedupKeys.get('id').record).toBe(1);
  dedupKeys.forget();
  expect(() => dedupKeys.get('id')).toThrow(NotLoaded);
});
