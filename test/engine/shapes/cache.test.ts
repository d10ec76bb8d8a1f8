import { expect, test } from 'vitest';
import { Cache } from '../../../src/engine/shapes/cache.js';

/** How many times a cache builds something for each round of inputs. */
function buildsIn(...rounds) {
  let builds = 0;
  const cache = new Cache(([number]) => [number, builds++]);
  return rounds.map(([from, to]) => {
    const before = builds;
    for (let number = from; number < to; number++) expect(cache.resultOf(Float64Array.of(number))[0]).toBe(number);
    return builds - before;
  });
}

test('what is asked for again at once is built once, and is let go after many others', () => {
  expect(buildsIn([0, 100], [0, 100], [100, 1000], [0, 100])).toEqual([100, 0, 900, 100]);
});

test('a large set that comes round again is kept, whatever passes through', () => {
  const [first, second, , third] = buildsIn([0, 2000], [0, 1000], [2000, 5000], [0, 1000]);
  expect([first, second, third]).toEqual([2000, 1000, 0]);
});
