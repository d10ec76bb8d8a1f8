import { expect, test } from 'vitest';
import { shareLocals } from '../../scripts/share-locals.js';

test('a variable takes the place of one that is dead', () => {
  const code = 'function run(first) { const second = first + 1; const third = second * second; return third + third; }';
  expect(new Set(shareLocals(code).match(/\$v\d|first|second|third/g))).toEqual(new Set(['$v0']));
});

test.each([
  'let sum = 0; for (let at = 0; at < 3; at++) { sum += a; const twice = 2 * at; sum += twice * twice; } return sum;',
  'let log = ""; do { log += a; const text = log + "."; log = text; } while (log.length < 6); return log;',
  'const seen = []; for (const at of [1, 2]) { let found; if (at === 1) found = a; seen.push(found); } return seen;',
  'const calls = []; for (let at = 0; at < 2; at++) calls.push(() => at + a); return calls.map((call) => call());',
  'const { x, y } = point; const { z = x, ...rest } = { w: y }; return { z, rest };',
  'const { x, y: [first] = [] } = { x: a, y: [point.y] }; const [, second] = [x, first]; return [x, second];',
  'const [x, y] = [a + 1, a * 2]; const [z, w] = [y, x]; const { length } = x > y ? "a" : "bc"; return [z, w, length];',
  'const sum = a + point.x; { const a = 9; return [sum, () => a].map((item) => item.call?.() ?? item); }',
  'try { const next = a + 1; throw next; } catch (thrown) { return [a, thrown]; }',
  'let sum = 0; for (const { x } of [point, point]) for (const key in { x }) sum += x + key.length; return sum;',
])('sharing changes nothing of: %s', (body) => {
  const code = `function run(a, point) { ${body} }`;
  const [actual, expected] = [shareLocals(code), code].map((text) =>
    new Function(`'use strict'; ${text} return run(3, { x: 5, y: 7 });`)(),
  );
  expect(actual).toEqual(expected);
});
