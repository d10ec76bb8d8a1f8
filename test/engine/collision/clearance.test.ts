import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { isClearOnCenterAxis } from '../../../src/engine/collision/convex/clearance.js';
import { ClosestPoints, closestPoints } from '../../../src/engine/collision/convex/closest-points.js';
import { BOX } from '../../../src/engine/shapes/shape.js';
import { reachAlong } from '../../../src/engine/shapes/support.js';
import { Pose } from '../../../src/fixed/pose.js';
import { setChecking } from '../../../src/fixed/rounding.js';
import { lengthBound } from './convex-errors.js';
import {
  MAKERS,
  METRE,
  PAIRINGS,
  placePair,
  plus,
  primitive,
  randomPair,
  randomSource,
  Solid,
  times,
  toVector,
  triple,
  UNIT,
} from './convex-reference.js';

beforeAll(() => void setChecking(true));
afterAll(() => void setChecking(false));

describe.each(['sphere', 'capsule', 'box', 'cylinder', 'hull'])('from 1 cm to 10 km, a %s', (kind) => {
  function forEachCase(check) {
    const random = randomSource(kind);
    for (let index = 0; index < 20; index++) {
      const shape = MAKERS[kind](random.spread(0.005, 5000) * METRE, random);
      const solid = new Solid(shape, new Pose(), [0, 0, 0]);
      for (let turn = 0; turn < 10; turn++) check(shape, solid, random, 6 + shape.outerRadius / 2 ** 20);
    }
  }

  it('reaches as far as its support point, and never less', () => {
    forEachCase((shape, solid, { direction }, bound) => {
      const unit = direction();
      const excess = reachAlong(shape, toVector(times(unit, UNIT))) - solid.reach(unit);
      expect(excess).toBeGreaterThanOrEqual(0);
      expect(excess).toBeLessThan(bound);
    });
  });
});

describe('the quick proof of clearance', () => {
  it.each(PAIRINGS.filter((kinds) => !kinds.includes('triangle')))('is never wrong for a %s and a %s', (...kinds) => {
    const random = randomSource(`clear ${kinds}`);
    let proofs = 0;
    for (let index = 0; index < 60; index++) {
      const pair = randomPair(kinds, random);
      const size = Math.min(pair.shapeA.outerRadius, pair.shapeB.outerRadius);
      const start = plus(times(triple(pair.offset), random.between(1, 1.5)), random.direction(), size / 2);
      const travel = times(random.direction(), size * random.spread(0.01, 2));
      Object.assign(pair.offset, toVector(start));
      Object.assign(pair.travel, toVector(travel));
      pair.isOnScenery = false;
      if (!isClearOnCenterAxis(toVector([0, 0, 0]), pair)) continue;
      proofs++;
      for (const share of [0, 0.5, 1]) {
        const { distance } = closestPoints(new ClosestPoints(), pair, toVector(plus(start, travel, share)));
        expect(distance).toBeGreaterThan(4 * pair.slop - lengthBound(pair));
      }
    }
    expect(proofs).toBeGreaterThan(0);
  });

  it('counts travel along a wall only if the body may be turned from its course', () => {
    const pair = placePair(primitive(BOX, METRE, 9 * METRE, 9 * METRE), primitive(BOX, METRE, METRE, METRE), [
      2.1 * METRE,
      5 * METRE,
      0,
    ]);
    pair.travel.y = METRE;
    pair.margin += METRE;
    const isClear = (isOnScenery) => isClearOnCenterAxis(toVector([0, 0, 0]), Object.assign(pair, { isOnScenery }));
    expect([isClear(false), isClear(true)]).toEqual([true, false]);
    pair.travel.x = -METRE / 8;
    expect(isClear(false)).toBe(false);
  });
});
