import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { dataShapeOf } from '../../../src/engine/shapes/build.js';
import { hull } from '../../../src/engine/shapes/definitions/hull.js';
import type { Shape } from '../../../src/engine/shapes/shape.js';
import { HULL } from '../../../src/engine/shapes/shape.js';
import { boxCorners, pointsOnSphere, randomBetween } from '../../support/shapes.js';

const ONE = 2 ** 20;
const toCloud = (points: number[][], scale = ONE) =>
  Float64Array.from(points.flat(), (part) => Math.round(part * scale) + 0);
const triples = (values) => Array.from({ length: values.length / 3 }, (_, at) => [...values.slice(3 * at, 3 * at + 3)]);
const minus = (a, b) => a.map((part, axis) => part - b[axis]);
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** By trying every plane in BigInt: a corner lies in three faces that meet nowhere else. */
function referenceCorners(cloud: Float64Array) {
  const points = [...new Set(triples(cloud).map(String))].map((text) => text.split(',').map(BigInt));
  const faces = new Map<string, boolean[]>();
  for (const [first, a] of points.entries()) {
    for (const [second, b] of points.slice(0, first).entries()) {
      for (const c of points.slice(0, second)) {
        const heights = points.map((point) => dot(cross(minus(b, a), minus(c, a)), minus(point, a)));
        const isFace = heights.some((height) => height > 0) !== heights.some((height) => height < 0);
        const members = heights.map((height) => height === 0n);
        if (isFace) faces.set(String(members), members);
      }
    }
  }
  const corners = points.filter((_, index) => [...faces.values()].filter((members) => members[index]).length >= 3);
  return corners.map(String).sort();
}

function expectSoundPolytope({ polytope, data, center, thickness }: Shape) {
  const { vertexCount, faceCount, edgeCount, planes, faceStarts, faceVertices, edges } = polytope;
  const vertices = triples(polytope.vertices);
  const corners = triples(data).map((corner) => minus(corner, [center.x, center.y, center.z]));
  const tolerance = 8 + Math.min(thickness / 100, 0.003 * ONE) + Math.max(...corners.flat()) / ONE;
  expect(vertexCount - edgeCount + faceCount).toBe(2);
  const outlines = Array.from({ length: faceCount }, (_, face) => [
    ...faceVertices.slice(faceStarts[face], faceStarts[face + 1]),
  ]);
  outlines.forEach((outline, face) => {
    const normal = [...planes.slice(4 * face, 4 * face + 3)].map((part) => part / 2 ** 24);
    const heightOf = (point) => dot(point, normal) - planes[4 * face + 3];
    const at = (place: number) => vertices[outline[place % outline.length]];
    const turnAt = (place: number) =>
      dot(cross(minus(at(place + 1), at(place)), minus(at(place + 2), at(place + 1))), normal);
    expect(outline.length).toBeLessThanOrEqual(64);
    expect(Math.max(...vertices.map(heightOf))).toBeLessThan(1);
    expect(Math.max(...corners.map(heightOf))).toBeLessThan(tolerance);
    expect(Math.min(...outline.map((vertex) => heightOf(vertices[vertex])))).toBeGreaterThan(-tolerance);
    expect(Math.min(...outline.map((_, place) => turnAt(place)))).toBeGreaterThan(0);
  });
  const follows = (outline, from, to) => outline[(outline.indexOf(from) + 1) % outline.length] === to;
  for (let at = 0; at < 4 * edgeCount; at += 4) {
    const [from, to, left, right] = edges.slice(at, at + 4);
    expect(follows(outlines[left], from, to) && follows(outlines[right], to, from)).toBe(true);
  }
}

describe('a hull', () => {
  it('has exactly the corners of a cloud with duplicate, collinear and nearly coplanar points', () => {
    const coordinate = fc.tuple(fc.integer({ min: -2, max: 2 }), fc.constantFrom(0, 0, 0, 0, 1, -1));
    const points = fc.array(fc.tuple(coordinate, coordinate, coordinate), { minLength: 4, maxLength: 16, size: 'max' });
    fc.assert(
      fc.property(points, fc.constantFrom(3001, 1_000_003, 2_500_000_001), (given, scale) => {
        const cloud = Float64Array.from(given.flat(), ([step, noise]) => step * scale + noise);
        const corners = hull.normalize(cloud);
        expect(
          triples(corners ?? [])
            .map(String)
            .sort(),
        ).toEqual(referenceCorners(cloud));
        if (!corners) return;
        expect(hull.normalize(corners)).toEqual(corners);
        expectSoundPolytope(dataShapeOf(HULL, cloud));
      }),
      { numRuns: 150 },
    );
  });

  it.each([0, 1e-6, 1e-5, 2e-4])('makes six faces of a turned cube whose sides are rough by %f m', (roughness) => {
    const random = randomBetween('rough');
    const onSides = Array.from({ length: 600 }, (_, index) =>
      [0, 1, 2].map((axis) => (axis === index % 3 ? Math.sign(random()) / 2 : random() / 2)),
    );
    const turned = [...onSides, ...boxCorners(0.5)].map(([x, y, z]) =>
      [(2 * x - y + 2 * z) / 3, (2 * x + 2 * y - z) / 3, (2 * y + 2 * z - x) / 3].map(
        (part) => part + roughness * random(),
      ),
    );
    const shape = dataShapeOf(HULL, toCloud(turned));
    expectSoundPolytope(shape);
    expect([shape.polytope.vertexCount, shape.polytope.faceCount]).toEqual([8, 6]);
    expect(shape.thickness / ONE).toBeCloseTo(0.5, 2);
  });

  it('splits a face of more than 64 corners', () => {
    const ring = (y: number) =>
      Array.from({ length: 100 }, (_, step) => [Math.cos(step * 0.02 * Math.PI), y, Math.sin(step * 0.02 * Math.PI)]);
    const shape = dataShapeOf(HULL, toCloud([...ring(-0.1), ...ring(0.1)]));
    expectSoundPolytope(shape);
    expect(shape.polytope.vertexCount).toBe(200);
  });

  it('simplifies thousands of corners to 256, within 2% of the radius', () => {
    const shape = dataShapeOf(HULL, toCloud(pointsOnSphere(randomBetween('ball'), 4000)));
    expectSoundPolytope(shape);
    expect(shape.data.length).toBe(3 * 256);
    expect(hull.normalize(shape.data)).toEqual(shape.data);
    expect(shape.thickness / ONE).toBeGreaterThan(0.98);
  });

  it('is built once for equal clouds', () => {
    const points = pointsOnSphere(randomBetween('shared'), 20);
    expect(dataShapeOf(HULL, toCloud([...points, [0, 0, 0]]))).toBe(dataShapeOf(HULL, toCloud(points.reverse())));
  });
});
