import * as fc from 'fast-check';
import { RouteTable } from '../../src/domain/catalog/routing/route-table.js';

const tableOf = (paths) =>
  new RouteTable(
    paths.map((path) => ({ intent_uid: path, endpoint: { method: 'GET', url: `https://api.example.com${path}` } })),
  );

/** The endpoint that is chosen, or the message of the refusal. */
function choice(paths, target, host = 'api.example.com') {
  try {
    return tableOf(paths).match({ method: 'GET', host, target }).intent_uid;
  } catch (error) {
    return error.message;
  }
}

test.each([
  ['', '/', ['', '/{id}']],
  ['/a/', '/a/', ['/a/']],
  ['/a/{id}', '/a/J%C3%BCrgen%20100%25', ['/a/{id}']],
  ['/a/{id}', '/a/..b', ['/a/{id}']],
  ['/a/{id}', '/a/__proto__', ['/a/{id}', '/a/constructor']],
  ['/bücher', '/b%c3%bccher', ['/bücher', '/{id}']],
  ['/getUser', '/getUser', ['/getUser', '/{id}']],
  ['/a/mine', '/a/mine', ['/a/{id}', '/a/mine', '/{kind}/mine']],
  ['/a/{id}/b', '/a/mine/b', ['/a/mine/c', '/a/{id}/b']],
  ['/a/{id}.csv', '/a/1.2.csv', ['/a/{id}', '/a/{id}.csv', '/a/{id}.json']],
  ['/a/{id}', '/a/.csv', ['/a/{id}', '/a/{id}.csv']],
  ['/a/{id}:cancel', '/a/1:cancel', ['/a/{id}', '/a/{id}:cancel']],
  ['/a/{year}-{month}', '/a/2027-01', ['/a/{id}', '/a/{year}-{month}']],
  ['/a/{id}', '/a/2027-', ['/a/{id}', '/a/{year}-{month}']],
  ['/a?do=read&q={q}', '/a?q=1&do=read&page=2', ['/a?do=read&q={q}']],
  ['/a', '/a', ['/a', '/%zz', '/b//c']],
])('%j is chosen for %s among %j', (expected, target, paths) => {
  expect([choice(paths, target), choice(paths.toReversed(), target)]).toEqual([expected, expected]);
});

test.each([
  ['/a/', ['/a/{id}'], /No intent has the endpoint GET api.example.com\/a\//],
  ['/a/1/2', ['/a/{id}'], /No intent/],
  ['/a/1', ['/a/{id}', '/a/{name}'], /more than one intent/],
  ['/a/b', ['/a/{id}', '/{kind}/b'], /more than one intent/],
  ['/a', ['/a', '/A'], /more than one intent/],
  ['/a', ['/a', '/a/'], /more than one intent/],
  ['/a?do=1', ['/a?do=1', '/a?do=2'], /more than one intent/],
  ['/v1.csv', ['/v{id}', '/{id}.csv'], /more than one intent/],
  ['/a', ['/a/'], /Spell the call as its endpoint is, https:\/\/api.example.com\/a\//],
  ['/1.CSV', ['/{id}', '/{id}.csv'], /Spell/],
  ['/1%3Acancel', ['/{id}', '/{id}:cancel'], /Spell/],
  ['/a?do=erase', ['/a?do=read'], /Spell/],
  ['/a?do=read&do=erase', ['/a?do=read'], /Spell/],
  ['/a??do=read', ['/a?do=read'], /Spell/],
  ['/a?q=1#&do=read', ['/a?do=read'], /fragment/],
  ['/..', ['/{id}'], /dot segment/],
  ['/.%2E%20', ['/{id}'], /dot segment/],
  ['/%25%32%65', ['/{id}'], /escaped twice/],
  ['/%25u002e', ['/{id}'], /escaped twice/],
  ['/%c0%ae', ['/{id}'], /not UTF-8/],
  ['/100%', ['/{id}'], /not UTF-8/],
  ['/a b', ['/{id}'], /must be escaped/],
  ['https://api.example.com/a', ['/a'], /begin with a slash/],
])('%s is refused among %j', (target, paths, message) => {
  expect(choice(paths, target)).toMatch(message);
});

test('a host is compared without its case, port or final dot, and a path has a longest length', () => {
  expect(choice(['/a'], '/a', 'API.Example.com.:8080')).toBe('/a');
  for (const host of ['api.example.com.evil.example', 'api.example.com, b', 'api.example.com:1@b']) {
    expect(choice(['/a'], '/a', host)).toMatch(/No intent/);
  }
  expect(choice(['/{id}'], `/${'a'.repeat(9000)}`)).toMatch(/longer than 8192/);
});

test('a path gets the route that is fixed wherever any other that fits it is, or none', () => {
  const pathOf = (...words) => fc.array(fc.constantFrom(...words), { minLength: 1, maxLength: 3 });
  const written = (segments) => `/${segments.join('/')}`;
  const covers = (wide, narrow) =>
    wide.length === narrow.length && wide.every((word, place) => word === '{x}' || word === narrow[place]);
  return fc.assert(
    fc.asyncProperty(
      fc.uniqueArray(pathOf('a', 'b', '{x}'), { selector: written }),
      pathOf('a', 'b', 'c'),
      (routes, path) => {
        const fitting = routes.filter((route) => covers(route, path));
        const best = fitting.find((route) => fitting.every((other) => covers(other, route)));
        const refused = expect.stringMatching(fitting.length ? /more than one/ : /No intent/);
        expect(choice(routes.map(written), written(path))).toEqual(best ? written(best) : refused);
      },
    ),
    { seed: 1, numRuns: 1000 },
  );
});
