import { World } from 'cairn-physics';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  between,
  convexShapes,
  cross,
  directions,
  dot,
  inCube,
  list,
  logBetween,
  minus,
  norm,
  places,
  plus,
  rayAtTriangle,
  rotations,
  rounded,
  solid,
  times,
  triples,
  turn,
  unit,
} from './reference.js';

const DOWN = [0, -1, 0];

/** One terrain, as a height field and as a mesh. */
function terrain(rows, columns, cellSize, heightAt) {
  const points = Array.from({ length: rows * columns }, (_, at) => {
    const [row, column] = [Math.floor(at / columns), at % columns];
    return [(column - (columns - 1) / 2) * cellSize, heightAt(row, column), (row - (rows - 1) / 2) * cellSize];
  });
  const indices = points.flatMap((_, at) =>
    at % columns === columns - 1 || at >= (rows - 1) * columns
      ? []
      : [at, at + columns, at + 1, at + 1, at + columns, at + columns + 1],
  );
  return {
    heightfield: { type: 'heightfield', rows, columns, cellSize, heights: points.map(([, y]) => y) },
    mesh: { type: 'mesh', vertices: points.flat(), indices },
    triangles: triples(indices).map((corners) => corners.map((index) => points[index])),
  };
}

const terrains = fc
  .record({
    kind: fc.constantFrom('heightfield', 'mesh'),
    cell: logBetween(0.02, 800).map(rounded),
    phase: between(0, 6),
    position: places,
    rotation: rotations,
  })
  .map(({ kind, cell, phase, position, rotation }) => {
    const made = terrain(9, 12, cell, (row, column) =>
      rounded(0.4 * cell * Math.sin(phase + row * 1.3 + column * column)),
    );
    const world = new World({ checked: true });
    world.createBody({ type: 'static', shape: made[kind], position, rotation });
    const toWorld = (point) => plus(position, turn(rotation, point));
    const triangles = made.triangles.map((corners) => corners.map(toWorld));
    return {
      world,
      cell,
      toWorld,
      triangles,
      up: turn(rotation, [0, 1, 0]),
      tolerance: 2e-5 + 1e-5 * cell,
      toString: () => JSON.stringify({ kind, cell, phase, position, rotation }),
    };
  });

const frontOf = ([a, b, c]) => unit(cross(minus(b, a), minus(c, a)));

function distanceToTriangle(point, corners) {
  const front = frontOf(corners);
  const edges = corners.map((from, index) => [minus(point, from), minus(corners[(index + 1) % 3], from)]);
  if (edges.every(([arm, edge]) => dot(cross(edge, arm), front) >= 0)) return Math.abs(dot(edges[0][0], front));
  return Math.min(
    ...edges.map(([arm, edge]) => norm(plus(arm, edge, -Math.min(1, Math.max(0, dot(arm, edge) / dot(edge, edge)))))),
  );
}

describe.each(['heightfield', 'mesh'])('a %s', (kind) => {
  it.each([1, 0.1, 0.3, 37.7])('is hit by rays down at each vertex, edge and cell, with cells of %f m', (cellSize) => {
    const [rows, columns] = [8, 21];
    const world = new World({ checked: true });
    world.createBody({ type: 'static', shape: terrain(rows, columns, cellSize, () => -5)[kind] });
    for (const each of [world, World.fromSnapshot(world.snapshot(), { checked: true })]) {
      const results = new Set();
      for (let row = 0; row <= rows - 1; row += 0.5) {
        for (let column = 0; column <= columns - 1; column += 0.5) {
          const origin = [(column - (columns - 1) / 2) * cellSize, 10, (row - (rows - 1) / 2) * cellSize];
          const hit = each.castRay({ origin, direction: DOWN, maxDistance: 100 });
          results.add(hit && `${hit.distance} ${list(hit.normal)}`);
        }
      }
      expect([...results]).toEqual(['15 0,1,0']);
    }
  });

  it('is passed from behind and beyond its rim, and holds no point', () => {
    const world = new World({ checked: true });
    world.createBody({ type: 'static', shape: terrain(3, 3, 1, () => 0)[kind] });
    const shape = { type: 'sphere', radius: 0.1 };
    expect(world.castRay({ origin: [0.2, -1, 0.1], direction: [0, 1, 0] })).toBeNull();
    expect(world.castShape({ shape, position: [0.2, -1, 0.1], direction: [0, 1, 0] })).toBeNull();
    expect(world.castRay({ origin: [1.0001, 1, 0], direction: DOWN })).toBeNull();
    expect(world.overlapPoint({ point: [0, 0, 0] })).toEqual([]);
  });

  it('lets a shape slide over its inner edges', () => {
    const world = new World({ checked: true });
    world.createBody({ type: 'static', shape: terrain(9, 9, 1, () => 0)[kind] });
    for (const shape of [
      { type: 'sphere', radius: 0.5 },
      { type: 'box', halfExtents: [0.5, 0.5, 0.5] },
    ]) {
      expect(world.castShape({ shape, position: [-3, 0.5, -2.2], direction: [1, 0, 0.3] })).toBeNull();
    }
  });
});

