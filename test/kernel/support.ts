import { afterEach, beforeEach, vi } from 'vitest';

/** Watches the kernels that the built package makes during each test. */
export function watchKernels() {
  const nothingSeen = () => ({
    made: 0,
    advances: 0,
    searches: 0,
    memories: [],
    beforeAdvance: undefined,
  });
  const watch = nothingSeen();
  const { Instance } = WebAssembly;
  beforeEach(() => {
    Object.assign(watch, nothingSeen());
    vi.spyOn(WebAssembly, 'Instance').mockImplementation(
      class {
        exports;
        constructor(module, imports) {
          const { exports } = new Instance(module, imports);
          const advanceStep = () => [watch.beforeAdvance?.(), exports.advanceStep(), watch.advances++];
          const findSlipping = () => [watch.searches++, exports.findSlipping()];
          watch.made++;
          watch.memories.push(imports.host.memory);
          this.exports = { ...exports, advanceStep, findSlipping };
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
