import { createRequire } from 'node:module';
import { defineConfig } from 'vitest/config';

const require = createRequire(import.meta.url);

export default defineConfig({
  plugins: [
    {
      // An example has a package.json of its own, which would hide this package from it.
      name: 'package-for-examples',
      enforce: 'pre',
      resolveId: (id, importer) =>
        /^cairn-physics(\/|$)/.test(id) && importer?.includes('/examples/') ? require.resolve(id) : null,
    },
  ],
  test: {
    include: ['test/**/*.test.ts', 'examples/testing/test/*.test.ts'],
    setupFiles: ['test/support/setup.ts'],
    tags: [{ name: 'slow', description: 'Left out of `npm test`, and run by `npm run test:slow`.' }],
    maxWorkers: '100%',
    // Files that share a worker share its optimised code.
    isolate: false,
    testTimeout: 120_000,
    // Node loads the built package itself: the runner's module transform would stop V8 from inlining.
    server: { deps: { external: [/\/dist(-trapping)?\//] } },
  },
});
