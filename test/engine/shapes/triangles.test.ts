import { describe, expect, it } from 'vitest';
import { AABB } from '../../../src/engine/shapes/aabb.js';
import { findTriangles, loadTriangle } from '../../../src/engine/shapes/triangles.js';
import { Vector, vector } from '../../../src/fixed/vector.js';
import { IntList } from '../../../src/state/arrays.js';
import { buildShape, readShape } from '../../../src/world/shape/options.js';
import { field, randomBetween, soup, strip, trianglesOf } from '../../support/shapes.js';

const ONE = 2 ** 20;
const random = randomBetween('triangles');
const terrain = field(36, 0.5, (x, z) => Math.round(16 * Math.sin(x / 3) * z + random(0, 4)) / 32);
const triangles = trianglesOf(terrain);
const build = (options) => buildShape(readShape('shape', options));
const everywhere = new AABB().grow(2 ** 35);

function oppositeVertexOf({ surface, center }, triangle: number, edge: number) {
  const wing = new Vector();
  return (
    surface.loadOppositeVertex(wing, triangle, edge) && ['x', 'y', 'z'].map((axis) => (wing[axis] + center[axis]) / ONE)
  );
}

describe.each([terrain, soup(triangles)])('a $type', (options) => {
  const shape = build(options);

  it('finds the triangles whose bounds meet a box, in order', () => {
    for (let count = 0; count < 60; count++) {
      const middle = [random(-10, 10), random(-2, 2), random(-10, 10)].map((part) => Math.round(4 * part) / 4);
      const half = Math.round(random(0, 12)) / 4;
      const meets = (corners) =>
        middle.every(
          (at, axis) => corners.some((p) => p[axis] <= at + half) && corners.some((p) => p[axis] >= at - half),
        );
      const center = vector(middle[0] * ONE, middle[1] * ONE - shape.center.y, middle[2] * ONE);
      const found = findTriangles(new IntList(), shape, new AABB().setCentered(center, new Vector()).grow(half * ONE));
      expect(found.toArray()).toEqual(triangles.flatMap((corners, index) => (meets(corners) ? [index] : [])));
    }
  });

  it("knows each triangle's corners and neighbours", () => {
    for (const index of [0, 1, 70, 71, 500, 501, triangles.length - 2, triangles.length - 1]) {
      const { polytope, center } = loadTriangle(shape, index);
      const offsets = [center.x, center.y + shape.center.y, center.z];
      expect([...polytope.vertices].map((part, at) => (part + offsets[at % 3]) / ONE)).toEqual(triangles[index].flat());
      for (const edge of [0, 1, 2]) {
        const ends = [triangles[index][edge], triangles[index][(edge + 1) % 3]].map(String);
        const farCorners = (corners) => corners.filter((corner) => !ends.includes(String(corner)));
        const neighbor = triangles.find((corners, other) => other !== index && farCorners(corners).length === 1);
        expect(oppositeVertexOf(shape, index, edge)).toEqual(neighbor ? farCorners(neighbor)[0] : false);
      }
    }
  });
});

describe('an untidy mesh', () => {
  const [first, second] = strip(0, 0, 1, 0);
  const reversed = (corners) => [...corners].reverse();

  it('leaves out repeats and triangles of no area, but not back faces', () => {
    const line = [0, 1, 2].map((step) => [step, step, step]);
    const shape = build(soup([first, line, [first[1], first[2], first[0]], reversed(first), second]));
    expect(findTriangles(new IntList(), shape, everywhere).toArray()).toEqual([0, 3, 4]);
  });

  it('takes as a neighbour the triangle that folds farthest to the front', () => {
    const fin = (y: number) => [first[0], first[2], [0.5, y, 0]];
    expect(oppositeVertexOf(build(soup([first, reversed(first), second, fin(-1)])), 0, 2)).toEqual(second[2]);
    expect(oppositeVertexOf(build(soup([first, fin(1), second, reversed(first)])), 0, 2)).toEqual([0.5, 1, 0]);
  });
});
