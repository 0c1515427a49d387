import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import reactHooks from 'eslint-plugin-react-hooks';
import globals from 'globals';
import tseslint from 'typescript-eslint';

// A folder of src/ may import only the folders before it here, so there can be no cycle.
const LAYERS = [
  'core',
  'client',
  'platform',
  'ledger',
  'keys',
  'catalog',
  'policies',
  'agents',
  'tokens',
  'decisions',
  'duties',
  'billing',
  'audit',
  'backup',
  'execution',
  'protocols',
  'console',
  'cli',
];

const FRAMEWORK = '^(@nestjs/|typeorm|fastify|pg$|@electric-sql/)';
const INPUT_OUTPUT = '^(node:)?(fs|net|tls|dns|http|https|child_process)(/|$)';

function importsAllowedIn(layer, position) {
  const later = LAYERS.slice(position + 1);
  const patterns = [
    {
      regex: `^(\\.\\./)+(${later.join('|')}|app\\.module\\.js)(/|$)`,
      message: `${layer} may not import a later layer.`,
    },
  ];
  if (layer === 'core') patterns.push({ regex: `${FRAMEWORK}|${INPUT_OUTPUT}`, message: 'core is pure.' });
  if (layer === 'client') patterns.push({ regex: FRAMEWORK, message: 'The library must load with no framework.' });
  const paths = [{ name: '@nestjs/common', importNames: ['forwardRef'], message: 'Remove the cycle instead.' }];
  return { files: [`src/${layer}/**`], rules: { 'no-restricted-imports': ['error', { paths, patterns }] } };
}

export default defineConfig(
  { ignores: ['dist', '.tmp', '**/node_modules', 'console/src/api/schema.d.ts'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.ts', 'migrations/**/*.ts', 'console/src/**/*.{ts,tsx}'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-extraneous-class': ['error', { allowWithDecorator: true }],
      '@typescript-eslint/no-confusing-void-expression': [
        'error',
        { ignoreArrowShorthand: true, ignoreVoidReturningFunctions: true },
      ],
      // A miss is thrown for each row that is not in memory, so it must not pay for a stack trace.
      '@typescript-eslint/only-throw-error': ['error', { allow: ['NotLoaded', 'PolicyNotLoaded'] }],
    },
  },
  { rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }] } },
  {
    files: ['console/src/**/*.{ts,tsx}'],
    extends: [reactHooks.configs.flat.recommended],
    languageOptions: { globals: globals.browser },
    // The types of components and query hooks are inferred from the generated API types.
    rules: { '@typescript-eslint/explicit-module-boundary-types': 'off' },
  },
  LAYERS.slice(0, -1).map(importsAllowedIn),
  {
    files: ['src/core/**'],
    rules: {
      'no-restricted-properties': ['error', { object: 'Date', property: 'now', message: 'core is given the time.' }],
    },
  },
);
