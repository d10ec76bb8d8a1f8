import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { Heap } from '../../src/kernel/heap.js';
import { SharedFields } from '../../src/kernel/shared-fields.js';
import { instantiate } from '../../src/kernel/web-assembly.js';
import { compileKernel } from '../../tools/kernel-compiler/index.js';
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

test.each([
  ['allocating.ts', 4, 'it has no translation for a NewExpression'],
  ['falling-through.ts', 6, 'a case falls through to the next'],
  ['variable-case.ts', 5, 'a case is not a constant number'],
])('a line that cannot be compiled is named: %s', async (file, line, why) => {
  const entries = `test/kernel/sample/${file}`;
  await expect(compileKernel({ entries, substitutes })).rejects.toHaveProperty(
    'message',
    `${entries}:${line}: the kernel cannot compile this: ${why}`,
  );
});
