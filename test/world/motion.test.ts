import { World } from 'cairn-physics';
import { expect, test } from 'vitest';
import { momentaOf } from '../mergesplit/reference.js';
import { expectNear, expectWithin } from '../support/expectations.js';
import { addFloor, ball, cube, inEachMode, run, size } from '../support/scenes.js';
import { addCube, createSpace, ofType, slab } from '../support/worlds.js';

test.each([10, 60, 97, 240])('a second of fall and of damping is the same at %i ticks a second', (tickRate) => {
  const world = new World({ checked: true, tickRate });
  const falling = addCube(world, [0, 0, 0], { gravityScale: 0.5 });
  const damped = addCube(world, [9, 0, 0], { gravityScale: 0, velocity: [0, 0, 2], linearDamping: 1 });
  run(world, tickRate);
  expectNear(falling.velocity, [0, -4.905, 0], 1e-5);
  expectWithin(falling.position.y, -4.905 / 2, 0.005);
  expectWithin(damped.velocity.z, 2 / Math.E, 0.005);
});

test('forces add up, act at their point, and last one tick', () => {
  const world = createSpace();
  const body = addCube(world, [5, 0, 0], { mass: 6 });
  body.applyForce([120, 0, 0]);
  body.applyForce([240, 0, 0], [5, 0.5, 0]);
  body.applyTorque([0, 30, 0]);
  expect(size(body.velocity)).toBe(0);
  run(world, 3);
  expectNear(body.velocity, [1, 0, 0], 1e-5);
  expectNear(body.angularVelocity, [0, 0.5, -2], 1e-5);
});

test('an angular impulse goes through the inertia in world axes', () => {
  const world = createSpace();
  const body = world.createBody({ shape: slab(0.1, 0.5, 1), rotation: [1, 2, 3, 4], mass: 10 });
  body.applyAngularImpulse([1, -2, 3]);
  expectNear(momentaOf([body]).angular, [1, -2, 3], 1e-4);
});

test.each([
  [0.01, 5],
  [1, 5],
  [1, 60],
  [50, 2],
])(
  'a box of %f m, spun at %f rad/s about its middle axis, flips and keeps its energy and angular momentum',
  (scale, spin) => {
    const world = createSpace({ checked: false });
    const shape = slab(0.5 * scale, scale, 1.5 * scale);
    const body = world.createBody({ shape, mass: 1, angularVelocity: [spin / 100, spin, 0] });
    const before = momentaOf([body]);
    let lowest = 1;
    run(world, 1200, () => {
      lowest = Math.min(lowest, 1 - 2 * (body.rotation.x ** 2 + body.rotation.z ** 2));
    });
    const after = momentaOf([body]);
    expect(lowest).toBeLessThan(-0.95);
    expectWithin(after.energy, before.energy, 0.002);
    expectNear(after.angular, before.angular, 0.01 * Math.hypot(...before.angular));
  },
);

test('speed and rim speed are capped at 400 m/s', () => {
  const world = createSpace();
  const body = world.createBody({ shape: ball(10), mass: 1 });
  body.applyImpulse([3e9, 4e9, 0]);
  body.applyAngularImpulse([0, 0, 1e12]);
  run(world, 2);
  expectNear(body.velocity, [240, 320, 0], 0.001);
  expectNear(body.angularVelocity, [0, 0, 40], 0.001);
});

test('a body that leaves the world is stopped, with one event', () => {
  const world = new World({ checked: true });
  const body = addCube(world, [0, -7_999_990, 0], { velocity: [0, -400, 0] });
  expect(run(world, 30)).toEqual([{ type: 'outOfBounds', body: body.id }]);
  expect([body.position.y, size(body.velocity)]).toEqual([-8e6, 0]);
});

inEachMode((createWorld, isMerging) => {
  test('rolling resistance stops a ball after v² ÷ (2 × 5/7 c g)', () => {
    const world = createWorld();
    addFloor(world);
    const rolling = { velocity: [2, 0, 0], angularVelocity: [0, 0, -4] };
    const body = world.createBody({ shape: ball(), position: [0, 0.5, 0], rollingResistance: 0.1, ...rolling });
    run(world, 240);
    expectWithin(body.position.x, 4 / ((10 / 7) * 0.981), 0.02);
    expect(size(body.velocity)).toBe(0);
  });

  test('a pair slides by the geometric mean of its frictions', () => {
    const world = createWorld();
    addFloor(world, { friction: 0.1 });
    const body = addCube(world, [0, 0.5, 0], { friction: 0.9, velocity: [3, 0, 0] });
    run(world, 90);
    expectWithin(body.position.x, 9 / (2 * 0.3 * 9.81), 0.02);
  });

  test('locked axes stay put through pushes and contacts, and the others are free', () => {
    const world = createWorld();
    addFloor(world);
    const locks = { lockTranslation: { z: true }, lockRotation: [true, true, false] };
    const body = world.createBody({ shape: ball(), position: [0, 2, 0], velocity: [1.4, 0, 5], ...locks });
    body.applyImpulse([0, 0, 500], [0.3, 2.3, 0]);
    run(world, 120);
    expect([body.position.z, body.rotation.x, body.rotation.y]).toEqual([0, 0, 0]);
    expectNear([body.position.y, body.velocity.x, body.angularVelocity.z], [0.5, 1, -2], 0.01);
  });

  test('a stack sleeps, and wakes as one when hit, but for what stays merged with the ground', () => {
    const world = createWorld();
    addFloor(world);
    const stack = [0.5, 1.5].map((y) => addCube(world, [0, y, 0]));
    run(world, 90);
    expect(stack.map((body) => body.isSleeping)).toEqual([true, true]);
    world.createBody({ shape: cube(0.5), position: [-1, 1.5, 0], velocity: [10, 0, 0] });
    expect(ofType(run(world, 3), 'contactStart')).toHaveLength(1);
    expect(stack.map((body) => body.isSleeping)).toEqual([isMerging, false]);
    expect(stack[0].isMerged).toBe(isMerging);
  });
});

test('nothing sleeps with sleep off, nor while it drifts untouched', () => {
  const [wakeful, space] = [new World({ sleep: false }), createSpace()];
  addFloor(wakeful);
  const bodies = [addCube(wakeful, [0, 0.5, 0]), addCube(space, [0, 0, 0], { velocity: [0.001, 0, 0] })];
  for (const world of [wakeful, space]) run(world, 120);
  expect(bodies.map((body) => body.isSleeping)).toEqual([false, false]);
  expectWithin(bodies[1].position.x, 0.002, 0.03);
});
