import { beforeAll, expect, test } from 'vitest';
import { compileSample } from './compile-sample.js';

let run: Awaited<ReturnType<typeof compileSample>>;
beforeAll(async () => {
  run = await compileSample('faults.ts', { traps: true });
});

const [MIN, MAX] = [-(2 ** 31), 2 ** 31 - 1];

test.each([
  ['reads', [1], [2], 'third', 'index 4 is out of bounds for length 4'],
  ['reads', [-2], [-3], 'third', 'index -1 is out of bounds for length 4'],
  ['reads', [0], [0.5], 'third', 'index 2.5 is out of bounds for length 4'],
  ['reads', [0], [2 ** 32], 'third', 'index 4294967298 is out of bounds for length 4'],
  ['writes', [7], [8], 'writes', 'index 8 is out of bounds for length 8'],
  ['writes', [2], [1.5], 'writes', 'an element that is made an integer is 1.5'],
  ['adds', [MAX - 1, 1], [MAX, 1], 'adds', '2147483647 + 1 overflows 32 bits'],
  ['subtracts', [MIN + 1, 1], [MIN, 1], 'subtracts', '-2147483648 - 1 overflows 32 bits'],
  ['multiplies', [65536, -32768], [65536, 65536], 'multiplies', '65536 * 65536 overflows 32 bits'],
  ['takesSize', [MIN + 1], [MIN], 'takesSize', '0 - -2147483648 overflows 32 bits'],
  ['clamps', [1, 0], [0, 0], 'clamps', 'a number is NaN'],
  ['converts', [2 ** 50], [2 ** 51], 'converts', '2251799813685248 cannot be converted to 32 bits'],
  ['rounds', [2 ** 49], [2 ** 50], 'rounds', '2251799813685248 is too large to be rounded'],
  ['storesWord', [2 ** 40], [Infinity], 'storesWord', 'Infinity cannot be converted to 32 bits'],
  ['divides', [7, 2], [7, 0], 'divides', '7 % 0 is not a remainder of safe integers'],
  ['divides', [2 ** 53 - 1, 3], [2 ** 60, 3], 'divides', `${2 ** 60} % 3 is not a remainder of safe integers`],
  ['follows', [1], [0], 'follows', 'an object is undefined'],
  ['dispatches', [1], [2], 'dispatches', 'a switch has no case for its value'],
])('%s takes %j and traps on %j', (entry, good, bad, name, why) => {
  run(entry, good);
  expect(() => run(entry, bad)).toThrow(`The kernel trapped in ${name} (test/kernel/sample/faults.ts:`);
  expect(() => run(entry, bad)).toThrow(`): ${why}.`);
});

test('a trap gives the line within an inlined function', () => {
  expect(() => run('reads', [2])).toThrow('in third (test/kernel/sample/faults.ts:14)');
});

test('a number from JavaScript that does not fit a field of 32 bits traps', () => {
  expect(() => run('reads', [0], 2 ** 32)).toThrow(/in Sample\.put .*: a field of 32 bits cannot hold 4294967296\./);
});
