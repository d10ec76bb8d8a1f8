// What stands on several feet has several manifolds with one floor. It must come to rest as a solid block does.

import { World } from 'cairn-physics';
import { expect, it } from 'vitest';
import { energies } from '../support/energy.js';
import { expectNear } from '../support/expectations.js';
import { addFloor, inEachMode, run, size } from '../support/scenes.js';

const part = (halfExtents, position) => ({ shape: { type: 'box', halfExtents }, position });

function table(x, height, z, columns = 2, rows = 2) {
  const legs = Array.from({ length: columns * rows }, (_, index) => {
    const [across, along] = [(index % columns) / (columns - 1), Math.floor(index / columns) / (rows - 1)];
    return part([0.02, height / 2, 0.02], [(2 * across - 1) * (x - 0.05), height / 2, (2 * along - 1) * (z - 0.05)]);
  });
  return { geometries: [part([x, 0.02, z], [0, height + 0.02, 0]), ...legs], height: height + 0.04 };
}

const crate = (width) => ({ geometries: [part([width / 2, width / 2, width / 2], [0, width / 2, 0])], height: width });
const [TABLE, STOOL] = [table(0.5, 0.66, 0.3), table(0.22, 0.44, 0.22)];
const TILES = {
  type: 'static',
  geometries: Array.from({ length: 16 }, (_, index) =>
    part([0.125, 0.05, 0.125], [(index % 4) / 4 - 0.375, 0.05, Math.floor(index / 4) / 4 - 0.375]),
  ),
  height: 0.1,
};

inEachMode((createWorld) => {
  it.each([
    ['a crate of 64 kg on a table', [TABLE, crate(0.4)]],
    ['one of 216 kg', [TABLE, crate(0.6)]],
    ['the same on nine legs', [table(0.5, 0.66, 0.3, 3, 3), crate(0.6)]],
    ['three tables', [TABLE, TABLE, TABLE]],
    ['three stools', [STOOL, STOOL, STOOL]],
    ['five crates on small tiles', [TILES, ...Array(5).fill(crate(0.6))]],
  ])('%s: all comes to rest', (_, pieces) => {
    for (const offset of [0.003, -0.007, 0.009]) {
      const world = createWorld({ sleep: false });
      addFloor(world);
      let y = 0;
      const bodies = pieces.map(({ height, ...piece }, index) => {
        y += height + 0.005;
        return world.createBody({ ...piece, position: [offset * (index % 2), y - height, offset * (index % 3)] });
      });
      run(world, 180);
      run(world, 20, () => expect(size(bodies.at(-1).velocity)).toBeLessThan(0.001));
    }
  });
});

it('a barrel that jams between the legs of a table keeps their angular momentum, and gains no energy', () => {
  const world = new World({ gravity: [0, 0, 0] });
  const legs = [-0.45, 0.45].flatMap((x) => [-0.25, 0.25].map((z) => part([0.02, 0.33, 0.02], [x, 0, z])));
  const geometries = [part([0.5, 0.02, 0.3], [0, 0.35, 0]), ...legs].map((each) => ({ ...each, friction: 0.6 }));
  const shape = { type: 'cylinder', radius: 0.3, halfHeight: 0.45 };
  const bodies = [
    {
      geometries,
      mass: 0.6544,
      rotation: [0.6139, 0.6852, 0.2297, -0.3178],
      angularVelocity: [-1.2542, 0.3029, -0.1884],
    },
    {
      shape,
      friction: 0.6,
      mass: 1,
      position: [-1.2814, 0.02, -0.0201],
      rotation: [0.7479, -0.1692, 0.1604, -0.6215],
      velocity: [6.0352, 0, 0],
      angularVelocity: [-2.6825, -0.8874, -2.2672],
    },
  ].map((options) => world.createBody(options));
  // Σ m r × v + I ω.
  const momentum = () =>
    [0, 1, 2].map((axis) =>
      bodies.reduce((sum, { mass, inertia, centerOfMass, velocity, angularVelocity }) => {
        const [r, v, spin] = [centerOfMass, velocity, angularVelocity].map(Object.values);
        const [next, last] = [(axis + 1) % 3, (axis + 2) % 3];
        const own = spin.reduce((total, part, column) => total + inertia[3 * axis + column] * part, 0);
        return sum + mass * (r[next] * v[last] - r[last] * v[next]) + own;
      }, 0),
    );
  const before = momentum();
  const { start, most } = energies(world, 60);
  expect(most).toBeLessThan(1.001 * start);
  expectNear(momentum(), before, 0.02);
  expectNear(bodies[0].angularVelocity, bodies[1].angularVelocity, 0.1);
});
