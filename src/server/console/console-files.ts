import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { Refusal } from '../../lib/refusal.js';

/** `dist/console`, from the compiled form of this file. */
const FOLDER = new URL('../../../console/', import.meta.url);

const ASSET_NAME = /^[\w-][\w.-]{0,200}\.(\w+)$/;

const TYPES = new Map([
  ['js', 'text/javascript; charset=utf-8'],
  ['css', 'text/css; charset=utf-8'],
  ['svg', 'image/svg+xml'],
  ['woff2', 'font/woff2'],
]);

interface Asset {
  type: string;
  bytes: Buffer;
  gzipped: Buffer;
}

/** The built console. An asset's name holds its hash, so it is read and compressed once. */
export class ConsoleFiles {
  private readonly assets = new Map<string, Asset>();

  async page(): Promise<string> {
    const page = await read('index.html');
    if (!page) throw new Refusal('not_found', 'The console is not built. Run `npm run build`.');
    return page.toString();
  }

  async asset(name: string): Promise<Asset> {
    const known = this.assets.get(name);
    if (known) return known;
    const type = TYPES.get(ASSET_NAME.exec(name)?.[1] ?? '');
    const bytes = type && (await read(`assets/${name}`));
    if (!type || !bytes) throw new Refusal('not_found', 'The console has no such file. Reload the page.');
    const asset = { type, bytes, gzipped: await promisify(gzip)(bytes) };
    this.assets.set(name, asset);
    return asset;
  }
}

async function read(path: string): Promise<Buffer | undefined> {
  try {
    return await readFile(new URL(path, FOLDER));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}