describe('against triangles of any size, anywhere', () => {
  it('a ray hits where the reference does', () => {
    let hits = 0;
    const property = fc.property(
      terrains,
      fc.array(fc.tuple(inCube(4), directions, logBetween(1, 1000)), { minLength: 8 }),
      (scene, rays) => {
        for (const [aim, direction, range] of rays) {
          const origin = plus(
            scene.toWorld(times([aim[0], aim[1] / 8, aim[2]], scene.cell)),
            direction,
            -range * scene.cell,
          ).map(rounded);
          const distances = scene.triangles.map((corners) => rayAtTriangle(origin, direction, corners));
          const distance = Math.min(...distances);
          const hit = scene.world.castRay({ origin, direction });
          expect(hit === null).toBe(distance === Number.POSITIVE_INFINITY);
          if (!hit) continue;
          hits++;
          const front = frontOf(scene.triangles[distances.indexOf(distance)]);
          expect(Math.abs((hit.distance - distance) * dot(direction, front))).toBeLessThan(scene.tolerance);
          expect(dot(list(hit.normal), front)).toBeCloseTo(1, 5);
        }
      },
    );
    fc.assert(property, { numRuns: 100 });
    expect(hits).toBeGreaterThan(200);
  });

  it('no slanted ray slips through a vertex or an edge', () => {
    const property = fc.property(
      terrains,
      inCube(0.3),
      between(0, 1),
      ({ world, triangles, up, cell, tolerance }, slant, share) => {
        const direction = unit(minus(slant, up));
        for (const [a, b] of triangles.slice(0, 60)) {
          for (const aim of [a, plus(a, minus(b, a), share)]) {
            const hit = world.castRay({ origin: plus(aim, direction, -3 * cell), direction });
            expect(Math.abs(hit.distance - 3 * cell)).toBeLessThan(4 * tolerance);
          }
        }
      },
    );
    fc.assert(property, { numRuns: 40 });
  });

  it('a ball overlaps and hits where its centre is a radius from the nearest triangle', () => {
    const property = fc.property(terrains, inCube(2), inCube(0.3), logBetween(0.2, 2), (scene, aim, slant, share) => {
      const { world, cell, tolerance, triangles } = scene;
      const shape = { type: 'sphere', radius: share * cell };
      const gapAt = (center) =>
        Math.min(...triangles.map((corners) => distanceToTriangle(center, corners))) - shape.radius;
      const inside = scene.toWorld(times(aim, cell));
      if (Math.abs(gapAt(inside)) > tolerance)
        expect(world.overlapShape({ shape, position: inside }).length).toBe(gapAt(inside) < 0 ? 1 : 0);

      const direction = unit(minus(slant, scene.up));
      const position = plus(scene.toWorld([aim[0] * cell, 0, aim[2] * cell]), direction, -30 * cell);
      let distance = 0;
      for (let gap = gapAt(position); gap > tolerance / 100; gap = gapAt(plus(position, direction, distance)))
        distance += gap;
      const hit = world.castShape({ shape, position, direction });
      expect(Math.abs(hit.distance - distance) * -dot(direction, list(hit.normal))).toBeLessThan(2 * tolerance);
      expect(
        norm(minus(plus(list(hit.point), list(hit.normal), shape.radius), plus(position, direction, distance))),
      ).toBeLessThan(8 * tolerance);
    });
    fc.assert(property, { numRuns: 80 });
  });

  it('any convex shape lands on a slope by its lowest point', () => {
    const property = fc.property(
      fc.constantFrom('heightfield', 'mesh'),
      convexShapes(0.02, 2),
      rotations,
      inCube(0.4),
      (kind, { shape }, rotation, slant) => {
        const world = new World({ checked: true });
        world.createBody({ type: 'static', shape: terrain(17, 17, 1, (_, column) => (column - 8) / 4)[kind] });
        const [front, direction] = [unit([-1, 4, 0]), unit(plus(DOWN, slant))];
        const position = times(direction, -50);
        const height = dot(solid(shape, position, rotation).support(times(front, -1)), front);
        const hit = world.castShape({ shape, position, rotation, direction });
        expect(hit.distance).toBeCloseTo(height / -dot(direction, front), 3);
        expect(dot(list(hit.point), front)).toBeCloseTo(0, 4);
      },
    );
    fc.assert(property, { numRuns: 100 });
  });
});
