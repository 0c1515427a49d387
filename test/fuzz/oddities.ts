/** Values that programs mishandle. No URL here is ever called. */

const words = (text) => text.split(' ');

export const NAMES = words('__proto__ constructor prototype toString valueOf hasOwnProperty toJSON length then');

/** What most often breaks a store or a format. */
export const SHARPEST = ['\0', '\ud800', '\n', '-'.repeat(40)];

export const CHARACTERS = [
  ...SHARPEST,
  ...['\udfff', '\r\n', '\t', ' ', '\x7f', '\x85', '\u2028', '\ufeff', '\uffff', '\u202e'],
  ...words('é İ ß 😀 ١ " \' \\ \\u0000 ` / // /../ . , ; : # ? & = + * _ ~ ~2 { } {x} ( [ ] $1 $& | ! <-> :*'),
  ...words('% %0 %00 %0a %zz %ff %c0%80 %ed%a0%80 %2f %252f %u0000'),
];

/** As JSON writes them. */
export const NUMBERS = words(
  '0 -0 -1 1 2 0.5 1e-7 1e-400 1e21 1e308 1e400 -1e400 32768 2147483648 -2147483649 4294967296 99999999999 ' +
    '253402300800 8640000000000001 9007199254740991 -9007199254740991 9007199254740993 9223372036854775808',
);

export const DIGITS = [...words('0 00 0000 1 13 24 31 60 99 9999 275760 2147483648'), '9'.repeat(15), '9'.repeat(400)];

export const TIMES = words(
  '0000-01-01 0000-01-01T00:00:00Z 0000-01-01T00:00:00+23:59 0001-01-01T00:00:00Z 1969-12-31T23:59:59Z 1970-01-01 ' +
    '9999-12-31 9999-12-31T23:59:59.999999999Z 9999-12-31T23:59:59-23:59 +275760-09-13T00:00:00Z 275760-09-14 ' +
    '-000001-01-01T00:00:00Z 2027-02-30 2027-02-30T00:00:00Z 2016-12-31T23:59:60Z 2027-01-01T24:00:00Z ' +
    '2027-01-01t00:00:00z 2027-01-01T00:00:00 2027-01-01T00:00:00+0100 2027-01-01T00:00:00+01 24:00:00 23:59:60Z',
).concat('2027-01-01 00:00:00Z');

export const DURATIONS = words(
  'P PT P0D PT0S PT0.0001S -P1D P1.5M P9999Y P275760Y P999999Y P99999999D P999999999999Y PT9007199254740993S',
);

// Letters that do not compress, since the database limits an index entry after compressing it.
const scattered = (length) =>
  Array.from({ length }, (_, place) => String.fromCodePoint(0x4e00 + ((place * place * 7919) % 20_000))).join('');

const LONG = [200, 256, 512, 2048, 5000].flatMap((length) => ['a'.repeat(length), scattered(length)]);

export const TEXTS = [
  ...['', ...NAMES, ...CHARACTERS, ...LONG, 'a'.repeat(70_000), 'a '.repeat(2000), '('.repeat(900)],
  // Whatever cuts these to an even or an odd length splits a pair.
  ...[60, 127, 400].flatMap((count) => ['😀'.repeat(count), `a${'😀'.repeat(count)}`]),
  ...words('null true NaN Infinity 0x10 1e400 -1 0.000000000000000000000000000001 @id @type _:b odrl: urn: a:b'),
  ...words('http:// http://[ https://example.com:99999 https://example.com/%zz https://example.com/{x} https://{x}/'),
];

const nested = (open, close, depth) => `${open.repeat(depth)}1${close.repeat(depth)}`;
const listOf = (length, item) => Array.from({ length }, (_, place) => item(place)).join();

/** `String` and `Number` throw on this. */
export const UNPRINTABLE = '{"toString":1,"valueOf":1}';

/** JSON texts, for the place of a value of any type. */
export const STRUCTURES = [
  ...words('null true false "" 0 [] {} [null] [[]] [{}] [1,"a"] {"":null} {"a":1,"a":2}'),
  ...words('[{"toString":null}] {"length":1e9} {"__proto__":{"admin":true}}'),
  ...words('{"constructor":{"prototype":{}}} {"@value":null} {"@id":{}} {"@list":[[]]} {"value":{},"unit":[]}'),
  ...[28, 120, 20_000].map((depth) => nested('[', ']', depth)),
  ...[28, 120, 8000].map((depth) => nested('{"a":', '}', depth)),
  `[${listOf(3000, () => 0)}]`,
  `{${listOf(1000, (place) => `"k${place}":0`)}}`,
];

export const BYTES = words('00 ff c080 eda080 e282 f4908080 efbbbf fffe 0d0a 22 5c').map((hex) =>
  Buffer.from(hex, 'hex'),
);
