// Poses whose answers are known.
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { SweepHit, sweepConvex } from '../../../src/engine/collision/continuous/time-of-impact.js';
import { ClosestPoints, closestPoints } from '../../../src/engine/collision/convex/closest-points.js';
import { collideConvex } from '../../../src/engine/collision/convex/collide-convex.js';
import { Manifold } from '../../../src/engine/collision/manifold/manifold.js';
import { BOX, CAPSULE, CYLINDER, SPHERE } from '../../../src/engine/shapes/shape.js';
import { setChecking } from '../../../src/fixed/rounding.js';
import {
  cross,
  dot,
  hullFrom,
  METRE,
  norm,
  placePair,
  plus,
  primitive,
  randomSource,
  solidsOf,
  times,
  toVector,
  triangleFrom,
  triple,
  UNIT,
  unit,
} from './convex-reference.js';

beforeAll(() => void setChecking(true));
afterAll(() => void setChecking(false));

const UPRIGHT = [0, 0, 0, 1];
const LYING = [Math.SQRT1_2, 0, 0, Math.SQRT1_2];
const cubeCorners = (half) => Array.from({ length: 8 }, (_, at) => [1, 2, 4].map((bit) => (at & bit ? half : -half)));
const flatTriangle = (half) =>
  triangleFrom([
    [-half, 0, -half],
    [0, 0, half],
    [half, 0, -half],
  ]);

/** Each reaches `half` below its centre. */
const RESTERS = [
  ['sphere', (half) => primitive(SPHERE, half), UPRIGHT, 1],
  ['lying capsule', (half) => primitive(CAPSULE, half, half), LYING, 2],
  ['lying cylinder', (half) => primitive(CYLINDER, half, half), LYING, 2],
  ['standing cylinder', (half) => primitive(CYLINDER, half, half), UPRIGHT, 4],
  ['box', (half) => primitive(BOX, half, half, half), [0, 0.6, 0, 0.8], 4],
  ['hull', (half) => hullFrom(cubeCorners(half)), [0, 0.6, 0, 0.8], 4],
];
/** Each has a level top, `halfExtents.y` above its centre. */
const GROUNDS = [
  (half) => primitive(BOX, half, half, half),
  (half) => primitive(CYLINDER, half, half),
  (half) => hullFrom(cubeCorners(half)),
  flatTriangle,
];

function manifoldOf(pair, collide = collideConvex) {
  const manifold = new Manifold();
  collide(manifold, pair);
  return manifold;
}

const separationsOf = (manifold) => Array.from({ length: manifold.count }, (_, at) => manifold.separation(at));

