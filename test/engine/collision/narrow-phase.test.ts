// Most pairs are settled with no search. What a step hands to the solver is held to a fresh search of every pair.
import { expect, test } from 'vitest';
import { place } from '../../../src/engine/bodies/placement.js';
import { findContact } from '../../../src/engine/collision/contacts.js';
import { collideShapes } from '../../../src/engine/collision/dispatch.js';
import { newManifolds } from '../../../src/engine/collision/manifold/manifold.js';
import { MANIFOLD } from '../../../src/engine/collision/manifold/pool.js';
import { placePair } from '../../../src/engine/collision/narrow-phase.js';
import { ShapePair } from '../../../src/engine/collision/shape-pair.js';
import { manifoldCountOf, nearestManifold } from '../../../src/engine/collision/touching.js';
import { BODY, CACHED_MANIFOLD, CONTACT, GEOMETRY } from '../../../src/engine/tables.js';
import { length, load, subtract, Vector } from '../../../src/fixed/vector.js';
import { findContacts } from '../../../src/kernel/phases.js';
import { hostOf } from '../../../src/world/host.js';
import { World } from '../../../src/world/world.js';
import { run } from '../../support/scenes.js';
import { field, randomBetween } from '../../support/shapes.js';

const ICOSAHEDRON = [-0.15, 0.15].flatMap((short) =>
  [-0.24, 0.24].flatMap((long) => [0, short, long, short, long, 0, long, 0, short]),
);

/** Mixed shapes, dropped in layers into a bowl. */
function createHeap(side: number, layers: number) {
  const random = randomBetween(`heap ${side}`);
  const world = new World({ sleep: false });
  const hills = field(16, 1, () => 0);
  hills.heights = hills.heights.map((_, at) => {
    const [row, column] = [Math.floor(at / hills.columns), at % hills.columns];
    return ((row - hills.rows / 2) ** 2 + (column - hills.columns / 2) ** 2) / 12 + random(0, 0.1);
  });
  world.createBody({ type: 'static', shape: hills });
  const shapes = [
    { type: 'box', halfExtents: [0.25, 0.2, 0.25] },
    { type: 'sphere', radius: 0.25 },
    { type: 'capsule', radius: 0.2, halfHeight: 0.12 },
    { type: 'hull', points: Array.from({ length: 48 }, () => random(-0.25, 0.25)) },
    { type: 'hull', points: ICOSAHEDRON.map((part) => part + random(-0.03, 0.03)) },
  ];
  for (let index = 0; index < side * side * layers; index++) {
    const cell = [index % side, Math.floor(index / side / side), Math.floor(index / side) % side];
    const position = cell.map((step, axis) => 0.7 * step + (axis === 1 ? 2.5 : -0.3 * side) + random(0, 0.05));
    world.createBody({ shape: shapes[Math.floor(random(0, shapes.length))], position });
  }
  return world;
}

/** For each slow pair that touches, in slops: how far the gap that the solver gets is from the true one. */
function errorsOf(engine) {
  const { geometries } = engine;
  const [pair, found, centers] = [new ShapePair(), newManifolds(), [new Vector(), new Vector()]];
  const rows = geometries.rows();
  const errors = [];
  findContacts(engine);
  for (const row of rows) place(engine, row);
  for (const [index, first] of rows.entries()) {
    load(centers[0], geometries.data, first + GEOMETRY.center);
    for (const second of rows.slice(index + 1)) {
      subtract(centers[1], load(centers[1], geometries.data, second + GEOMETRY.center), centers[0]);
      if (index > 0 && length(centers[1]) > 2 ** 20) continue;
      const count = collideShapes(found, placePair(pair, engine, first, second));
      const gap = Math.min(...found.slice(0, count).map((manifold) => manifold.minSeparation()));
      // A faster pair may be looked ahead, and then has the manifold of its impact.
      if (gap > 0 || length(pair.travel) > pair.slop / 2) continue;
      const contact = findContact(engine, first, second);
      expect(manifoldCountOf(engine, contact)).toBeGreaterThan(0);
      errors.push(Math.abs(engine.manifolds.separation(nearestManifold(engine, contact)) - gap) / pair.slop);
    }
  }
  engine.beginPass();
  return errors;
}

test.each([
  { name: 'a few bodies', side: 4, layers: 2, isLargeIsland: false, bound: 0.1 },
  { name: 'a large island', side: 8, layers: 6, isLargeIsland: true, bound: 1 },
])(
  'no touch in $name is missed, or off by $bound slops',
  { tags: ['slow'] },
  ({ side, layers, isLargeIsland, bound }) => {
    const world = createHeap(side, layers);
    const { engine } = hostOf(world).core;
    const some = (table, holds) => table.rows().some((row) => holds(row));
    const errors = [];
    run(world, 70);
    for (let round = 0; round < 5; round++) {
      run(world, 8);
      errors.push(...errorsOf(engine));
    }
    expect(errors.length).toBeGreaterThan(side * side * layers);
    expect(Math.max(...errors)).toBeLessThan(bound);
    const { geometries, contacts, cachedManifolds } = engine;
    expect(some(geometries, (row) => geometries.get(row, GEOMETRY.isInLargeIsland) === 1)).toBe(isLargeIsland);
    expect(some(contacts, (row) => contacts.get(row, CONTACT.reachOfA) !== 0)).toBe(true);
    if (isLargeIsland)
      expect(some(cachedManifolds, (row) => cachedManifolds.get(row, CACHED_MANIFOLD.pointCount) === 0)).toBe(true);
  },
);

test('a large island solves only the corners that a tilted box can reach, and a small one all that are near', () => {
  const pointCountAt = (maxLevel: number) => {
    const world = new World({ sleep: false });
    world.createBody({ type: 'static', shape: { type: 'box', halfExtents: [5, 0.5, 5] }, position: [0, -0.5, 0] });
    // It stands on an edge, with the opposite one 1 cm up.
    const rotation = [0, 0, Math.sin(0.005), Math.cos(0.005)];
    world.createBody({ shape: { type: 'box', halfExtents: [0.5, 0.5, 0.5] }, position: [0, 0.5049, 0], rotation });
    const { engine } = hostOf(world).core;
    for (const body of engine.bodies.rows()) engine.bodies.set(body, BODY.maxLevel, maxLevel);
    // The first pass searches, and the second reads the cache.
    return [0, 1].map(() => {
      engine.beginPass();
      findContacts(engine);
      return engine.manifolds.data[nearestManifold(engine, engine.contacts.rows()[0]) + MANIFOLD.pointCount];
    });
  };
  expect(pointCountAt(0)).toEqual([2, 2]);
  expect(pointCountAt(3)).toEqual([4, 4]);
});
