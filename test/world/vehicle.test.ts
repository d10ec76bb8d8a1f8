// @module-tag slow
// Cars on cast wheels, against the answers of mechanics.
import { describe, expect, test } from 'vitest';
import { math, Recorder, Replay, World } from '../../src/index.js';

const G = 9.81;
const WHEELBASE = 2.6;
const box = (x, y, z) => ({ type: 'box', halfExtents: [x, y, z] });
const sizeOf = ({ x, y, z }) => Math.hypot(x, y, z);
const upOf = ({ rotation }) => math.rotate(rotation, [0, 1, 0]);

function car({ options = {}, wheel = {}, body = {}, ground = {} } = {}) {
  const world = new World({ ...options });
  world.createBody({ type: 'static', shape: box(4000, 0.5, 4000), position: [0, -0.5, 0], ...ground });
  const chassis = world.createBody({ shape: box(2, 0.2, 0.8), position: [0, 0.54, 0], mass: 1000, ...body });
  const wheels = [WHEELBASE / 2, -WHEELBASE / 2].flatMap((x) =>
    [-0.9, 0.9].map((z) => ({
      position: [x, 0, z],
      radius: 0.35,
      driveForce: 1000,
      maxSteering: x > 0 ? 0.5 : 0,
      rollingResistance: 0,
      ...wheel,
    })),
  );
  const run = (seconds, controls = {}) => {
    let state = null;
    for (let left = Math.round(seconds * world.tickRate); left > 0; left--) {
      state = world.driveVehicle(chassis, wheels, typeof controls === 'function' ? controls(state) : controls);
      world.step();
    }
    return state;
  };
  return { world, chassis, wheels, run };
}

const cruise = (speed, steering) => (state) => ({
  steering,
  throttle: Math.max(-1, Math.min(1, speed - (state?.speed ?? speed))),
});
const sagOf = (hertz) => G / (2 * Math.PI * hertz) ** 2;

describe('known answers', () => {
  test.each([
    [1.5, 60, 0],
    [3, 10, 0],
    [20, 60, 0],
    [1.5, 240, 0.2],
  ])('springs of %d Hz sag by g ÷ ω² at %d ticks a second, with a width of %d', (hertz, tickRate, width) => {
    const { chassis, run } = car({
      options: { tickRate, sleep: false },
      wheel: { hertz, width },
      body: { position: [0, 0.65, 0] },
    });
    const { wheels } = run(3);
    expect(0.65 - chassis.position.y).toBeCloseTo(sagOf(hertz), 3);
    for (const { load, position } of wheels) {
      expect(load / (250 * G)).toBeCloseTo(1, 2);
      expect(position.y).toBeCloseTo(sagOf(hertz) - 0.3, 3);
    }
  });

  test('it gains speed at F ÷ m, and no faster than its grip allows', () => {
    const gentle = car();
    const { wheels } = gentle.run(2, { throttle: 1 });
    expect(gentle.chassis.velocity.x).toBeCloseTo(8, 1);
    expect(wheels[0].spin * 0.35).toBeCloseTo(8, 1);
    expect(wheels[0].slip).toBe(0);
    const icy = car({ ground: { friction: 0.02 } });
    expect(icy.run(2, { throttle: 1 }).wheels[0].slip).toBeGreaterThan(0.5);
    expect(icy.chassis.velocity.x).toBeCloseTo(2 * 0.2 * G, 1);
  });

  test.each([
    ['by its grip', {}, G],
    ['with locked wheels', { brakeForce: 1e5, grip: 0.7 }, 0.7 * G],
    ['by weak brakes', { brakeForce: 1000 }, 4],
  ])('it stops in v² ÷ 2a %s', (_, wheel, deceleration) => {
    const { chassis, run } = car({ wheel, body: { velocity: [20, 0, 0] } });
    run(6, { brake: 1 });
    expect(chassis.position.x / (400 / (2 * deceleration))).toBeCloseTo(1, 1.6);
    expect(Math.abs(chassis.position.z)).toBeLessThan(0.01);
  });

  test('its rear axle turns on a circle of wheelbase ÷ tan(steering), to the left', () => {
    const { chassis, run } = car();
    run(4, cruise(2, 1));
    const radius = Math.hypot(WHEELBASE / Math.tan(0.5), WHEELBASE / 2);
    expect(sizeOf(chassis.velocity) / chassis.angularVelocity.y / radius).toBeCloseTo(1, 1.6);
  });

  test.each([
    [0.9, true],
    [1.1, false],
  ])('at %d × √(μ g R) it holds a bend: %s', (share, holds) => {
    const [radius, grip] = [40, 0.8];
    const speed = share * Math.sqrt(grip * G * radius);
    const { chassis, run } = car({ wheel: { grip }, body: { velocity: [speed, 0, 0] } });
    const steer = cruise(speed, Math.atan(WHEELBASE / radius) / 0.5);
    run(2, steer);
    const before = chassis.velocity;
    const { wheels } = run(0.5, steer);
    const { x, z } = chassis.velocity;
    const turn = Math.atan2(before.z * x - before.x * z, before.x * x + before.z * z);
    expect(Math.abs((0.5 * Math.hypot(x, z)) / turn / radius - 1) < 0.05).toBe(holds);
    expect(Math.abs(wheels[0].sideSlip) < 0.05 * speed).toBe(holds);
  });
});

