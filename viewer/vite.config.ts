import { defineConfig } from 'vite';
import { inlineArithmetic } from '../scripts/inline-arithmetic.js';

const checks = { pluginTimings: false };

export default defineConfig({
  base: './',
  logLevel: 'warn',
  build: {
    outDir: '../dist/viewer',
    emptyOutDir: true,
    target: 'es2022',
    assetsInlineLimit: 0,
    modulePreload: false,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1000,
    rolldownOptions: { checks },
    license: { fileName: 'licenses.txt' },
  },
  // The worker holds the engine, which is fast only as the package builds it: in one scope, with its constants left
  // as constants and its arithmetic written out.
  worker: {
    format: 'es',
    plugins: () => [{ name: 'inline-arithmetic', renderChunk: inlineArithmetic }],
    rolldownOptions: { checks, output: { topLevelVar: false, minify: false } },
  },
});
