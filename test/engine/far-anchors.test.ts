// A lock or a slider holds the same wherever its anchor is. By default that is at body B, which may be a far-off ground.
import { World } from 'cairn-physics';
import { describe, expect, it } from 'vitest';
import { run } from '../support/scenes.js';

const G = 9.81;
const cube = (half) => ({ type: 'box', halfExtents: [half, half, half] });
const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);

describe.each(['lock', 'slider'])('a %s', (type) => {
  const axis = type === 'slider' ? { axis: [1, 0, 0] } : {};

  it.each([
    [0.001, 2, G],
    [0.001, 2, 1000],
    [0.01, 20, G],
    [0.1, 20, 1000],
  ])('holds a pair of cubes of half width %d m from %d m away, under %d m/s²', (half, far, gravity) => {
    const world = new World({ gravity: [0, -gravity, 0], sleep: false });
    const ground = world.createBody({ type: 'static', position: [0, -far, 0] });
    const first = world.createBody({ shape: cube(half), mass: 0.2 });
    const second = world.createBody({ shape: cube(half), mass: 0.2, position: [half / 2, -2 * half, -half] });
    world.createJoint({ type, bodyA: first, bodyB: ground, ...axis });
    world.createJoint({ type: 'lock', bodyA: first, bodyB: second });
    run(world, 120);
    expect(distance(first.position, { x: 0, y: 0, z: 0 })).toBeLessThan(half / 4);
    expect(distance(first.velocity, { x: 0, y: 0, z: 0 })).toBeLessThan(0.01);
  });

  it.each([true, false])('gives its torque about its anchor (the ground is B: %s)', (isGroundB) => {
    const world = new World({ sleep: false });
    const ground = world.createBody({ type: 'static' });
    const rotation = { x: 0.5, y: -0.5, z: 0.5, w: 0.5 };
    const weight = world.createBody({ shape: cube(0.1), mass: 3, position: [6, 4, 8], rotation });
    const [bodyA, bodyB] = isGroundB ? [weight, ground] : [ground, weight];
    const joint = world.createJoint({ type, bodyA, bodyB, anchor: [0, 0, 0], ...axis });
    run(world, 60);
    expect(joint.force / (3 * G)).toBeCloseTo(1, 2);
    expect(joint.torque / (3 * G * 10)).toBeCloseTo(1, 2);
  });
});

it('a lock on the axis of a turntable bears no torque from the pull of its load', () => {
  const world = new World({ gravity: [0, 0, 0], sleep: false });
  const table = world.createBody({ type: 'kinematic', angularVelocity: [0, 5, 0] });
  const motion = { position: [4, 0, 0], velocity: [0, 0, -20], angularVelocity: [0, 5, 0] };
  const load = world.createBody({ shape: cube(0.1), mass: 2, ...motion });
  const joint = world.createJoint({ type: 'lock', bodyA: load, bodyB: table });
  run(world, 120);
  const pull = 2 * 5 ** 2 * 4;
  expect(joint.force / pull).toBeCloseTo(1, 1);
  expect(joint.torque).toBeLessThan(0.01 * pull * 4);
});

it.each([true, false])('a small cart with a swinging load runs 400 m along a slider (the rail is B: %s)', (isRailB) => {
  const world = new World({ sleep: false });
  const rail = world.createBody({ type: 'static' });
  const cart = world.createBody({ shape: cube(0.05), velocity: [20, 0, 0] });
  const load = world.createBody({
    shape: cube(0.05),
    position: [0, -0.15, 0.05],
    density: 10_000,
    velocity: [20, 0, 0],
  });
  const [bodyA, bodyB] = isRailB ? [cart, rail] : [rail, cart];
  world.createJoint({ type: 'slider', bodyA, bodyB, axis: [1, 0, 0] });
  world.createJoint({ type: 'hinge', bodyA: cart, bodyB: load, axis: [1, 0, 0], anchor: [0, 0, 0] });
  run(world, 1200);
  expect(distance(cart.position, { x: 400, y: 0, z: 0 })).toBeLessThan(0.01);
});
