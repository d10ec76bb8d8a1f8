import { afterEach, beforeEach, vi } from 'vitest';

/** Watches the kernels that the built package makes during each test. */
export function watchKernels() {
  const watch = { made: 0, solves: 0, memories: [], refuses: false };
  const { Instance } = WebAssembly;
  beforeEach(() => {
    Object.assign(watch, { made: 0, solves: 0, memories: [], refuses: false });
    vi.spyOn(WebAssembly, 'Instance').mockImplementation(
      class {
        exports;
        constructor(module, imports) {
          if (watch.refuses) throw new RangeError('Out of memory');
          const { exports } = new Instance(module, imports);
          const solve = () => [watch.solves++, exports.solve()];
          watch.made++;
          watch.memories.push(imports.host.memory);
          this.exports = { ...exports, solve };
        }
      },
    );
  });
  afterEach(() => vi.restoreAllMocks());
  return watch;
}
