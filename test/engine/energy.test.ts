// Scenes in which nothing does work but gravity, so that their energy can only fall.
import { math, World } from 'cairn-physics';
import { expect, it } from 'vitest';
import { energies } from '../support/energy.js';

const GRAVITY = 9.81;
/** Free flight keeps its energy, but for rounding. */
const ROUNDING = 1.0001;
const box = (...halfExtents) => ({ type: 'box', halfExtents });
const ball = (radius) => ({ type: 'sphere', radius });
const speedOf = ({ velocity: { x, y, z } }) => Math.hypot(x, y, z);

it.each([10, 20, 60])('a thin rod that lands at 38 m/s leaves with less energy, at %i ticks a second', (tickRate) => {
  for (let tilt = 0.1; tilt < 1.5; tilt += 0.1) {
    const world = new World({ tickRate, checked: true });
    world.createBody({ type: 'static', shape: box(500, 1, 500), position: [0, -1, 0] });
    const rod = world.createBody({
      shape: { type: 'cylinder', radius: 0.006, halfHeight: 0.75 },
      position: [0, 1, 0],
      rotation: [0.6 * Math.sin(tilt / 2), 0, 0.8 * Math.sin(tilt / 2), Math.cos(tilt / 2)],
      velocity: [5, -38, 0],
    });
    const { start, most } = energies(world, 4);
    expect(rod.velocity.y).toBeGreaterThan(-38);
    expect(most).toBeLessThan(ROUNDING * start);
  }
});

it('a needle takes no more energy from a spinning disc inside it than pushing out gives', () => {
  const world = new World({ checked: true });
  world.createBody({
    shape: box(0.068, 100, 0.104),
    mass: 1,
    position: [-0.0323, 0.00732, 0.0174],
    rotation: [0.5837, -0.6068, 0.5221, -0.1358],
  });
  world.createBody({
    shape: { type: 'cylinder', radius: 0.119, halfHeight: 0.005 },
    mass: 1,
    angularVelocity: [-186, 0, 0],
  });
  const { start, most } = energies(world, 5);
  // Two bodies of 1 kg at 3 m/s.
  expect(most).toBeLessThan(start + 9);
});

it('a beam that lies through a two-sided floor is not flung', () => {
  const world = new World({ checked: true });
  const vertices = [-285, 0, -285, -285, 0, 285, 285, 0, -285, 285, 0, 285];
  const indices = [0, 1, 2, 2, 1, 3, 0, 2, 1, 2, 3, 1];
  world.createBody({ type: 'kinematic', shape: { type: 'mesh', vertices, indices } });
  world.createBody({ shape: box(1.68, 1.62, 100), mass: 1, rotation: [0, 0.7487, 0, 0.6629] });
  // 1 kg at the 3 m/s of pushing out.
  expect(energies(world, 20).most).toBeLessThan(4.5);
});

it.each([0, 0.02])(
  'a plank that slides over the ridge of a roof %d m thick is not caught by its underside',
  (thickness) => {
    const top = [-20, 0, 20].flatMap((x) => [-20, 20].map((z) => [x, -0.1 * Math.abs(x), z]));
    const vertices = [...top, ...top.map(([x, y, z]) => [x, y - thickness, z])].flat();
    const upward = [0, 1, 2, 2, 1, 3, 2, 3, 4, 4, 3, 5];
    const indices = [...upward, ...upward.map((index) => index + 6).reverse()];
    for (const speed of [3, 4, 5, 6]) {
      const world = new World({ checked: true });
      world.createBody({ type: 'static', shape: { type: 'mesh', vertices, indices }, friction: 0 });
      const rotation = [0, 0, 0.05, 1];
      const plank = world.createBody({
        shape: box(1, 0.02, 0.2),
        position: [-1.5, -0.12, 0],
        rotation,
        velocity: [speed, 0, 0],
      });
      const { start, most } = energies(world, 90);
      expect((most - start) / plank.mass).toBeLessThan(0.05);
      expect(plank.position.x).toBeGreaterThan(2);
      expect(plank.position.y).toBeGreaterThan(-0.1 * plank.position.x);
    }
  },
);

