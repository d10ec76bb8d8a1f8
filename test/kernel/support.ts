import { afterEach, beforeEach, vi } from 'vitest';

/** Watches the kernels that the built package makes during each test. */
export function watchKernels() {
  const watch = { made: 0, solves: 0, memories: [], beforeSolve: undefined };
  const { Instance } = WebAssembly;
  beforeEach(() => {
    Object.assign(watch, { made: 0, solves: 0, memories: [], beforeSolve: undefined });
    vi.spyOn(WebAssembly, 'Instance').mockImplementation(
      class {
        exports;
        constructor(module, imports) {
          const { exports } = new Instance(module, imports);
          const solve = () => [watch.solves++, watch.beforeSolve?.(), exports.solve()];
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

export function refuseGrowth(memory) {
  return vi.spyOn(memory, 'grow').mockImplementation(() => {
    throw new RangeError('Out of memory');
  });
}
