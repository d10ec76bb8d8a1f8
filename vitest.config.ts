import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    setupFiles: ['test/support/setup.ts'],
    maxWorkers: '100%',
    // Files that share a worker share its optimised code.
    isolate: false,
    testTimeout: 120_000,
    // Node loads the built package itself: the runner's module transform would stop V8 from inlining.
    server: { deps: { external: [/\/dist\//] } },
  },
});