test('the handbrake swings the tail out', () => {
  const slideWith = (handbrake) =>
    car({ body: { velocity: [15, 0, 0] } }).run(0.8, { steering: 0.15, handbrake }).wheels[2];
  expect(slideWith(false).sideSlip).toBeGreaterThan(-1);
  expect(slideWith(true).sideSlip).toBeLessThan(-3);
  expect(slideWith(true).spin).toBe(0);
});

test('at 80 m/s it runs straight, and settles after a swerve', () => {
  const { chassis, run } = car({ body: { velocity: [80, 0, 0] } });
  run(2);
  expect(Math.abs(chassis.position.z)).toBeLessThan(0.01);
  run(0.3, { steering: 0.01 });
  run(3);
  expect(sizeOf(chassis.angularVelocity)).toBeLessThan(0.01);
  expect(sizeOf(chassis.velocity)).toBeGreaterThan(79);
  expect(chassis.position.y).toBeCloseTo(0.65 - sagOf(1.5), 2);
});

test('after two seconds of full lock at 80 m/s, it straightens itself', () => {
  const { chassis, run } = car({ body: { velocity: [80, 0, 0] } });
  run(2, { steering: 1, throttle: 0.5 });
  const { wheels } = run(3);
  expect(sizeOf(chassis.angularVelocity)).toBeLessThan(0.01);
  expect(Math.abs(wheels[2].sideSlip)).toBeLessThan(0.1);
});

describe('parked on a slope of 20°', () => {
  const gravity = [-G * Math.sin(0.35) * 0.8, -G * Math.cos(0.35), G * Math.sin(0.35) * 0.6];

  test.each([{ brake: 1 }, { handbrake: true }])('%o holds it, with a loose load', (controls) => {
    const { world, chassis, run } = car({ options: { gravity, sleep: false } });
    world.createBody({ shape: box(0.5, 0.2, 0.5), position: [0, 0.94, 0], mass: 400, friction: 2 });
    run(4, controls);
    const start = chassis.position;
    run(4, controls);
    expect(math.distance(chassis.position, start)).toBeLessThan(0.001);
  });

  test('it sleeps, and rolls away when the brake is let go', () => {
    const { chassis, run } = car({ options: { gravity } });
    run(3, { brake: 1 });
    run(1, () => {
      expect(chassis.isSleeping).toBe(true);
      return { brake: 1 };
    });
    run(1);
    expect(chassis.velocity.x).toBeCloseTo(gravity[0], 1);
  });
});

describe('with a trailer that has no brakes', () => {
  const gravity = [-2, -9.6, 0];
  const anchor = [-2.25, 0.54, 0];

  function tow(joint, mass, options) {
    const rig = car({ options });
    const trailer = rig.world.createBody({ shape: box(2, 0.2, 0.8), position: [-4.5, 0.54, 0], mass });
    rig.world.createJoint({ bodyA: rig.chassis, bodyB: trailer, anchor, ...joint });
    const axle = [-0.9, 0.9].map((z) => ({ position: [-0.3, 0, z], radius: 0.35, rollingResistance: 0 }));
    const run = (seconds, controls) =>
      rig.run(seconds, () => {
        rig.world.driveVehicle(trailer, joint.type === 'distance' ? rig.wheels : axle);
        return controls;
      });
    return { ...rig, run };
  }

  test.each([
    { type: 'ball' },
    { type: 'hinge', axis: [0, 1, 0], spring: { hertz: 1 } },
    { type: 'lock' },
    { type: 'distance', anchorB: [-2.5, 0.54, 0] },
  ])('on a $type joint, it stands on a slope of 12°', (joint) => {
    const { chassis, run } = tow(joint, 1000, { gravity, sleep: false, checked: true });
    run(4, { brake: 1 });
    const start = chassis.position;
    run(2, { brake: 1 });
    expect(math.distance(chassis.position, start)).toBeLessThan(0.001);
  });

  test('it sleeps there, and both roll away when the brake is let go', () => {
    const { chassis, run } = tow({ type: 'ball' }, 1000, { gravity });
    run(4, { brake: 1 });
    for (let tick = 0; tick < 30; tick++) {
      run(1 / 60, { brake: 1 });
      expect(chassis.isSleeping).toBe(true);
    }
    run(1, {});
    expect(chassis.velocity.x).toBeCloseTo(gravity[0], 1);
  });

  test('it gains speed at F ÷ (m + M)', () => {
    const { chassis, run } = tow({ type: 'ball' }, 1000);
    run(2, { throttle: 1 });
    expect(chassis.velocity.x).toBeCloseTo((2 * 4000) / 2000, 1);
  });

  test('it comes to rest under one that presses it onto its stops', () => {
    const { chassis, run } = tow({ type: 'ball' }, 5000, { sleep: false });
    run(5, { brake: 1 });
    expect(sizeOf(chassis.velocity) + sizeOf(chassis.angularVelocity)).toBeLessThan(0.002);
  });
});