it('a plank that is dropped on the ridge of a two-sided roof is not flung', () => {
  const vertices = [-20, 0, 20].flatMap((x) => [-20, 20].flatMap((z) => [x, -0.2 * Math.abs(x), z]));
  const upward = [0, 1, 2, 2, 1, 3, 2, 3, 4, 4, 3, 5];
  const shape = { type: 'mesh', vertices, indices: [...upward, ...[...upward].reverse()] };
  for (let x = 0; x < 1; x += 0.05) {
    const world = new World({ checked: true });
    world.createBody({ type: 'static', shape, friction: 0 });
    const plank = world.createBody({ shape: box(1, 0.03, 0.2), position: [x, 0.5, 0] });
    const { start, most } = energies(world, 90);
    expect((most - start) / plank.mass).toBeLessThan(0.05);
  }
});

/** A body that flies at a wall, to which it is jointed by way of one of 1 kg. */
function loadBehindLink(mass, speed, wallJoint) {
  const world = new World({ gravity: [0, 0, 0], checked: true });
  const wall = world.createBody({ type: 'static' });
  const link = world.createBody({ shape: ball(0.5), mass: 1 });
  const load = world.createBody({ shape: ball(0.5), mass, velocity: [0, 0, -speed] });
  world.createJoint({ type: 'ball', bodyA: link, bodyB: load });
  world.createJoint({ ...wallJoint, bodyA: wall, bodyB: link });
  return { world, load };
}

it.each([
  ['a very stiff spring', 33, 5, { type: 'slider', axis: [0, 0, 1], spring: { hertz: 688, dampingRatio: 1 } }],
  ['the same, hit hard', 33, 126, { type: 'slider', axis: [0, 0, 1], spring: { hertz: 688, dampingRatio: 1 } }],
  ['a ball joint', 127, 2, { type: 'ball' }],
  ['a lock', 300, 5, { type: 'lock' }],
])('a heavy body behind a light link comes to rest: %s', (_, mass, speed, wallJoint) => {
  const { world, load } = loadBehindLink(mass, speed, wallJoint);
  const { start, most } = energies(world, 120);
  expect(most).toBeLessThan(start);
  expect(speedOf(load)).toBeLessThan(speed / 20);
});

it('a body that is held back at a floor gains no speed from gravity', () => {
  const world = new World({ tickRate: 30, checked: true });
  world.createBody({ type: 'static', shape: box(5000, 0.368, 5000), position: [0, -0.368, 0] });
  world.createBody({
    type: 'kinematic',
    shape: box(5000, 14.7, 5000),
    position: [0, 14.7, 0],
    rotation: [-0.9145, 0, 0, -0.4046],
  });
  const points = [100, 2.24, 47.4, 100, -2.24, -47.4, -100, 2.24, -47.4, -100, -2.24, 47.4];
  const wedge = world.createBody({
    shape: { type: 'hull', points },
    mass: 1,
    rotation: [0.6962, -0.1138, -0.3254, -0.6297],
    lockRotation: [true, true, true],
  });
  for (let tick = 0; tick < 90; tick++) world.step();
  // It has not fallen, so it has less than the speed of one tick's fall.
  expect(wedge.position.y).toBeCloseTo(0, 2);
  expect(speedOf(wedge)).toBeLessThan(GRAVITY / 30);
});

it.each([
  ['a plank', 0.9, [{ shape: box(0.03, 0.3, 0.1) }]],
  [
    'a hammer',
    1,

    [
      { shape: { type: 'capsule', radius: 0.02, halfHeight: 0.25 } },
      { shape: box(0.1, 0.04, 0.04), position: [0, 0.25, 0], density: 7000 },
    ],
  ],
])('%s that spins on a slick floor is not wound up by bouncing', (_, restitution, geometries) => {
  for (let turn = 0; turn < 12; turn++) {
    const world = new World({ sleep: false });
    world.createBody({ type: 'static', shape: box(500, 1, 500), position: [0, -1, 0], friction: 0, restitution });
    const angularVelocity = [30 * Math.cos(turn), 25 * Math.sin(2 * turn), 30 * Math.sin(turn)];
    world.createBody({ geometries, position: [0, 0.7, 0], angularVelocity });
    const { start, most } = energies(world, 480);
    expect(most).toBeLessThan(ROUNDING * start);
  }
});

