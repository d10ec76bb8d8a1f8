import { defineConfig } from 'vitest/config';

export default defineConfig({
  // A property that fails takes a while to shrink.
  test: { setupFiles: ['test/setup.ts'], testTimeout: 60_000 },
});