describe.each(RESTERS)('a %s', (_, make, rotation, pointCount) => {
  const SMALL = 5000;
  const HUGE = 5000 * METRE;

  it('of 1 cm has all its points, to 2 µm, on any top 10 km across, in either order', () => {
    for (const makeGround of GROUNDS) {
      for (const gap of [-3000, -100, 0, 1, 1500]) {
        const ground = makeGround(HUGE);
        const offset = [HUGE / 7, ground.halfExtents.y + SMALL + gap, -HUGE / 3];
        const pair = placePair(ground, make(SMALL), offset, UPRIGHT, rotation);
        for (const upward of [1, -1]) {
          const manifold = manifoldOf(pair);
          expect(Math.abs(closestPoints(new ClosestPoints(), pair).distance - gap)).toBeLessThanOrEqual(2);
          expect(manifold.normal.y).toBe(upward * UNIT);
          expect(manifold.count).toBe(pointCount);
          for (const separation of separationsOf(manifold)) expect(Math.abs(separation - gap)).toBeLessThanOrEqual(2);
          pair.swapSides();
        }
      }
    }
  });

  it('of 1 cm knows its depth to 3 µm in a sloping triangle 10 km across', () => {
    const corners = [
      [-HUGE, -HUGE / 4, -HUGE],
      [0, HUGE / 4, HUGE],
      [HUGE, 12345, -HUGE],
    ];
    const normal = unit(cross(plus(corners[1], corners[0], -1), plus(corners[2], corners[0], -1)));
    const { between } = randomSource('slope');
    for (let index = 0; index < 20; index++) {
      const onFace = plus(
        plus(corners[0], plus(corners[1], corners[0], -1), between(0.1, 0.4)),
        plus(corners[2], corners[0], -1),
        between(0.1, 0.4),
      );
      const offset = triple(toVector(plus(onFace, normal, SMALL)));
      const pair = placePair(triangleFrom(corners), make(SMALL), offset, UPRIGHT, rotation);
      const expected = dot(plus(offset, corners[0], -1), normal) - solidsOf(pair)[1].reach(times(normal, -1));
      expect(Math.abs(manifoldOf(pair).minSeparation() - expected)).toBeLessThan(3);
      expect(Math.abs(closestPoints(new ClosestPoints(), pair).distance - expected)).toBeLessThan(3);
    }
  });

  it.each([0, 4000])('slides on and off any top at a gap of %d without a hit, and lands on it', (gap) => {
    const half = METRE / 2;
    const hit = new SweepHit();
    for (const makeGround of GROUNDS) {
      const ground = makeGround(4 * METRE);
      const sweep = (x, height, travel) =>
        sweepConvex(
          hit,
          placePair(ground, make(half), [x, ground.halfExtents.y + half + height, 0], UPRIGHT, rotation),
          toVector(travel),
          gap,
        );
      expect(sweep(0, gap, [20 * METRE, 0, METRE])).toBe(false);
      expect(sweep(-10 * METRE, gap, [20 * METRE, 0, METRE])).toBe(false);
      expect(sweep(-10 * METRE, gap - 100, [20 * METRE, 0, METRE])).toBe(true);
      expect(sweep(-METRE, gap + METRE, [4 * METRE, -4 * METRE, 0])).toBe(true);
      expect(hit.fraction / UNIT).toBeCloseTo(0.25, 5);
      expect(hit.normal.y).toBe(UNIT);
      expect(sweep(0, gap - 1000, [0, METRE, 0])).toBe(false);
      expect(Math.abs(hit.startDistance - (gap - 1000))).toBeLessThanOrEqual(1);
      expect(sweep(0, gap - 1000, [0, -METRE, 0])).toBe(true);
      expect(hit.fraction).toBe(0);
    }
  });

  it('has a depth that follows the pose without a jump as it tilts over an edge', () => {
    const half = METRE / 2;
    for (const makeGround of GROUNDS) {
      const [ground, shape] = [makeGround(METRE), make(half)];
      let previous: number | undefined;
      for (let step = -150; step <= 150; step++) {
        const halfAngle = step * 1e-5;
        const [x, y, z, w] = rotation;
        const tilted = [x - halfAngle * y, y + halfAngle * x, z + halfAngle * w, w - halfAngle * z];
        const offset = [0.8 * METRE, ground.halfExtents.y + half - 1000, -0.55 * METRE];
        const depth = manifoldOf(placePair(ground, shape, offset, UPRIGHT, tilted)).minSeparation();
        // A step moves no point more than 21 units, and two ways to a depth may differ by 24.
        if (previous !== undefined) expect(Math.abs(depth - previous)).toBeLessThan(45);
        previous = depth;
      }
    }
  });
});

it('gives a rolling cylinder the two ends of its lowest line at every angle', () => {
  const [floor, wheel] = [primitive(BOX, 9 * METRE, METRE, 9 * METRE), primitive(CYLINDER, METRE, METRE / 4)];
  for (let angle = 0; angle < Math.PI; angle += 0.05) {
    const rotation = times([Math.cos(angle), Math.sin(angle), Math.sin(angle)], Math.SQRT1_2);
    const { count, points } = manifoldOf(
      placePair(floor, wheel, [0, 2 * METRE, 0], UPRIGHT, [...rotation, rotation[0]]),
    );
    expect(count).toBe(2);
    for (const at of [0, 4]) {
      expect(norm([points[at], points[at + 1] + METRE, Math.abs(points[at + 2]) - METRE / 4])).toBeLessThan(3);
    }
  }
});

it('gives two boxes that are nearest at their corners a speculative point', () => {
  const box = primitive(BOX, METRE, METRE, METRE);
  const manifold = manifoldOf(placePair(box, box, times([1, 1, 1], 2 * METRE + 5000)));
  expect(separationsOf(manifold)).toEqual([Math.round(5000 * Math.sqrt(3))]);
  expect(dot(unit(triple(manifold.normal)), unit([1, 1, 1]))).toBeCloseTo(1, 9);
});

it("pushes a box that grazes a triangle's edge out the short way", () => {
  const box = primitive(BOX, METRE, METRE, METRE);
  for (const order of [(pair) => pair, (pair) => pair.swapSides()]) {
    const atEdge = order(placePair(flatTriangle(4 * METRE), box, [0, METRE - 3000, -5 * METRE + 1000]));
    expect(manifoldOf(atEdge).minSeparation()).toBe(-1000);
  }
});
