import { type Body, type Checkpoint, type ShapeOptions, World } from 'cairn-physics';
import { percentile } from '../figures.js';
import { millisecondsOf } from '../peers/measures/player.js';

const SLOTS = 9;
/** The runtime is still compiling in these. */
const WARM_UP_TICKS = 300;

function timeTicks(world: World, count: number, update: (tick: number) => void): number[] {
  const ring: Checkpoint[] = [];
  const times = Array.from({ length: WARM_UP_TICKS + count }, (_, tick) =>
    millisecondsOf(() => {
      update(tick - WARM_UP_TICKS);
      world.step();
      ring[tick % SLOTS] = world.checkpoint(ring[tick % SLOTS]);
      world.hash();
    }),
  );
  return [0.5, 0.99, 1].map((share) => percentile(times.slice(WARM_UP_TICKS), share));
}

function addFloor(world: World, y: number): void {
  world.createBody({ type: 'static', shape: { type: 'box', halfExtents: [50, 0.5, 50] }, position: [0, y - 0.5, 0] });
}

/** Each tick adds four hulls that were never seen before, just over the floor, and removes the four oldest of 80. */
function churnHulls(): number[] {
  const world = new World();
  addFloor(world, 0);
  const bodies: Body[] = [];
  let made = 0;
  return timeTicks(world, 2000, () => {
    for (let left = 4; left > 0; left--, made++) {
      const points = Array.from({ length: 3 * 16 }, () => world.random.next() - 0.5);
      const position = [2 * (made % 10), 0.45, 2 * (Math.floor(made / 10) % 10)];
      bodies.push(world.createBody({ shape: { type: 'hull', points }, position }));
      if (bodies.length > 80) world.removeBody(bodies.shift() as Body);
    }
  });
}

function rollingMesh(cells: number): ShapeOptions {
  const side = cells + 1;
  const vertices = new Float64Array(3 * side * side);
  const indices = new Uint32Array(6 * cells * cells);
  for (let index = 0; index < side * side; index++) {
    const [x, z] = [index % side, Math.floor(index / side)];
    vertices.set([x - cells / 2, ((7 * x + 3 * z) % 5) / 20, z - cells / 2], 3 * index);
    if (x < cells && z < cells)
      indices.set([index, index + side, index + 1, index + 1, index + side, index + side + 1], 6 * (z * cells + x));
  }
  return { type: 'mesh', vertices, indices };
}

/** Balls roll about on a small mesh high over a large one, on which they are then dropped. */
function dropOnMesh(): number[] {
  const world = new World({ sleep: false });
  world.createBody({ type: 'static', shape: rollingMesh(708) });
  const platform = world.createBody({ type: 'static', shape: rollingMesh(40), position: [0, 10, 0] });
  for (let index = 0; index < 30; index++)
    world.createBody({ shape: { type: 'sphere', radius: 0.4 }, position: [index % 6, 12, Math.floor(index / 6)] });
  return timeTicks(world, 300, (tick) => {
    if (tick === 0) world.removeBody(platform);
  });
}

export function measureTicks(): Record<string, number[]> {
  return {
    'four new hulls come and four go in each': churnHulls(),
    '30 balls land on a mesh of a million triangles': dropOnMesh(),
  };
}
