import { diff, World } from 'cairn-physics';
import { expect, it } from 'vitest';
import { cube, run } from '../../support/scenes.js';
import { field, soup, trianglesOf } from '../../support/shapes.js';

/** A slope of large cells, whose triangles' boxes take in all that drives on it. */
const slope = field(6, 16, (x) => x / 2);

/** A bed that moves up the slope just over it, with a load welded on. */
function addTruck(world, rockCount: number) {
  const angle = Math.atan(1 / 2);
  const rotation = [0, 0, Math.sin(angle / 2), Math.cos(angle / 2)];
  const shape = { type: 'box', halfExtents: [3, 0.1, 3] };
  const bed = world.createBody({ type: 'kinematic', shape, position: [0, 0.5, 0], rotation, category: 4 });
  const rocks = Array.from({ length: rockCount }, (_, index) => {
    const [x, z] = [0.5 * (index % 10) - 2, 0.5 * Math.floor(index / 10) - 2];
    return world.createBody({ shape: cube(0.3), position: [x, x / 2 + 0.8, z], rotation, category: 2, mask: 1 });
  });
  // While they are loose, the rocks pair with the terrain.
  world.step();
  for (const rock of rocks) expect(world.mergeSplit.merge(rock, bed)).toBe(true);
  bed.setVelocity([4, 2, 0]);
  return bed;
}

/** How many values of contacts a world holds that an empty one does not. */
function contactValues(world) {
  return diff(new World().snapshot(), world.snapshot()).filter(({ path }) => path.startsWith('contacts')).length;
}

it.each([slope, soup(trianglesOf(slope))])(
  'pairs cargo with a $type only where it comes near the triangles',
  (shape) => {
    const world = new World({ checked: true, mergeSplit: true });
    world.createBody({ type: 'static', shape });
    const bed = addTruck(world, 60);
    run(world, 30);
    expect(contactValues(world)).toBe(0);
    bed.setVelocity([4, 0, 0]);
    run(world, 30);
    expect(contactValues(world)).toBeGreaterThan(0);
  },
);
