/** What an agent's operator does by hand. None of it takes an API key. */
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { decodeJwt } from 'jose';
import { Agent, AgentError, AgentKey, discover, type KeyAlgorithm, type Terms } from '../../sdk/agent/index.js';
import { fetchOffer } from '../../sdk/agent/terms.js';
import { SECOND, timestamp } from '../../lib/time.js';
import { messageOf } from '../../platform/startup-error.js';
import { BadFile, readText } from '../files.js';
import { facts, paragraphs, remark, show, type Output } from '../print.js';
import { EXIT, CommandFailure } from '../run.js';

export async function keygen(file: string, options: Output & { algorithm: KeyAlgorithm }): Promise<void> {
  const public_file = `${file}.pub`;
  const taken = [file, public_file].find(existsSync);
  if (taken)
    throw new CommandFailure(`${taken} exists, and a key is never replaced. Name another file.`, { code: 'conflict' });
  const key = AgentKey.generate(options.algorithm);
  await key.save(file);
  await writeFile(public_file, key.publicPem, { flag: 'wx' });
  const { algorithm, thumbprint, publicPem: public_key } = key;
  const lines = facts({ 'Private key': file, 'Public key': public_file, Thumbprint: thumbprint });
  show(options, { file, public_file, algorithm, thumbprint, public_key }, lines);
}

const linesOf = ({ summary, uri, digest }: Omit<Terms, 'signsCalls'>): string[] =>
  paragraphs(summary, facts({ 'Full text': uri, Digest: digest }));

export async function showTerms(url: string, options: Output & { policy: string }): Promise<void> {
  const { issuer } = await discover(url).catch(explained);
  const { summary, uri, digest, text } = (await fetchOffer(issuer, options.policy).catch(explained)).terms;
  const offered = { digest, uri, summary, text };
  show(options, offered, linesOf(offered));
}

interface SignOptions extends Output {
  id: string;
  key: string;
  policy: string;
  purpose?: string;
  intent?: string[];
  accept?: string;
  yes?: boolean;
}

export async function signTerms(url: string, options: SignOptions): Promise<void> {
  const { id, policy, purpose, intent: intents } = options;
  const key = await keyIn(options.key);
  const agent = new Agent({ url, id, key, policy, purpose, intents });
  const offered = await agent.terms().catch(explained);
  const { digest, uri, summary } = offered;
  if (!options.json || isAsked(options)) remark([...linesOf(offered), '']);
  await requireConsent(offered, options);
  const token = await agent.sign(offered).catch((error: unknown) => {
    if (!(error instanceof AgentError) || error.blocker !== 'approval') return explained(error);
    const { message, code = '', blocker } = error;
    const members = { code, blocker, thumbprint: key.thumbprint };
    throw new CommandFailure(`${message} The key's thumbprint is ${key.thumbprint}`, members, EXIT.unfinished);
  });
  const expires_at = timestamp((decodeJwt(token).exp ?? 0) * SECOND);
  if (!options.json) remark([`Signed. The token ends at ${expires_at}.`]);
  show(options, { 'uim-pat': token, expires_at, terms: { digest, uri, summary } }, [token]);
}

const isAsked = ({ yes, accept }: SignOptions): boolean => !yes && accept === undefined && process.stdin.isTTY;

async function requireConsent({ digest }: Terms, options: SignOptions): Promise<void> {
  if (options.yes || options.accept === digest || (isAsked(options) && (await saysYes()))) return;
  const advice =
    options.accept === undefined
      ? `To accept these terms, answer yes at a terminal, or add --accept ${digest}`
      : `The terms on offer are not those in --accept, but ${digest}`;
  throw new CommandFailure(`Nothing was signed. ${advice}`, { code: 'not_accepted', digest });
}

async function saysYes(): Promise<boolean> {
  process.stderr.write('Sign these terms? [y/N] ');
  const answers = createInterface({ input: process.stdin });
  try {
    for await (const answer of answers) return /^y(?:es)?$/i.test(answer.trim());
    return false;
  } finally {
    answers.close();
  }
}

async function keyIn(file: string): Promise<AgentKey> {
  const text = await readText(file, '`agent keygen` makes a key.');
  try {
    return AgentKey.parse(text);
  } catch (error) {
    throw new BadFile([{ file, pointer: '', message: messageOf(error) }]);
  }
}

function explained(error: unknown): never {
  if (!(error instanceof AgentError)) throw error;
  throw new CommandFailure(error.message, { code: error.code ?? 'failed', blocker: error.blocker });
}
