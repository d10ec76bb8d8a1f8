import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { compileSample, outputsOf } from './compile-sample.js';
import * as entries from './sample/entries.js';
import * as lanes from './sample/lanes.js';
import { Sample } from './sample/substitutes.js';

const word = fc.oneof(fc.integer({ min: -20, max: 20 }), fc.integer(), fc.constantFrom(-(2 ** 31), 2 ** 31 - 1));

describe.each([
  ['entries.ts', { traps: false }, entries],
  ['entries.ts', { traps: true }, entries],
  ['lanes.ts', { traps: false }, lanes],
])('%s gives what JavaScript gives, compiled with %j', (file, options, functions) => {
  let run: Awaited<ReturnType<typeof compileSample>>;
  beforeAll(async () => {
    run = await compileSample(file, options);
  });

  test.each(Object.entries(functions))('%s', (name, entry) => {
    const property = fc.property(
      fc.tuple(word, word, fc.integer({ min: 1 - 2 ** 51, max: 2 ** 51 - 1 }), word),
      (inputs) => {
        const plain = new Sample();
        plain.inputs.set(inputs);
        entry(plain);
        expect(run(name, inputs)).toEqual(outputsOf(plain));
        expect(plain.end).toBeGreaterThan(2);
      },
    );
    fc.assert(property, { numRuns: 2000 });
  });
});

test.each([
  ['allocating.ts', 4, 'it has no translation for a NewExpression'],
  ['falling-through.ts', 6, 'a case falls through to the next'],
  ['lanes-sharing.ts', 4, 'all lanes write to one place'],
  ['variable-case.ts', 5, 'a case is not a constant number'],
])('a line that cannot be compiled is named: %s', async (file, line, why) => {
  await expect(compileSample(file)).rejects.toHaveProperty(
    'message',
    `test/kernel/sample/${file}:${line}: the kernel cannot compile this: ${why}`,
  );
});
