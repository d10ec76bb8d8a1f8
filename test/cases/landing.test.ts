// A level floor with no friction pushes only upward, and nothing sinks far into it.
import { expect, it } from 'vitest';
import { addFloor, cube, inEachMode, run } from '../support/scenes.js';

const FLOORS = {
  'one box': (world) => addFloor(world, { friction: 0 }),
  'flush tiles': (world) => {
    const shape = { type: 'box', halfExtents: [0.5, 0.1, 0.5] };
    for (let x = -1.5; x < 2; x++)
      for (let z = -1.5; z < 2; z++) world.createBody({ type: 'static', shape, position: [x, -0.1, z], friction: 0 });
  },
  'a height field': (world) => {
    const shape = { type: 'heightfield', rows: 17, columns: 17, heights: Array(17 * 17).fill(0), cellSize: 0.5 };
    world.createBody({ type: 'static', shape, friction: 0 });
  },
};

const DISC = { type: 'cylinder', radius: 0.4, halfHeight: 0.03 };
const PLANK = { type: 'box', halfExtents: [1, 0.03, 0.1] };
const CAPSULE = { type: 'capsule', radius: 0.08, halfHeight: 0.4 };

/** How far a shape reaches under its centre. */
function reachDown({ type, halfExtents, radius, halfHeight }, { x, y, z, w }) {
  const up = [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)].map(Math.abs);
  if (type === 'box') return up.reduce((sum, part, axis) => sum + part * halfExtents[axis], 0);
  return up[1] * halfHeight + radius * (type === 'capsule' ? 1 : Math.hypot(up[0], up[2]));
}

const THROWS = [
  ['a level disc', DISC, [0.001, 0.493, -0.302], [-0.0006, 0, -0.0024, 1], -4.53, [0, 11.43, 0]],
  ['a disc at 3°', DISC, [-0.47, 0.457, -0.381], [0.0048, 0, 0.0266, 1], -5.41, [0, 15.34, 0]],
  ['a disc at 9°', DISC, [0.223, 0.666, 0.283], [-0.0393, 0, -0.0713, 1], -3.49, [0, 5.71, 0]],
  ['a plank', PLANK, [0.47, 1.2215, 0.2215], [-0.0082, 0, -0.0227, 0.9997], -4.831, [-0.424, 4.115, 0.261]],
  ['a capsule', CAPSULE, [-0.197, 1.0565, -0.153], [-0.304, 0, 0.1832, 0.9349], -9.418, [-2.141, 7.247, 1.378]],
  ['a cube', cube(0.5), [0.4644, 1.2223, -0.2818], [-0.1194, 0, -0.2631, 0.9574], -4.222, [1.627, 9.876, 1.846]],
];

inEachMode((createWorld) => {
  for (const [floor, add] of Object.entries(FLOORS)) {
    it.each(THROWS)(`%s lands on ${floor} with a spin`, (_, shape, position, rotation, fall, angularVelocity) => {
      const world = createWorld();
      add(world);
      const body = world.createBody({ shape, position, rotation, velocity: [1, fall, 0], angularVelocity });
      let lowest = 1;
      run(world, 25, () => {
        expect(Math.hypot(body.velocity.x - 1, body.velocity.z)).toBeLessThan(0.02);
        lowest = Math.min(lowest, body.position.y - reachDown(shape, body.rotation));
      });
      // It has touched, and has sunk by less than a tenth of what it falls in a tick.
      expect(lowest).toBeLessThan(0.001);
      expect(lowest).toBeGreaterThan((0.1 * fall) / 60);
    });
  }
});
