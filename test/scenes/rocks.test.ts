import { Simulation } from 'cairn-physics';
import { expect, test } from 'vitest';
import { ROCKS, rocks } from '../../src/scenes/rocks.js';
import { dynamicBodies, isAtRest, pointOf } from './support.js';

const triples = (numbers) => Array.from({ length: numbers.length / 3 }, (_, at) => numbers.slice(3 * at, 3 * at + 3));

/** How far a point is above a mesh, by trying every triangle. It is NaN beyond the mesh. */
function heightOver({ vertices, indices }) {
  const points = triples(Array.from(vertices));
  const triangles = triples(Array.from(indices)).map((corners) => corners.map((index) => points[index]));
  return ({ x, y, z }) => {
    const area = (p, q) => (p[2] - z) * (q[0] - x) - (p[0] - x) * (q[2] - z);
    for (const [a, b, c] of triangles) {
      const [u, v, w] = [area(b, c), area(c, a), area(a, b)];
      if (u >= 0 && v >= 0 && w >= 0) return y - (u * a[1] + v * b[1] + w * c[1]) / (u + v + w);
    }
    return Number.NaN;
  };
}

test.each(['a', 'b'])('with seed %s no rock falls through the mesh, and all come to rest on it', (seed) => {
  const sim = new Simulation(rocks, { seed, checked: true });
  const { world } = sim;
  const above = heightOver(world.bodies()[0].geometries[0].shape);
  do {
    for (let tick = 0; tick < 5; tick++) sim.step();
    expect(Math.min(...dynamicBodies(world).map(({ centerOfMass }) => above(centerOfMass)))).toBeGreaterThan(0);
  } while (!isAtRest(world) && sim.tick < 900);
  expect(isAtRest(world)).toBe(true);
  expect(dynamicBodies(world)).toHaveLength(ROCKS);
  expect(dynamicBodies(world).filter(({ isMerged }) => isMerged).length).toBeGreaterThan(0.9 * ROCKS);
  const lowestCorners = dynamicBodies(world).map((rock) =>
    Math.min(...triples(Array.from(rock.geometries[0].shape.points)).map((corner) => above(pointOf(rock, corner)))),
  );
  expect(Math.min(...lowestCorners)).toBeGreaterThan(-0.01);
  // The others lie on rocks, or across a ridge.
  expect(lowestCorners.filter((height) => height < 0.01).length).toBeGreaterThan(0.75 * ROCKS);
});
