import { createRequire } from 'node:module';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

const require = createRequire(import.meta.url);

/** These take minutes. If one began last, it would leave the other cores idle. */
const LONGEST = /\/(sequences\.test|finality\.test|trapping-build\.e2e|viewer\.e2e)\.ts$/;

class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number => (LONGEST.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).sort((first, second) => rank(first) - rank(second));
  }
}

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
    sequence: { sequencer: LongestFirst },
    // Files that share a worker share its optimised code.
    isolate: false,
    testTimeout: 120_000,
    // Node loads the built package itself: the runner's module transform would stop V8 from inlining.
    server: { deps: { external: [/\/dist(-trapping)?\//] } },
  },
});
