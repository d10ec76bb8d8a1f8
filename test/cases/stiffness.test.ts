// Scenes that need more sub-steps than most, and must find them by themselves.
import { World } from 'cairn-physics';
import { expect, test } from 'vitest';
import { expectNear, expectWithin } from '../support/expectations.js';
import { addFloor, ball, cube, inEachMode, run, size } from '../support/scenes.js';
import { slab, turnAbout } from '../support/worlds.js';

const SPACE = { gravity: [0, 0, 0] };
const range = (count) => Array.from({ length: count }, (_, index) => index);

inEachMode((createWorld) => {
  test.each([
    ['dice', cube(0.016), 0.016, 8],
    ['poker chips', { type: 'cylinder', radius: 0.02, halfHeight: 0.00165 }, 0.0033, 12],
    ['tiles of 1 mm', slab(0.01, 0.0005, 0.01), 0.001, 6],
  ])('a column of %s stands, and then costs nothing', (_, shape, height, count) => {
    const world = createWorld();
    addFloor(world);
    const column = range(count).map((storey) =>
      world.createBody({ shape, density: 1400, position: [0.0003 * (storey % 2), (storey + 0.5) * height, 0] }),
    );
    run(world, 120);
    expectNear(column.at(-1).position, [0.0003, (count - 0.5) * height, 0], Math.min(height / 2, 0.002));
    expect(column.every(({ isSleeping, isMerged }) => isSleeping || isMerged)).toBe(true);
  });

  test('a crate bears one of a thousand times its mass', () => {
    const world = createWorld();
    addFloor(world);
    world.createBody({ shape: cube(), mass: 2, position: [0, 0.5, 0] });
    const load = world.createBody({ shape: cube(), mass: 2000, position: [0, 1.5, 0] });
    run(world, 180);
    expectNear(load.position, [0, 1.5, 0], 0.025);
    expect(size(load.velocity)).toBeLessThan(0.01);
  });

  test('a beam of locked boxes stays level', () => {
    const world = createWorld();
    let last = world.createBody({ type: 'static' });
    for (const link of range(8)) {
      const bodyB = world.createBody({ shape: slab(0.25, 0.1, 0.1), position: [0.25 + link / 2, 0, 0] });
      world.createJoint({ type: 'lock', bodyA: last, bodyB, anchor: [link / 2, 0, 0] });
      last = bodyB;
    }
    run(world, 180);
    // A hundredth of its length.
    expectNear(last.position, [3.75, 0, 0], 0.04);
  });

  test.each([1, 4, 8, 15])('an undamped spring of %i Hz keeps its swing', (hertz) => {
    const world = createWorld(SPACE);
    const bodyA = world.createBody({ type: 'static' });
    const bodyB = world.createBody({ shape: ball(0.2), velocity: [1, 0, 0] });
    world.createJoint({ type: 'slider', bodyA, bodyB, axis: [1, 0, 0], spring: { hertz, dampingRatio: 0 } });
    run(world, 180);
    expectWithin(Math.hypot(bodyB.velocity.x, 2 * Math.PI * hertz * bodyB.position.x), 1, 0.01);
  });

  test.each([0, 0.4])('a bar spins on at 20 rad/s, on a hinge %d m from its centre', (offset) => {
    const world = createWorld(SPACE);
    const bodyA = world.createBody({ type: 'static' });
    const motion = { position: [offset, 0, 0], velocity: [0, 20 * offset, 0], angularVelocity: [0, 0, 20] };
    const bodyB = world.createBody({ shape: slab(0.4, 0.04, 0.04), ...motion });
    world.createJoint({ type: 'hinge', bodyA, bodyB, anchor: [0, 0, 0], axis: [0, 0, 1] });
    run(world, 180);
    expectWithin(bodyB.angularVelocity.z, 20, 0.01);
  });

  test.each([
    ['marble of 1 cm', 10, 0.005, ball(0.005)],
    ['wheel of 30 cm', 100, 0.15, { type: 'cylinder', radius: 0.15, halfHeight: 0.05 }],
  ])('a %s rolls on at %i m/s', (_, speed, radius, shape) => {
    const world = createWorld();
    addFloor(world, { friction: 1 });
    const motion = { velocity: [speed, 0, 0], angularVelocity: [0, 0, -speed / radius] };
    const rotation = turnAbout([1, 0, 0], Math.PI / 2);
    const body = world.createBody({ shape, position: [-50, radius, 0], rotation, density: 2500, ...motion });
    run(world, 45);
    expectWithin(body.velocity.x, speed, 0.005);
    expectWithin(body.angularVelocity.z, -speed / radius, 0.01);
    expectNear(body.position.y, radius, radius / 20);
  });

  test('a ball keeps its speed up a ramp of 64 facets', () => {
    const world = createWorld(SPACE);
    const angles = range(65).map((facet) => (facet * Math.PI) / 128);
    const vertices = angles.flatMap((angle) =>
      [-1, 1].flatMap((z) => [3 * Math.sin(angle), 3 - 3 * Math.cos(angle), z]),
    );
    const indices = range(64).flatMap((facet) => [0, 1, 2, 2, 1, 3].map((corner) => 2 * facet + corner));
    world.createBody({ type: 'static', shape: { type: 'mesh', vertices, indices }, friction: 0 });
    const body = world.createBody({ shape: ball(0.1), position: [-0.5, 0.1, 0], velocity: [50, 0, 0], friction: 0 });
    run(world, 10);
    // Each corner takes the part of the velocity that is along the next facet's normal.
    expectWithin(body.velocity.y, 50 * Math.cos(Math.PI / 128) ** 64, 0.02);
  });

  test('dominoes of real size fall in turn', () => {
    const world = createWorld();
    addFloor(world, { friction: 1 });
    const row = range(8).map((place) =>
      world.createBody({ shape: slab(0.00375, 0.024, 0.012), position: [0.03 * place, 0.024, 0], friction: 0.2 }),
    );
    run(world, 45);
    row[0].applyImpulse([0.15 * row[0].mass, 0, 0], [0, 0.04, 0]);
    run(world, 60);
    for (const { position } of row) expect(position.y).toBeLessThan(0.015);
  });

  test('a fine island changes nothing in one that it does not touch', () => {
    const [alone, beside] = [false, true].map((hasColumn) => {
      const world = createWorld({ sleep: false });
      addFloor(world);
      const crate = world.createBody({ shape: cube(), position: [0, 0.8, 0], rotation: turnAbout([0, 0, 1], 0.3) });
      for (const storey of range(hasColumn ? 6 : 0))
        world.createBody({ shape: cube(0.01), position: [0, 0.005 + storey / 100, 0.52] });
      run(world, 40);
      return [crate.position, crate.rotation, crate.velocity];
    });
    expect(beside).toEqual(alone);
  });
});