it.each([
  ['lock', { type: 'capsule', radius: 0.00051, halfHeight: 50 }, [-40, -120, 177], {}],
  ['ball', box(0.00051, 0.004, 100), [122, 105.5, -147], {}],
  [
    'ball',
    { type: 'cylinder', radius: 0.00051, halfHeight: 56 },
    [-211, -9, 135],
    { limits: { cone: 0.002, twist: [0, 0] } },
  ],
])(
  'a needle on a far %s joint stays on it under 100 g, and gains only what it falls by',
  (type, shape, anchor, options) => {
    const world = new World({ gravity: [0, -1000, 0], checked: true });
    const [post, needle] = [world.createBody({ type: 'static' }), world.createBody({ shape })];
    world.createJoint({ type, bodyA: post, bodyB: needle, anchor, ...options });
    const arm = Math.hypot(...anchor);
    for (let tick = 1; tick <= 10; tick++) {
      world.step();
      expect(Math.abs(math.distance(needle.position, anchor) - arm)).toBeLessThan(arm / 1000);
      expect(speedOf(needle)).toBeLessThan((1000 * tick) / 60);
    }
  },
);

it('balls that start 4 cm too wide for their trough come apart with no more energy than pushing out gives', () => {
  const world = new World({ checked: true });
  world.createBody({ type: 'static', shape: box(20, 1, 20), position: [0, -1, 0] });
  for (const x of [-2.9, 2.9]) world.createBody({ type: 'static', shape: box(0.5, 2, 5), position: [x, 2, 0] });
  const balls = [0, 1, 2, 3, 4].map((index) =>
    world.createBody({ shape: ball(0.5), position: [0.96 * (index - 2), 0.5, 0.01 * (index % 2)] }),
  );
  for (let tick = 0; tick < 120; tick++) {
    world.step();
    expect(Math.hypot(...balls.map(speedOf))).toBeLessThan(3 * Math.sqrt(balls.length));
  }
  for (let index = 1; index < 5; index++)
    expect(math.distance(balls[index].position, balls[index - 1].position)).toBeGreaterThan(0.99);
});

it('a crate that starts sunk in the floor lifts 2,000 times its mass out of it', () => {
  const world = new World({ checked: true });
  world.createBody({ type: 'static', shape: box(20, 1, 20), position: [0, -1, 0] });
  const crate = world.createBody({ shape: box(0.25, 0.25, 0.25), mass: 1, position: [0, 0.2, 0] });
  world.createBody({ shape: box(0.5, 0.5, 0.5), mass: 2000, position: [0, 0.95, 0] });
  for (let tick = 0; tick < 120; tick++) world.step();
  expect(crate.position.y).toBeGreaterThan(0.24);
});

it('a kinematic pin that spins deep in a ball drags it no faster than its own rim moves', () => {
  const [radius, spin] = [0.01, 10];
  const world = new World({ checked: true });
  const large = world.createBody({ shape: ball(2), friction: 1 });
  const pin = { shape: ball(radius), position: [0, -0.5, 0], angularVelocity: [0, 0, spin], friction: 1 };
  world.createBody({ type: 'kinematic', ...pin });
  for (let tick = 0; tick < 10; tick++) {
    world.step();
    expect(Math.abs(large.velocity.x)).toBeLessThanOrEqual(radius * spin);
  }
});

it('a slab that is held deep in a bent floor is not spun by the push', () => {
  const world = new World({ checked: true });
  const vertices = [-40, 0, -40, -40, -2, 40, 40, 0, -40, 40, 0, 40];
  world.createBody({ type: 'static', shape: { type: 'mesh', vertices, indices: [0, 1, 2, 2, 1, 3] }, friction: 0 });
  const slab = world.createBody({ shape: box(0.6, 5, 8), position: [0, 2, 0], lockTranslation: true });
  const { start, most } = energies(world, 120);
  // 0.1 m/s.
  expect((most - start) / slab.mass).toBeLessThan(0.005);
});

