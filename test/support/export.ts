// Reads and forges exports by the documented format alone, with none of the server's code.
import { createDecipheriv, createHash, createPrivateKey, sign } from 'node:crypto';
import { masterKeyOf } from './recovery.js';

const sha256 = (...parts) => parts.reduce((hash, part) => hash.update(part), createHash('sha256')).digest();
const leafOf = (line) => sha256(Buffer.of(0), line);

function rootOf(leaves) {
  if (leaves.length === 1) return leaves[0];
  const split = 2 ** Math.ceil(Math.log2(leaves.length) - 1);
  return sha256(Buffer.of(1), rootOf(leaves.slice(0, split)), rootOf(leaves.slice(split)));
}

/** What an operator who holds the master key can do: sign any list of records as the ledger. */
export async function forgerFor(authority) {
  const [{ sealed }] = await authority.sql("SELECT sealed FROM secrets WHERE name = 'checkpoint-1'");
  const decipher = createDecipheriv(
    'aes-256-gcm',
    Buffer.from(masterKeyOf(authority), 'base64'),
    sealed.subarray(0, 12),
  );
  decipher.setAAD(Buffer.from('checkpoint-1')).setAuthTag(sealed.subarray(12, 28));
  const key = createPrivateKey({
    key: Buffer.concat([decipher.update(sealed.subarray(28)), decipher.final()]),
    format: 'der',
    type: 'pkcs8',
  });
  const [origin, id] = (await authority.must('GET', '/v1/ledger/key')).split('+');

  return (records) => {
    const lines = [];
    for (const [index, record] of records.entries()) {
      lines.push(
        JSON.stringify({ ...record, index, prev: index ? leafOf(lines.at(-1)).toString('base64', 0, 6) : undefined }),
      );
    }
    const text = `${origin}\n${lines.length}\n${rootOf(lines.map(leafOf)).toString('base64')}\n`;
    const signature = Buffer.concat([Buffer.from(id, 'hex'), sign(null, Buffer.from(text), key)]).toString('base64');
    return [...lines, JSON.stringify({ checkpoint: `${text}\n— ${origin} ${signature}\n` })];
  };
}
