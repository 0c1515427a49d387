import { availableParallelism } from 'node:os';

export default {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': '@swc/jest' },
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  globalSetup: '<rootDir>/test/support/build.js',
  globalTeardown: '<rootDir>/test/support/clean.js',
  // Tests often wait, so one more worker than cores keeps all busy. More than four could use up PostgreSQL's connections.
  maxWorkers: Math.min(availableParallelism() + 1, 4),
  testTimeout: 180_000,
};