it('two crates that fly inside each other keep their momentum as they part', () => {
  const world = new World({ gravity: [0, 0, 0], checked: true });
  const crates = [0, 1].map((index) =>
    world.createBody({
      shape: box(0.5, 0.5, 0.5),
      position: [0.3 * index, 0.2 * index, 0],
      rotation: [0, 0, 0.2 * index, 1],
      velocity: [0, 0, 10],
    }),
  );
  const { start, most } = energies(world, 60);
  expect(math.distance(crates[0].position, crates[1].position)).toBeGreaterThan(0.99);
  expect((crates[0].velocity.z + crates[1].velocity.z) / 2).toBeCloseTo(10, 4);
  expect(most).toBeLessThan(ROUNDING * start);
});

const ahead = { position: [-1.001, 0.75, 0], shape: box(0.5, 0.5, 0.5), friction: 0 };

it.each([
  ['a force', (_, crate) => () => crate.applyForce([12 * crate.mass, 0, 0])],
  ['a kinematic pusher', (world) => void world.createBody({ type: 'kinematic', ...ahead, velocity: [2, 0, 0] })],
  [
    'a crate that hits it',
    (world) => void world.createBody({ ...ahead, lockRotation: true, gravityScale: 0, velocity: [4, 0, 0] }),
  ],
  [
    'a motor',
    (world, bodyB) => {
      const motor = { speed: 2, maxForce: 1e6 };
      world.createJoint({ type: 'slider', bodyA: world.createBody({ type: 'static' }), bodyB, axis: [1, 0, 0], motor });
    },
  ],
])('a crate that is held in the floor is still brought to 2 m/s by %s', (_, drive) => {
  const world = new World({ checked: true });
  world.createBody({ type: 'static', shape: box(20, 1, 20), position: [0, -1, 0], friction: 0 });
  const locks = { lockRotation: true, lockTranslation: [false, true, false] };
  const crate = world.createBody({ shape: box(0.5, 0.5, 0.5), position: [0, 0.25, 0], friction: 0, ...locks });
  const beforeStep = drive(world, crate);
  for (let tick = 0; tick < 10; tick++) {
    beforeStep?.();
    world.step();
  }
  expect(crate.velocity.x).toBeCloseTo(2, 1);
});

it('a ball rolls on while the slab under it is pushed out of another', () => {
  const world = new World({ checked: true });
  world.createBody({ type: 'static', shape: box(20, 1, 20), position: [0, -1, 0] });
  for (const x of [0, 3.75]) world.createBody({ shape: box(2, 0.25, 5), position: [x, 0.25, 0] });
  const motion = { velocity: [0, 0, 3], angularVelocity: [30, 0, 0] };
  const rolling = world.createBody({ shape: ball(0.1), mass: 0.4, position: [0, 0.6, -3], ...motion });
  for (let tick = 0; tick < 60; tick++) world.step();
  expect(rolling.velocity.z).toBeCloseTo(3, 1);
});

it('a box that starts sunk in a slope slides down it as any other does', () => {
  const [slope, friction] = [Math.PI / 6, 0.1];
  const at = (height) => ({
    position: [-Math.sin(slope) * height, Math.cos(slope) * height, 0],
    rotation: [0, 0, Math.sin(slope / 2), Math.cos(slope / 2)],
    friction,
  });
  const world = new World({ checked: true });
  world.createBody({ type: 'static', shape: box(20, 1, 20), ...at(-1) });
  const sunk = world.createBody({ shape: box(0.25, 0.25, 0.25), ...at(0.15) });
  for (let tick = 0; tick < 30; tick++) world.step();
  expect(speedOf(sunk)).toBeCloseTo((GRAVITY * (Math.sin(slope) - friction * Math.cos(slope))) / 2, 1);
});
