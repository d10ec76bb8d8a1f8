import { World } from 'cairn-physics';
import { expect, it } from 'vitest';
import { solid, triples } from '../engine/queries/reference.js';
import { addFloor, cube, run } from '../support/scenes.js';

const POSITION = [3, -2, 1];
const ROTATION = [0.1, 0.5, -0.5, 0.7];

it.each([
  [{ type: 'sphere', radius: 0.5 }, 72],
  [{ type: 'capsule', radius: 0.5, halfHeight: 1 }, 100],
  [{ type: 'cylinder', radius: 0.5, halfHeight: 1 }, 52],
  [{ type: 'box', halfExtents: [1, 2, 3] }, 12],
  [{ type: 'hull', points: [1, 1, 1, 2, 1, 1, 1, 3, 1, 1, 1, 4] }, 6],
])('draws a $type on its surface', (shape, lineCount) => {
  const world = new World();
  world.createBody({ shape, position: POSITION, rotation: ROTATION });
  const { vertices, colors } = world.debugLines();
  expect([vertices.length, colors.length]).toEqual([6 * lineCount, 8 * lineCount]);
  const { height } = solid(shape, POSITION, ROTATION);
  for (const end of triples([...vertices])) expect(height(end)).toBeCloseTo(0, 4);
});

it.each([
  { type: 'heightfield', rows: 2, columns: 2, heights: [1, 1, 1, 5], cellSize: 2 },
  { type: 'mesh', vertices: [-1, 1, -1, 1, 1, -1, -1, 1, 1, 1, 5, 1], indices: [0, 2, 1, 1, 2, 3] },
])('draws each edge of a $type once', (shape) => {
  const world = new World();
  world.createBody({ type: 'static', shape });
  const ends = triples([...world.debugLines().vertices]).map(String);
  expect(ends.length).toBe(10);
  expect(new Set(ends)).toEqual(new Set(['-1,1,-1', '1,1,-1', '-1,1,1', '1,5,1']));
});

it('gives static, kinematic, awake, sleeping, merged and sensor each a colour', () => {
  const world = new World();
  const floor = addFloor(world);
  const kinds = [{ type: 'kinematic' }, { position: [0, 90, 0] }, {}, {}, { type: 'static', sensor: true }];
  const bodies = kinds.map((kind, index) =>
    world.createBody({ shape: cube(), position: [3 * index, 0.5, 0], ...kind }),
  );
  world.mergeSplit.merge(bodies[3], floor);
  run(world, 60);
  const { colors } = world.debugLines();
  const ends = Array.from({ length: colors.length / 4 }, (_, end) => colors.subarray(4 * end, 4 * end + 4).join());
  expect(new Set(ends).size).toBe(6);
  expect(ends).toEqual(ends.map((_, end) => ends[end - (end % 24)]));
});

it('draws a joint from each body to its anchor', () => {
  const world = new World();
  const [bodyA, bodyB] = [0, 4].map((x) => world.createBody({ shape: cube(), position: [x, 0, 0] }));
  world.createJoint({ type: 'distance', bodyA, bodyB, anchor: [1, 1, 0], anchorB: [3, 1, 0] });
  const ends = triples([...world.debugLines().vertices]).slice(48);
  expect(ends.map(String)).toEqual(['0,0,0', '1,1,0', '1,1,0', '3,1,0', '3,1,0', '4,0,0']);
});

it('draws nothing for an empty world', () => {
  expect(new World().debugLines()).toEqual({ vertices: new Float32Array(0), colors: new Float32Array(0) });
});