test('merged cargo weighs on it, slows it, and stays merged', () => {
  const { world, chassis, run } = car({ options: { mergeSplit: true } });
  const crates = [-1, 1].map((x) => world.createBody({ shape: box(0.4, 0.2, 0.4), position: [x, 0.94, 0], mass: 250 }));
  run(3);
  expect(0.65 - chassis.position.y).toBeCloseTo(1.5 * sagOf(1.5), 2);
  run(3, () => {
    expect(crates.map(({ isMerged }) => isMerged)).toEqual([true, true]);
    return { throttle: 0.5 };
  });
  expect(chassis.velocity.x).toBeCloseTo((3 * 2000) / 1500, 1);
});

test('it pushes a raft back with the momentum that it gains, and weighs on it', () => {
  const { world, chassis, run } = car({ ground: { friction: 0, position: [0, -0.7, 0] } });
  const raft = world.createBody({ shape: box(20, 0.1, 3), position: [0, -0.1, 0], mass: 500 });
  run(1);
  expect(raft.contacts[0].force.y / (1500 * G)).toBeCloseTo(1, 2);
  run(1, { throttle: 0.5 });
  expect(chassis.velocity.x).toBeCloseTo(2, 1);
  expect(raft.velocity.x).toBeCloseTo(-4, 1);
});

test('it drives up the curved wall of a mesh, on its wheels', () => {
  const arc = Array.from({ length: 13 }, (_, step) => (step * Math.PI) / 24);
  const profile = [[-30, 0], ...arc.map((angle) => [10 + 8 * Math.sin(angle), 8 - 8 * Math.cos(angle)]), [18, 60]];
  const vertices = profile.flatMap(([x, y]) => [x, y, -9, x, y, 9]);
  const indices = profile.slice(1).flatMap((_, at) => [0, 1, 2, 2, 1, 3].map((corner) => 2 * at + corner));
  const ground = { shape: { type: 'mesh', vertices, indices }, position: [0, 0, 0] };
  const { chassis, run } = car({
    ground,
    wheel: { hertz: 3, radius: 0.45 },
    body: { velocity: [25, 0, 0], position: [0, 0.72, 0] },
  });
  run(1, (state) => {
    expect(state?.isGrounded).not.toBe(false);
    return {};
  });
  expect(upOf(chassis).x).toBeLessThan(-0.95);
  const energy = sizeOf(chassis.velocity) ** 2 / 2 + G * (chassis.position.y - 0.72);
  expect(energy / (25 ** 2 / 2)).toBeGreaterThan(0.8);
  expect(energy / (25 ** 2 / 2)).toBeLessThan(1);
});

test('a call is one command, which a replay and a rollback repeat', () => {
  const { world, chassis, wheels, run } = car({ options: { checked: true } });
  const recorder = new Recorder(world);
  const controls = { throttle: 0.7, steering: 1 / 3, forward: [1, 0, 0.1], ignore: chassis };
  run(0.2, controls);
  const mark = world.checkpoint();
  run(0.2, controls);
  const hash = world.hash();
  world.restore(mark);
  run(0.2, controls);
  expect(world.hash()).toBe(hash);
  world.driveVehicle(chassis, wheels, controls);
  expect(World.fromSnapshot(world.snapshot()).hash()).toBe(world.hash());
  world.step();
  expect(Replay.parse(recorder.toBytes()).verify().ok).toBe(true);
});

test('a chassis that has merged with the ground rises on its wheels', () => {
  const { world, chassis, run } = car({ options: { mergeSplit: true }, body: { position: [0, 0.2, 0] } });
  while (world.tick < 40) world.step();
  expect(chassis.isMerged).toBe(true);
  run(2);
  expect(chassis.position.y).toBeCloseTo(0.65 - sagOf(1.5), 2);
});

test('a sleeping car rolls down a slope of half a degree once its brake is off', () => {
  const { chassis, run } = car({ options: { gravity: [0.08, -G, 0] } });
  run(2, { brake: 1 });
  expect(chassis.isSleeping).toBe(true);
  run(1);
  expect(chassis.velocity.x).toBeCloseTo(0.08, 2);
});

test('bad input is named, and changes nothing', () => {
  const { world, chassis, wheels } = car();
  const hash = world.hash();
  for (const [given, controls, message] of [
    [[], {}, /wheels.length/],
    [[{ position: [0, 0, 0] }], {}, /wheels\[0\].radius/],
    [[{ ...wheels[0], stiffness: 1 }], {}, /no option "stiffness"/],
    [wheels, { throttle: 2 }, /throttle/],
    [wheels, { forward: [0, 1, 0] }, /forward and up/],
  ])
    expect(() => world.driveVehicle(chassis, given, controls)).toThrow(message);
  expect(world.hash()).toBe(hash);
});
