import { availableParallelism } from 'node:os';

// These restart servers most often, which is slow on the embedded store. `.ci/run` runs them on PostgreSQL.
const ONLY_WHEN_NAMED = ['surviving', 'operating', 'uai-recovery'].map((name) => `/http/${name}\\.test\\.ts$`);
const namesTests = process.argv.slice(2).some((argument) => !argument.startsWith('-'));

export default {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  testPathIgnorePatterns: ['/node_modules/', ...(namesTests ? [] : ONLY_WHEN_NAMED)],
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': '@swc/jest' },
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  globalSetup: '<rootDir>/test/support/build.js',
  globalTeardown: '<rootDir>/test/support/clean.js',
  // Tests often wait, so one more worker than cores keeps all busy. More than four could use up PostgreSQL's connections.
  maxWorkers: Math.min(availableParallelism() + 1, 4),
  testTimeout: 180_000,
};
