import { join } from 'node:path';
import { defineConfig } from 'vite';

const here = (path) => join(import.meta.dirname, path);

export default defineConfig({
  root: here('.'),
  base: '/console/',
  html: { cspNonce: '__CSP_NONCE__' },
  // The browser checks proofs with the server's own code, which is written for Node.
  resolve: { alias: { 'node:crypto': here('src/proof/node-crypto.ts') } },
  build: {
    outDir: here('../dist/console'),
    emptyOutDir: true,
    assetsInlineLimit: 0,
    license: { fileName: 'LICENSES.md' },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 600,
    rolldownOptions: {
      transform: { inject: { Buffer: ['buffer', 'Buffer'] } },
      // "use client" means nothing outside a React server.
      checks: { moduleLevelDirective: false },
    },
  },
  server: { proxy: { '^/(v1/|pat/|uim-policy)': process.env.PAT_URL ?? 'http://127.0.0.1:4000' } },
});