test.for([false, true])('a wall of 465 toy blocks stands, with merging %s', { tags: ['slow'] }, (mergeSplit) => {
  const world = new World({ mergeSplit });
  addFloor(world);
  const wall = range(30).flatMap((row) =>
    range(30 - row).map((place) =>
      world.createBody({ shape: cube(0.05), position: [0.051 * (place - (29 - row) / 2), 0.05 * (row + 0.5), 0] }),
    ),
  );
  run(world, 240);
  expectNear(wall.at(-1).position, [0, 0.05 * 29.5, 0], 0.005);
});

test('a wall of 405 crates, at an angle to the axes, stands when its top is nudged', { tags: ['slow'] }, () => {
  const world = new World();
  const rotation = turnAbout([0, 1, 0], -Math.PI / 4);
  addFloor(world);
  const wall = range(30).flatMap((row) =>
    range(14 - (row % 2)).map((place) => {
      const along = 0.255 * (place + (row % 2) / 2) * Math.SQRT1_2;
      return world.createBody({ shape: cube(0.25), position: [along, 0.25 * (row + 0.5), along], rotation });
    }),
  );
  const top = wall.at(-7);
  const { x, y, z } = top.position;
  run(world, 6);
  top.applyImpulse([0.1 * top.mass, 0, -0.1 * top.mass]);
  run(world, 400);
  expectNear(top.position, [x, y, z], 0.025);
});
