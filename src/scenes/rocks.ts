// Rocks, each the hull of its own cloud of points, fall into a rough hollow that is a triangle mesh.
import { defineGame } from '../replay/index.js';
import { math } from '../world/math.js';
import type { World } from '../world/world.js';
import { randomRotation } from './parts.js';
import { groundMesh } from './terrain.js';

export const ROCKS = 48;
const DROP_TICKS = 2;
const POINTS_A_ROCK = 16;
const [CELLS, CELL_SIZE] = [20, 1];
/** Rocks start in turn from the places of a square grid, so that each has fallen clear before the next one comes. */
const [PLACES_A_SIDE, PITCH, DROP_HEIGHT] = [5, 1.25, 4];

export const rocks = defineGame({
  name: 'rocks',
  version: 1,
  world: { mergeSplit: true },

  setup(world: World): { rocks: number[] } {
    const heightAt = (x: number, z: number): number => (x * x + z * z) / 32 + world.random.int(0, 16) / 64;
    world.createBody({ type: 'static', shape: groundMesh(CELLS, CELL_SIZE, heightAt), friction: 0.7 });
    return { rocks: [] };
  },

  update(world, state): void {
    const count = state.rocks.length;
    if (count < ROCKS && world.tick % DROP_TICKS === 0) state.rocks.push(dropRock(world, count));
  },
});

/** x, y, z for points on an ellipsoid that is up to 1 m long. */
function rockPoints({ random }: World): number[] {
  const size = 0.25 + random.next() / 4;
  return Array.from({ length: POINTS_A_ROCK }, () => {
    const { x, y, z } = math.normalize([random.next() - 0.5, random.next() - 0.5, random.next() - 0.5]);
    return [x * size, y * size * 0.6, z * size * 0.8];
  }).flat();
}

function dropRock(world: World, index: number): number {
  const onGrid = (place: number): number => ((place % PLACES_A_SIDE) - (PLACES_A_SIDE - 1) / 2) * PITCH;
  return world.createBody({
    shape: { type: 'hull', points: rockPoints(world) },
    position: [onGrid(index), DROP_HEIGHT, onGrid(Math.floor(index / PLACES_A_SIDE))],
    rotation: randomRotation(world),
    density: 2600,
    friction: 0.7,
  }).id;
}
