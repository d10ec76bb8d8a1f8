// The tests that start browsers, other engines and servers. They run against the last build.
import { defineConfig } from 'vitest/config';
import unit from './vitest.config.js';

export default defineConfig({
  test: { ...unit.test, include: ['test/**/*.e2e.ts'], isolate: true, testTimeout: 300_000, hookTimeout: 120_000 },
});
