// Welds that break at an impulse.
import { expect, test } from 'vitest';
import { World } from '../../src/index.js';

const box = (...halfExtents) => ({ type: 'box', halfExtents });
const CUBE = box(0.5, 0.5, 0.5);

function run(world, ticks) {
  for (let tick = 0; tick < ticks; tick++) world.step();
}

/** A sign of 100 kg, welded to a post. */
function signOn(post, breakImpulse = 500, gravity = [0, 0, 0]) {
  const world = new World({ gravity, mergeSplit: true, checked: true });
  const parent = world.createBody({ shape: CUBE, position: [-3, 0, 0], ...post });
  const sign = world.createBody({ shape: CUBE, mass: 100 });
  world.mergeSplit.merge(sign, parent, { breakImpulse });
  const shoot = (mass, speed, radius = 0.2) =>
    world.createBody({ shape: { type: 'sphere', radius }, mass, position: [1, 0, 0], velocity: [-speed, 0, 0] });
  return { world, parent, sign, shoot };
}

const WALL = { type: 'static' };

test.each([
  [0.003, 100, true],
  [45, 10, true],
  [55, 10, false],
])('after a hit of %d kg at %d m/s, a weld of 500 N·s holds: %s', (mass, speed, holds) => {
  const { world, sign, shoot } = signOn(WALL);
  const ball = shoot(mass, speed);
  run(world, 6);
  expect(sign.isMerged).toBe(holds);
  // The tick is solved again, so the ball meets no false wall.
  expect(ball.velocity.x).toBeCloseTo(holds ? 0 : (-mass * speed) / (mass + 100), 1);
});

test('a blast breaks it, and the sign gets all of the blast', () => {
  const { world, parent, sign } = signOn(WALL);
  sign.applyImpulse([0, 0, 2000]);
  world.step();
  expect(sign.velocity.z).toBeCloseTo(20, 4);
  expect(world.events).toContainEqual({ type: 'split', child: sign.id, parent: parent.id, reason: 'impact' });
});

test('calls and forces add up within a tick, and no longer', () => {
  const { world, sign } = signOn(WALL);
  for (let tick = 0; tick < 3; tick++) {
    sign.applyImpulse([0, 0, 300]);
    world.step();
  }
  sign.applyImpulse([0, 0, 300]);
  sign.applyForce([0, 0, 300 * 60]);
  const twin = World.fromSnapshot(world.snapshot());
  expect(sign.isMerged).toBe(true);
  for (const each of [world, twin]) each.step();
  expect([sign.isMerged, twin.hash()]).toEqual([false, world.hash()]);
});

test.each([
  ['sign', 650, true],
  ['sign', 680, false],
  ['parent', 1950, true],
  ['parent', 2050, false],
])('on a free parent it bears only what it passes on: the %s gets %d N·s', (target, size, holds) => {
  const scene = signOn({ mass: 300 });
  scene[target].applyImpulse([size, 0, 0]);
  expect(scene.sign.isMerged).toBe(holds);
  expect(300 * scene.parent.velocity.x + 100 * scene.sign.velocity.x).toBeCloseTo(size, 2);
});

test.each([
  [4.5, true],
  [5.5, false],
])('when its parent crashes at %d m/s, it holds: %s', (speed, holds) => {
  const { world, parent, sign } = signOn({ mass: 300 });
  world.createBody({ type: 'static', shape: CUBE, position: [-4.15, 0, 0] });
  parent.setVelocity([-speed, 0, 0]);
  run(world, 5);
  expect(sign.velocity.x).toBeCloseTo(holds ? 0 : -speed, 1);
});

test('it bears the weight of its child, and of what is laid on it with merging on', () => {
  const tooWeak = signOn(WALL, 9, [0, -6, 0]);
  tooWeak.world.step();
  expect(tooWeak.sign.isMerged).toBe(false);
  // Each body weighs 10 N·s in a tick.
  const { world, sign } = signOn(WALL, 37, [0, -6, 0]);
  for (const y of [1, 2, 3]) {
    expect(sign.isMerged).toBe(true);
    world.createBody({ shape: CUBE, mass: 100, position: [0, y, 0] });
    run(world, 60);
  }
  expect(sign.position.y).toBeLessThan(-1);
});

test('the weakest weld of a chain breaks, and a kinematic body breaks any', () => {
  const { world, sign } = signOn(WALL, 500);
  const tip = world.createBody({ shape: CUBE, mass: 100, position: [0, 2, 0] });
  world.mergeSplit.merge(tip, sign, { breakImpulse: 1500 });
  tip.applyImpulse([0, 2000, 0]);
  expect([sign.isMerged, tip.isMerged, tip.velocity.y]).toEqual([false, true, 10]);

  const struck = signOn(WALL, 1e6);
  struck.world.createBody({ type: 'kinematic', shape: CUBE, position: [0, 0, 1.1], velocity: [0, 0, -1] });
  run(struck.world, 15);
  expect(struck.sign.velocity.z).toBeCloseTo(-1, 2);
});

test('a car breaks the plank that cannot bear it', () => {
  const { world, sign } = signOn(WALL, 100, [0, -9.81, 0]);
  const chassis = world.createBody({ shape: box(0.4, 0.1, 0.4), mass: 1000, position: [0, 1, 0] });
  const wheels = [-0.4, 0.4].flatMap((x) => [-0.4, 0.4].map((z) => ({ position: [x, 0, z], radius: 0.3 })));
  world.driveVehicle(chassis, wheels);
  world.step();
  expect(sign.isMerged).toBe(false);
});
