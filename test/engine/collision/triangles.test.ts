import { beforeAll, describe, expect, it } from 'vitest';
import { SweepHit } from '../../../src/engine/collision/continuous/time-of-impact.js';
import { collideShapes, sweepShapes } from '../../../src/engine/collision/dispatch.js';
import { newManifolds } from '../../../src/engine/collision/manifold/manifold.js';
import { ShapePair } from '../../../src/engine/collision/shape-pair.js';
import { setAxes } from '../../../src/fixed/pose.js';
import { normalizeQuaternion, setQuaternion } from '../../../src/fixed/quaternion.js';
import { setChecking } from '../../../src/fixed/rounding.js';
import { load, Vector } from '../../../src/fixed/vector.js';
import { buildShape, readShape } from '../../../src/world/shape/options.js';
import { boxCorners, field, randomBetween, soup, strip, trianglesOf } from '../../support/shapes.js';

const ONE = 2 ** 20;
const UNIT = 2 ** 24;
const toVector = (parts: number[]) =>
  load(
    new Vector(),
    parts.map((part) => Math.round(part * ONE) + 0),
    0,
  );
const toList = ({ x, y, z }, one = ONE) => [x / one + 0, y / one + 0, z / one + 0];
const plus = (a, b, factor = 1) => a.map((part, axis) => part + factor * b[axis]);
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const unit = (a) => plus([0, 0, 0], a, 1 / Math.hypot(...a));
const build = (options) => buildShape(readShape('shape', options));

beforeAll(() => {
  const previous = setChecking(true);
  return () => setChecking(previous);
});

/** The ground as A, in its geometry's frame, and a body with its centre at `position` as B. */
function pairOf(ground, body, position: number[], rotation = [0, 0, 0, 1]) {
  const pair = new ShapePair();
  const [x, y, z, w] = rotation.map((part) => Math.round(part * 2 ** 26));
  setAxes(pair.poseB.axes, normalizeQuaternion(setQuaternion(pair.poseB.rotation, x, y, z, w)));
  Object.assign(pair.poseA.position, ground.center);
  Object.assign(pair.poseB.position, toVector(position));
  pair.set(ground, body).margin = 4 * pair.slop;
  return pair;
}

function contactsOf(pair: ShapePair) {
  const found = newManifolds();
  return found.slice(0, collideShapes(found, pair)).map((manifold) => ({
    normal: toList(manifold.normal, UNIT),
    points: Array.from({ length: manifold.count }, (_, index) =>
      toList(load(new Vector(), manifold.points, 4 * index)),
    ),
    separations: Array.from({ length: manifold.count }, (_, index) => manifold.separation(index) / ONE),
  }));
}

function distanceToSegment(point, from, to) {
  const [line, arm] = [plus(to, from, -1), plus(point, from, -1)];
  return Math.hypot(...plus(arm, line, -Math.min(1, Math.max(0, dot(arm, line) / dot(line, line) || 0))));
}

function distanceToTriangle(point, [a, b, c]) {
  const normal = unit(cross(plus(b, a, -1), plus(c, a, -1)));
  const edges = [
    [a, b],
    [b, c],
    [c, a],
  ];
  const isOver = edges.every(([from, to]) => dot(cross(plus(to, from, -1), plus(point, from, -1)), normal) >= 0);
  return isOver
    ? Math.abs(dot(plus(point, a, -1), normal))
    : Math.min(...edges.map(([from, to]) => distanceToSegment(point, from, to)));
}

/** The least value of a convex function on 0 to 1. */
function leastOf(valueAt: (share: number) => number) {
  let [low, high] = [0, 1];
  for (let step = 0; step < 60; step++) {
    const third = (high - low) / 3;
    if (valueAt(low + third) < valueAt(high - third)) high -= third;
    else low += third;
  }
  return valueAt(low);
}

