import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { compileKernel } from '../../scripts/kernel/index.js';
import { Heap } from '../../src/kernel/heap.js';
import { SharedFields } from '../../src/kernel/shared-fields.js';
import { instantiate } from '../../src/kernel/web-assembly.js';
import * as entries from './sample/entries.js';
import { Sample } from './sample/substitutes.js';

const substitutes = 'test/kernel/sample/substitutes.ts';
const compiled = new Sample();
let [shared, exports] = [];

beforeAll(async () => {
  const manifest = await compileKernel({ entries: 'test/kernel/sample/entries.ts', substitutes });
  const instance = instantiate(manifest, {});
  shared = new SharedFields(new Heap(instance.memory, manifest.heapStart, {}), compiled, manifest.shared);
  exports = instance.exports;
});

const word = fc.oneof(fc.integer({ min: -20, max: 20 }), fc.integer(), fc.constantFrom(-(2 ** 31), 2 ** 31 - 1));

test.each(Object.entries(entries))('compiled code gives what JavaScript gives: %s', (name, entry) => {
  const property = fc.property(fc.tuple(word, word, fc.maxSafeInteger(), word), (inputs) => {
    const plain = new Sample();
    for (const sample of [plain, compiled]) {
      sample.inputs.set(inputs);
      sample.end = 0;
    }
    entry(plain);
    shared.copyIn();
    exports[name]();
    shared.copyOut();
    const outputsOf = ({ outputs, end }) => Array.from(outputs.subarray(0, end), (value) => value + 0);
    expect(outputsOf(compiled)).toEqual(outputsOf(plain));
    expect(plain.end).toBeGreaterThan(2);
  });
  fc.assert(property, { numRuns: 2000 });
});

test('a line that cannot be compiled is named', async () => {
  await expect(compileKernel({ entries: 'test/kernel/sample/allocating.ts', substitutes })).rejects.toThrow(
    /allocating\.ts:4: the kernel cannot compile this: .*NewExpression/,
  );
});
