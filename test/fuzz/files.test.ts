import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { gunzipSync, gzipSync } from 'node:zlib';
import { decode, encode } from '../../src/store/backup/format.js';
import { checkpointAtEnd } from '../../src/cli/audit/export-file.js';
import { checkIntegrity, replayShard } from '../../src/cli/audit/export-checks.js';
import { AuditFault } from '../../src/domain/kernel/audit-fault.js';
import { parseCheckpoint } from '../../src/lib/merkle/checkpoint.js';
import { StartupError } from '../../src/platform/startup-error.js';
import { scratchFolder } from '../support/scratch.js';
import { editedBytes, editedJson, editedLines, pick } from './edits.js';
import { property } from './reading.js';

const FIXTURE = 'test/fixtures/stores/0.1.0';
const file = join(scratchFolder(), 'edited-file');

/** Edits the values in one line of JSON Lines. */
function editedRecord(text, edits) {
  if (!edits.length) return text;
  const lines = text.trim().split('\n');
  const place = pick([...lines.keys()], edits[0].offset);
  return `${lines.with(place, editedJson(JSON.parse(lines[place]), edits)).join('\n')}\n`;
}

describe('an export', () => {
  const whole = readFileSync(`${FIXTURE}/ledger.jsonl`, 'utf8');
  const checkpoint = parseCheckpoint(JSON.parse(whole.trim().split('\n').at(-1)).checkpoint);
  const source = { file, archives: [`${FIXTURE}/archive.jsonl`], checkpoint };
  const exports = { samples: [whole], refusal: AuditFault };

  async function check(text) {
    writeFileSync(file, text);
    if (!(await checkpointAtEnd(file))) return false;
    await checkIntegrity(source);
    expect(String(text).replaceAll('\r', '').split('\n').filter(Boolean).slice(1, -1)).toEqual(
      whole.split('\n').slice(1, -2),
    );
  }
  property('with edited lines is found altered', { ...exports, edited: editedLines, read: check, runs: 60 });
  property('with edited bytes is found altered', { ...exports, edited: editedBytes, read: check, runs: 60 });

  // Whoever holds the ledger's key can sign any lines, so the replay must stand without the check of integrity.
  property('with an edited record replays, or is found wrong', {
    ...exports,
    edited: editedRecord,
    read(text) {
      writeFileSync(file, text);
      return replayShard(source, { number: 0, of: 1 });
    },
    runs: 100,
  });
});

const masterKey = Buffer.alloc(32, 1);
const summary = { origin: 'example.com/ledger', size: 1, taken_at: '2027-01-31T09:00:00Z' };
const parts = [{ table: 'records', rows: '[{"index":"0"}]' }, summary];
const backup = await buffer(encode({ schema: 'First', program: '1.0.0' }, Readable.from(parts), masterKey));

describe.each([
  ['under its master key', [masterKey], summary],
  ['with no key', undefined, { origin: expect.any(String), size: expect.any(Number), taken_at: expect.any(String) }],
])('a backup read %s is refused, or gives its summary', (_, keys, expected) => {
  async function read(bytes) {
    writeFileSync(file, bytes);
    expect(await decode(file, keys)).toMatchObject(expected);
  }
  const backups = { samples: [backup], read, refusal: StartupError, runs: 60 };
  const inside = (edited) => (bytes, edits) => gzipSync(edited(gunzipSync(bytes).toString(), edits));
  property('with edited bytes', { ...backups, edited: editedBytes });
  property('with edited lines', { ...backups, edited: inside(editedLines) });
  property('with edited values', { ...backups, edited: inside(editedRecord) });
});
