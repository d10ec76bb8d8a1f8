import { expect, test } from 'vitest';
import { inlineArithmetic } from '../../scripts/inline-arithmetic.js';

const HELPERS = `let count = 0;
  function bump(data) { data[0] += 10; return ++count; }
  /** @inline */
  function square(value) { return value * value; }
  /** @inline */
  function less(first, second) { return second - first; }
  /** @inline */
  function plusFirst(data, value) { return data[0] + value; }
  /** @inline */
  function pick(flag, value) { const twice = square(value); return flag ? twice : less(value, -1); }`;

test.each([
  'less(a + b, a - b) * less(-1, -2)',
  'less(bump(data), bump(data))',
  'less(data[0], bump(data))',
  'less(count, bump(data))',
  'less(a, a++)',
  'less(square(a + 1), square(b + 1)) + square(less(a * 2, square(b - 1)))',
  'plusFirst(data, bump(data))',
  'pick(a > b, bump(data)) + pick(a < b, a + b) + count',
])('written out, %s gives what the calls give', (expression) => {
  const code = `${HELPERS} function run(a, b, data) { return ${expression}; }`;
  const written = inlineArithmetic(code);
  expect(written.slice(written.indexOf('function run'))).not.toMatch(/square|less|plusFirst|pick/);
  const [actual, expected] = [written, code].map((text) => new Function(`${text} return run(3, 5, [7]);`)());
  expect(actual).toBe(expected);
});
