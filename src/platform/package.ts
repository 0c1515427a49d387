import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const require = createRequire(import.meta.url);
const manifest = require.resolve('pat-authority/package.json');

export const VERSION = (require(manifest) as { version: string }).version;

/** A file that ships with the package. */
export const packagedPath = (...parts: string[]): string => join(dirname(manifest), ...parts);

export const dependencyPath = (specifier: string): string => require.resolve(specifier);
