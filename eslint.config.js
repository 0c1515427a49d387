import { dirname, resolve, sep } from 'node:path';
import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import reactHooks from 'eslint-plugin-react-hooks';
import globals from 'globals';
import tseslint from 'typescript-eslint';

// Within each of these folders, one may import only those listed before it, so there can be no cycle.
const ORDER = {
  src: 'lib domain sdk platform store server cli',
  'src/domain':
    'terms kernel history catalog keys agents policies duties tokens decisions billing records audit simulation',
  'src/store': 'entities embedded database ledger backup',
  'src/server': 'http ledger api jobs execution protocols console',
  'src/server/api': 'keys catalog policies agents tokens decisions duties billing overview audit backup',
};

const FRAMEWORK = '^(@nestjs/|typeorm|fastify|pg$|@electric-sql/)';
const INPUT_OUTPUT = '^(node:)?(fs|net|tls|dns|http|https|child_process)(/|$)';

const foldersIn = (parent) => ORDER[parent]?.split(' ').map((name) => `${parent}/${name}`) ?? [];

/** `barred` are the folders that its parents may not import. ESLint keeps only the last setting of a rule for a file. */
function importRules(parent, barred = []) {
  return foldersIn(parent).flatMap((folder, place, all) => {
    const later = [...barred, ...all.slice(place + 1)];
    const packages = /^src\/(lib|domain)/.test(folder)
      ? `${FRAMEWORK}|${INPUT_OUTPUT}`
      : folder === 'src/sdk'
        ? FRAMEWORK
        : '^$';
    const rules = {
      'layout/import-order': ['error', later],
      'no-restricted-imports': [
        'error',
        {
          paths: [{ name: '@nestjs/common', importNames: ['forwardRef'], message: 'Remove the cycle instead.' }],
          patterns: [
            { regex: packages, message: `${folder} must load with no framework, and lib and domain do no I/O.` },
          ],
        },
      ],
    };
    return [{ files: [`${folder}/**`], rules }, ...importRules(folder, later)];
  });
}

/** Goes by the file that an import leads to, since several folders share a name. */
const importOrder = {
  meta: { schema: [{ type: 'array' }] },
  create: (context) => ({
    'ImportDeclaration, ExportNamedDeclaration[source], ImportExpression'({ source }) {
      if (!source.value?.startsWith('.')) return;
      const target = resolve(dirname(context.filename), source.value);
      const folder = context.options[0].find((later) => target.startsWith(resolve(import.meta.dirname, later) + sep));
      if (folder) context.report({ node: source, message: `${folder} comes later in the order of folders.` });
    },
  }),
};

export default defineConfig(
  { ignores: ['dist', '.tmp', '**/node_modules', 'src/sdk/api/schema.ts'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.ts', 'migrations/**/*.ts', 'console/src/**/*.{ts,tsx}'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { allowDefaultCaseForExhaustiveSwitch: false }],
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
  { plugins: { layout: { rules: { 'import-order': importOrder } } } },
  importRules('src'),
  {
    files: ['src/lib/**', 'src/domain/**'],
    rules: {
      'no-restricted-properties': [
        'error',
        { object: 'Date', property: 'now', message: 'This code is given the time.' },
      ],
    },
  },
);
