import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { setChecking } from '../../../src/fixed/rounding.js';
import { distanceErrors, manifoldErrors, sweepErrors, warmManifoldErrors } from './convex-errors.js';
import { PAIRINGS, randomPair, randomSource } from './convex-reference.js';

beforeAll(() => void setChecking(true));
afterAll(() => void setChecking(false));

describe.each([
  ['distance, normal and points', distanceErrors, 40],
  ['manifold', manifoldErrors, 50],
  ['manifold from a previous normal', warmManifoldErrors, 20],
  ['sweep', sweepErrors, 10],
])('from 1 cm to 10 km, the %s', (_, errorsOf, cases) => {
  it.each(PAIRINGS)('of a %s and a %s', (...kinds) => {
    for (let index = 0; index < cases; index++) {
      const random = randomSource(`${kinds}${index}`);
      for (const [name, share] of Object.entries(errorsOf(randomPair(kinds, random), random))) {
        expect(share, `${name} in case ${index}`).toBeLessThan(1);
      }
    }
  });
});
