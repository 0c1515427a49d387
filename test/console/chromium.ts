import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

function findChromium(): string {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const names = ['chromium', 'chromium-browser', 'google-chrome'];
  const found = process.env.CHROMIUM ?? names.flatMap((name) => folders.map((at) => join(at, name))).find(existsSync);
  if (!found) throw new Error('Chromium is not on the PATH. Install it (`apt-get install chromium`), or set CHROMIUM.');
  return found;
}

/** The system's own browser: Playwright downloads none. */
export const launchOptions = () => ({ executablePath: findChromium(), args: ['--disable-gpu', '--disable-quic'] });
