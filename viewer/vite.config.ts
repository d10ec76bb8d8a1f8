import { appendFileSync, readFileSync } from 'node:fs';
import { defineConfig } from 'vite';
import { inlineArithmetic } from '../scripts/inline-arithmetic.js';
import { kernelPlugin } from '../tools/kernel-compiler/plugin.js';

const checks = { pluginTimings: false };

/** Vite lists the licences of what the page holds, but not of what its worker does. */
function addWorkerLicenses(): void {
  const read = (path: string): string => readFileSync(new URL(`../node_modules/${path}`, import.meta.url), 'utf8');
  const seedrandom = read('seedrandom/README.md').replace(/^.*(?=Copyright)/s, '');
  const decoder = `\n## @exodus/bytes\n\n${read('@exodus/bytes/LICENSE')}\n`;
  const text = `${decoder}\n## fflate\n\n${read('fflate/LICENSE')}\n\n## seedrandom\n\n${seedrandom}`;
  appendFileSync(new URL('../dist/viewer/licenses.txt', import.meta.url), text);
}

export default defineConfig({
  base: './',
  logLevel: 'warn',
  plugins: [{ name: 'worker-licenses', writeBundle: addWorkerLicenses }],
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
  // The worker holds the engine, which is fast only as the package builds it: with its kernel, in one scope, with its
  // constants left as constants and its arithmetic written out.
  worker: {
    format: 'es',
    plugins: () => [kernelPlugin(), { name: 'inline-arithmetic', renderChunk: inlineArithmetic }],
    rolldownOptions: { checks, output: { topLevelVar: false, minify: false } },
  },
});