/** Each body of size `r`, with its distance from a point in its own axes and its farthest point along a direction. */
const BODIES = {
  sphere: (r) => ({
    options: { type: 'sphere', radius: r },
    distance: (p) => Math.hypot(...p) - r,
    support: (d) => plus([0, 0, 0], d, r),
  }),
  capsule: (r) => ({
    options: { type: 'capsule', radius: r, halfHeight: r },
    distance: (p) => distanceToSegment(p, [0, -r, 0], [0, r, 0]) - r,
    support: (d) => plus([0, Math.sign(d[1]) * r, 0], d, r),
  }),
  cylinder: (r) => ({
    options: { type: 'cylinder', radius: r, halfHeight: r },
    distance: ([x, y, z]) => Math.hypot(Math.max(0, Math.hypot(x, z) - r), Math.max(0, Math.abs(y) - r)),
    support: (d) => plus([0, Math.sign(d[1]) * r, 0], unit([d[0], 0, d[2]]), r),
  }),
  box: (r) => ({
    options: { type: 'box', halfExtents: [r, r, r] },
    distance: (p) => Math.hypot(...p.map((part) => Math.max(0, Math.abs(part) - r))),
    support: (d) => d.map((part) => Math.sign(part) * r),
  }),
  hull: (r) => ({ ...BODIES.box(r), options: { type: 'hull', points: boxCorners(r).flat() } }),
};

/** The gap between a body and a triangle in the body's axes: it is least on an edge, or under the lowest point. */
function gapBetween(body, corners) {
  const [a, b, c] = corners;
  const lowest = body.support(unit(cross(plus(c, a, -1), plus(b, a, -1))));
  const alongEdges = corners.map((from, at) =>
    leastOf((share) => body.distance(plus(from, plus(corners[(at + 1) % 3], from, -1), share))),
  );
  return Math.min(distanceToTriangle(lowest, corners), ...alongEdges);
}

describe.each([
  { size: 1 / 128, cell: 1 / 64 },
  { size: 1 / 128, cell: 2048 },
  { size: 0.5, cell: 0.5 },
  { size: 0.5, cell: 4 },
  { size: 32, cell: 64 },
])('a body of $size m on cells of $cell m', ({ size, cell }) => {
  it.each(Object.keys(BODIES))('is swept to the ground and meets it there as a slow reference does: %s', (type) => {
    const random = randomBetween(`${type} ${size} ${cell}`);
    const terrain = field(4, cell, () => (Math.round(random(0, 32)) / 64) * cell);
    const triangles = trianglesOf(terrain);
    const body = BODIES[type](size);
    const shape = build(body.options);
    const tolerance = 3e-5 + size * 1e-4 + cell * 5e-7;
    // A face's plane holds a little past its edges, and a manifold's points share one normal.
    const sideways = 2 * tolerance + size / 32;
    for (let count = 0; count < 8; count++) {
      const ground = build(count % 2 ? terrain : soup(triangles));
      // Near a vertex, where edges matter however large the cells are.
      const target = triangles[Math.floor(random(10, 14))][0];
      const start = plus(target, [random(-size, size), 5 * size, random(-size, size)]);
      const rotation = [random(), random(), random(), random()];
      const [pair, hit] = [pairOf(ground, shape, start, rotation), new SweepHit()];
      expect(sweepShapes(hit, pair, toVector([0, -8 * size, 0]), pair.slop)).toBe(true);

      const position = plus(start, [0, (-8 * size * hit.fraction) / UNIT, 0]);
      const axes = Object.values(pair.poseB.axes).map((axis) => toList(axis, UNIT));
      const inBody = (point) => axes.map((axis) => dot(axis, point));
      const near = triangles.filter((corners) => distanceToTriangle(position, corners) < 2.5 * size);
      const gap = Math.min(
        ...near.map((corners) =>
          gapBetween(
            body,
            corners.map((p) => inBody(plus(p, position, -1))),
          ),
        ),
      );
      expect(Math.abs(gap - pair.slop / ONE)).toBeLessThan(tolerance);

      const contacts = contactsOf(pairOf(ground, shape, position, rotation));
      expect(Math.abs(Math.min(...contacts.flatMap(({ separations }) => separations)) - gap)).toBeLessThan(tolerance);
      for (const { normal, points, separations } of contacts) {
        expect(points.length).toBeLessThanOrEqual(4);
        points.forEach((point, index) => {
          const onGround = plus(plus(position, point), normal, -separations[index]);
          const offGround = Math.min(...triangles.map((corners) => distanceToTriangle(onGround, corners)));
          expect(body.distance(inBody(point))).toBeLessThan(sideways);
          expect(offGround).toBeLessThan(sideways);
        });
      }
    }
  });
});

