import { State } from '../../src/core/state/state.js';
import { NotLoaded } from '../../src/core/state/table.js';

const markOf = (id, record = 1) => ({ id, until: null, record, value: null });

test('a row that goes unused from one ageing to the next is dropped, and one in use stays', () => {
  const { marks } = new State(false);
  marks.fill(['used', 'unused'], [markOf('used'), markOf('unused')]);
  marks.age();
  marks.get('used');
  marks.age();
  expect(marks.get('used')).toEqual(markOf('used'));
  expect(() => marks.get('unused')).toThrow(NotLoaded);
});

test('an idle row gives way to a newer one, comes back if that is undone, and does not outlast forgetting', () => {
  const state = new State(false);
  const { marks } = state;
  marks.fill(['id'], [markOf('id')]);
  marks.age();
  marks.put(markOf('id', 2));
  expect(marks.get('id').record).toBe(2);
  state.undoTo(0);
  expect(marks.get('id').record).toBe(1);
  marks.forget();
  expect(() => marks.get('id')).toThrow(NotLoaded);
});