it('finds the gap of a rock over gentle hills, whether a face, a ridge or a peak is nearest', () => {
  const random = randomBetween('gentle hills');
  const terrain = field(6, 0.5, () => Math.round(random(0, 16)) / 256);
  const ground = build(terrain);
  let edgeCount = 0;
  for (let count = 0; count < 150; count++) {
    const rock = build({ type: 'hull', points: Array.from({ length: 36 }, () => random(-0.5, 0.5)) });
    const start = [random(-0.4, 0.4), 2, random(-0.4, 0.4)];
    const rotation = [random(), random(), random(), random()];
    const [hit, lift] = [new SweepHit(), Math.round(random(0, 0.01) * ONE)];
    sweepShapes(hit, pairOf(ground, rock, start, rotation), toVector([0, -4, 0]), lift);
    const pair = pairOf(ground, rock, plus(start, [0, (-4 * hit.fraction) / UNIT, 0]), rotation);
    const contacts = contactsOf(pair);
    const gap = Math.min(...contacts.flatMap(({ separations }) => separations));
    // The sweep takes each triangle by GJK. A face stands in for an edge that is within 0.2° of it.
    expect(Math.abs(gap - lift / ONE)).toBeLessThan(1e-4);
    const { normal } = contacts.find(({ separations }) => separations.includes(gap));
    const isOfFace = ([a, b, c]) => dot(unit(cross(plus(b, a, -1), plus(c, a, -1))), normal) > 1 - 1e-9;
    if (!trianglesOf(terrain).some(isOfFace)) edgeCount++;
  }
  expect(edgeCount).toBeGreaterThan(10);
});

describe.each(Object.keys(BODIES))('a %s', (type) => {
  const shape = build(BODIES[type](0.5).options);
  const height = shape.halfExtents.y / ONE;
  const floor = build(field(20, 0.7));
  const hit = new SweepHit();

  it('has one upright manifold anywhere on a flat floor, whatever the margin, on either side of the pair', () => {
    const random = randomBetween(type);
    for (let count = 0; count < 30; count++) {
      const pair = pairOf(floor, shape, [random(-3, 3), height - 0.001, random(-3, 3)], [0, random(), 0, 1]);
      pair.margin = Math.round(random(0, 0.4) * ONE);
      const [contacts, swapped] = [contactsOf(pair), contactsOf(pair.swapSides())];
      expect([...contacts, ...swapped].map(({ normal }) => normal)).toEqual([
        [0, 1, 0],
        [0, -1, 0],
      ]);
      expect(contacts[0].separations[0]).toBeCloseTo(-0.001, 5);
      expect(swapped[0].points[0][1]).toBeCloseTo(0, 5);
    }
  });

  it.each([-0.002, 0, 0.001])('slides %f m over a floor with no hit, until a ramp', (lift) => {
    const travel = toVector([6, 0, 0.7]);
    expect(sweepShapes(hit, pairOf(floor, shape, [-3, height + lift, 0]), travel, 2048)).toBe(false);
    const ramp = build(field(20, 0.7, (x) => Math.max(0, x)));
    expect(sweepShapes(hit, pairOf(ramp, shape, [-3, height + lift, 0]), travel, 2048)).toBe(true);
    const reach = shape.radius > 0 ? 0.5 * Math.tan(Math.PI / 8) : 0.5;
    expect((6 * hit.fraction) / UNIT).toBeCloseTo(3 - reach, 2);
    expect(hit.normal.x / UNIT).toBeCloseTo(-Math.SQRT1_2, 3);
  });

  it('passes through a triangle from behind, and is stopped from the front with the mesh on either side', () => {
    const sheet = build(soup(strip(-5, 0, 5, 0)));
    expect(sweepShapes(hit, pairOf(sheet, shape, [1, -3, 2]), toVector([0, 6, 0]), 0)).toBe(false);
    expect(sweepShapes(hit, pairOf(sheet, shape, [1, 300, 2]).swapSides(), toVector([0, 600, 0]), 0)).toBe(true);
    expect((600 * hit.fraction) / UNIT).toBeCloseTo(300 - height, 3);
    expect(toList(hit.normal, UNIT)).toEqual([0, -1, 0]);
    expect(hit.point.y / ONE).toBeCloseTo(-height, 3);
  });
});

it('keeps the eight nearest manifolds of a ball in a fine bowl', () => {
  const bowl = build(field(40, 0.03, (x, z) => 1.02 - Math.sqrt(1.02 ** 2 - x * x - z * z)));
  const contacts = contactsOf(pairOf(bowl, build(BODIES.sphere(1).options), [0, 1.0002, 0]));
  expect(contacts.length).toBe(8);
  for (const { separations } of contacts) expect(separations[0]).toBeLessThan(0.0005);
});
