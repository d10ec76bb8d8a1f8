// A given inertia, disabling, moveTo, velocityAt, minSubsteps and collideShape.
import { describe, expect, test } from 'vitest';
import { math, Recorder, Replay, World } from '../../src/index.js';
import { about, addBlock, box, expectAt, sheet, Walker } from './character-support.js';

const CRATE = box(0.5, 0.5, 0.5);
const BALL = { type: 'sphere', radius: 0.5 };
const diagonal = (x, y, z) => [x, 0, 0, 0, y, 0, 0, 0, z];
const createWorld = (options = {}) => new World({ mergeSplit: true, checked: true, ...options });
const createSpace = () => createWorld({ gravity: [0, 0, 0] });

function run(world, ticks, before = (_tick) => {}) {
  for (let tick = 0; tick < ticks; tick++) {
    before(tick);
    world.step();
  }
}

describe('inertia', () => {
  test("is in the body's frame, and outlasts a change of mass or type, and a snapshot", () => {
    const world = createSpace();
    const options = { shape: BALL, mass: 10, rotation: about([0, 0, 1], 90) };
    const plain = world.createBody({ ...options, position: [5, 0, 0] });
    const body = world.createBody({ ...options, type: 'static', inertia: diagonal(2, 4, 5) });
    body.setType('dynamic');
    body.setMass(3);
    const twin = World.fromSnapshot(world.snapshot()).getBody(body.id);
    for (const each of [body, twin, plain]) each.applyAngularImpulse([4, 4, 4]);
    for (const each of [body, twin]) expect(each.angularVelocity).toBeNearVector([1, 2, 0.8], 1e-4);
    expect(plain.angularVelocity).toBeNearVector([4, 4, 4], 1e-4);
  });

  test("counts in a group's", () => {
    const world = createSpace();
    const [parent, child] = [-1, 1].map((x) => world.createBody({ shape: BALL, mass: 10, position: [x, 0, 0] }));
    world.mergeSplit.merge(child, parent);
    child.setInertia(diagonal(30, 30, 30));
    expect(world.mergeSplit.groupOf(parent).inertia[4]).toBeCloseTo(1 + 30 + 20, 3);
  });

  test.each([[diagonal(200, 300, 400)], [diagonal(1, 2, 30)]])('%j keeps its energy as it tumbles', (inertia) => {
    const world = createSpace();
    const body = world.createBody({ shape: BALL, mass: 10, inertia, angularVelocity: [3, 2, 1] });
    const energy = () => {
      const spin = Object.values(body.angularVelocity);
      return body.inertia.reduce((sum, entry, at) => sum + entry * spin[at % 3] * spin[Math.floor(at / 3)], 0);
    };
    const before = energy();
    run(world, 120);
    expect(energy() / before).toBeCloseTo(1, 2);
  });

  test('is refused if no body could have it', () => {
    const world = createSpace();
    const body = world.createBody({ shape: BALL, mass: 1 });
    const hash = world.hash();
    expect(() => body.setInertia([1, 1, 1])).toThrow(/nine numbers/);
    expect(() => body.setInertia([1, 2, 0, 2, 1, 0, 0, 0, 1])).toThrow(/positive definite/);
    expect(() => body.setInertia([1, 0.5, 0, 0, 1, 0, 0, 0, 1])).toThrow(/symmetric/);
    expect(() => body.setInertia(diagonal(1e6, 1e6, 1e6))).toThrow(/radius of gyration/);
    expect(() => body.setInertia(diagonal(1e-4, 1, 1))).toThrow(/radius of gyration/);
    expect(world.hash()).toBe(hash);
  });
});

describe('a disabled body', () => {
  test('that is a character neither moves nor weighs on anything', () => {
    const world = createSpace();
    const raft = world.createBody({ shape: CRATE, position: [0, -0.5, 0] });
    const shape = { type: 'capsule', radius: 0.3, halfHeight: 0.6 };
    const hero = world.createBody({ type: 'kinematic', shape, position: [0, 0.75, 0], enabled: false });
    const hash = world.hash();
    expect(world.moveCharacter(hero, [0.1, -0.1, 0]).displacement).toEqual({ x: 0, y: 0, z: 0 });
    expect(world.hash()).toBe(hash);
    world.step();
    expect(raft.velocity.y).toBe(0);
  });

  test('drops its load, is seen by nothing, stays put, and goes on as it was', () => {
    const world = createWorld();
    addBlock(world, [9, 0.5, 9], [0, -0.5, 0]);
    const [lower, upper] = [0.5, 1.5].map((y) => world.createBody({ shape: CRATE, position: [0, y, 0] }));
    const bullet = world.createBody({ shape: BALL, position: [5, 5, 0], velocity: [0, 0, 3], enabled: false });
    run(world, 30);
    expect(upper.isMerged).toBe(true);
    lower.setEnabled(false);
    bullet.applyImpulse([1000, 0, 0]);
    expect(
      [
        [0, 0.5, 0],
        [5, 5, 0],
      ].flatMap((point) => world.overlapPoint({ point })),
    ).toEqual([]);
    expect(world.mergeSplit.merge(lower, upper)).toBe(false);
    run(world, 60);
    expect(upper.position.y).toBeCloseTo(0.5, 2);
    expect([lower.isEnabled, lower.contacts, bullet.position]).toEqual([false, [], { x: 5, y: 5, z: 0 }]);
    expect(World.fromSnapshot(world.snapshot()).hash()).toBe(world.hash());
    bullet.setEnabled(true);
    expect(world.overlapPoint({ point: [5, 5, 0] })).toHaveLength(1);
    run(world, 30);
    expect(bullet.position).toBeNearVector([5, 5 - 9.81 / 8, 1.5], 1e-3);
  });

  test('holds nothing by its joints until it is enabled', () => {
    const world = createWorld();
    const hook = addBlock(world, [0.1, 0.1, 0.1], [0, 0, 0]);
    const lamp = world.createBody({ shape: BALL, position: [0, -2, 0] });
    const joint = world.createJoint({ type: 'distance', bodyA: hook, bodyB: lamp });
    run(world, 40);
    hook.setEnabled(false);
    run(world, 12);
    expect([lamp.velocity.y, joint.force]).toEqual([expect.closeTo(-9.81 / 5, 2), 0]);
    hook.setEnabled(true);
    run(world, 40);
    expect(lamp.position.y).toBeCloseTo(-2, 2);
  });
});

describe('moveTo', () => {
  test('gets there exactly, pushes, stops, and is recorded', () => {
    const world = createSpace();
    const recorder = new Recorder(world);
    const paddle = world.createBody({ type: 'kinematic', shape: CRATE, centerOfMass: [0, 0.3, 0] });
    const ball = world.createBody({ shape: BALL, position: [1, 0, 0], friction: 0 });
    paddle.moveTo([0.25, 0, 0], about([1, 0, 0], 100));
    world.step();
    expect([paddle.position, paddle.velocity]).toEqual([
      { x: 0.25, y: 0, z: 0 },
      { x: 0, y: 0, z: 0 },
    ]);
    run(world, 3);
    expect(paddle.position).toEqual({ x: 0.25, y: 0, z: 0 });
    expect(paddle.rotation.x).toBeCloseTo(Math.sin((50 * Math.PI) / 180), 6);
    expect(ball.velocity.x).toBeCloseTo(15, 0);
    expect(Replay.parse(recorder.toBytes()).verify().ok).toBe(true);
    expect(() => paddle.moveTo([9, 0, 0])).toThrow(/setPosition/);
    expect(() => ball.moveTo([0, 0, 0])).toThrow(/kinematic/);
  });

  test('carries merged cargo and a character, and lets the cargo slide on when it stops', () => {
    const world = createWorld();
    const bed = world.createBody({ type: 'kinematic', shape: box(5, 0.5, 5), position: [0, -0.5, 0] });
    const crate = world.createBody({ shape: CRATE, position: [0, 0.5, 3], velocity: [3, 0, 0] });
    const walker = new Walker(world);
    walker.walk(60, 0, 0, (tick) => {
      bed.moveTo([(tick + 1) / 20, -0.5, 0]);
      if (tick > 30) expect(crate.isMerged).toBe(true);
    });
    walker.walk(60);
    expectAt(walker, [3, 0, 0]);
    expect(crate.position.x).toBeCloseTo(3 + 3 ** 2 / 9.81, 1);
  });

  test('gives way to a velocity', () => {
    const world = createSpace();
    const body = world.createBody({ type: 'kinematic' });
    body.moveTo([1, 0, 0], about([0, 1, 0], 10));
    world.step();
    body.setVelocity([60, 0, 0]);
    run(world, 2);
    expect([body.position.x, body.angularVelocity.y]).toEqual([3, 0]);
  });
});

test('velocityAt is v + ω × r, for a child too', () => {
  const world = createSpace();
  const wheel = world.createBody({ type: 'kinematic', velocity: [1, 0, 0], angularVelocity: [0, 0, 2] });
  const weight = world.createBody({ shape: BALL, position: [4, 0, 0] });
  world.mergeSplit.merge(weight, wheel);
  for (const body of [wheel, weight]) expect(body.velocityAt([3, 1, 7])).toBeNearVector([-1, 6, 0], 1e-5);
});

test('minSubsteps stiffens contacts as its square, on a world or on a body', () => {
  const sagWith = (options, own) => {
    const world = new World({ gravity: [0, -100, 0], ...options });
    addBlock(world, [9, 0.5, 9], [0, -0.5, 0]);
    const ball = world.createBody({ shape: BALL, position: [0, 0.5, 0], ...own });
    run(world, 25);
    return 0.5 - ball.position.y;
  };
  expect(sagWith({ minSubsteps: 4 })).toBe(sagWith());
  expect(sagWith() / sagWith({ minSubsteps: 8 })).toBeCloseTo(4, 0);
  expect(sagWith({}, { minSubsteps: 5 })).toBe(sagWith({ minSubsteps: 8 }));
  expect(() => new World({ minSubsteps: 1000 })).toThrow(/minSubsteps/);
});

test('collideShape gives the way out of each overlap', () => {
  const world = createSpace();
  const wall = addBlock(world, [1, 5, 5], [1.3, 0, 0]);
  world.createBody({ type: 'static', shape: sheet(5) });
  for (const y of [0.4, -0.1]) {
    const [side, floor] = world.collideShape({ shape: BALL, position: [0, y, 1] });
    expect([side.body, side.depth, floor.depth]).toEqual([wall, expect.closeTo(0.2, 4), expect.closeTo(0.5 - y, 4)]);
    expect(side.normal).toBeNearVector([-1, 0, 0], 1e-5);
    expect(side.point).toBeNearVector([0.3, y, 1], 1e-4);
    expect(floor.normal).toBeNearVector([0, 1, 0], 1e-5);
  }
  expect(world.collideShape({ shape: BALL, position: [0, 1, 0], ignore: wall })).toEqual([]);
});

describe('a character', () => {
  test('pushes a crate up to a wall with what is welded to it, and not through', () => {
    const world = createWorld();
    addBlock(world, [9, 0.5, 9], [0, -0.5, 0]);
    addBlock(world, [0.1, 2, 9], [4.1, 2, 0]);
    const crate = world.createBody({ shape: box(0.5, 0.7, 1), position: [2.5, 0.7, 0], mass: 50 });
    const walker = new Walker(world);
    world.mergeSplit.merge(world.createBody({ shape: CRATE, position: [1, 0.7, 0] }), walker.body);
    walker.walk(120, 2);
    expect(crate.position.x).toBeCloseTo(3.5, 2);
    expect(walker.body.position.x).toBeCloseTo(1.48, 1);
  });

  test('is moved by its capsule alone, whatever other geometries it has', () => {
    const world = createWorld();
    addBlock(world, [9, 0.5, 9], [0, -0.5, 0]);
    addBlock(world, [0.5, 2, 9], [2.5, 2, 0]);
    const walker = new Walker(world);
    const hitBox = walker.body.addGeometry({ shape: box(0.5, 1, 0.5), mask: 0 });
    walker.walk(60, 3);
    expectAt(walker, [1.68, 0, 0]);
    expect(world.castRay({ origin: [0, 1, 0], direction: [1, 0, 0] }).geometry).toBe(hitBox);
  });

  test.each([
    ['box', { shape: box(0.1, 9, 9), position: [3.1, 0, 0] }],
    ['mesh', { shape: sheet(9), position: [3, 0, 0], rotation: about([0, 0, 1], 90) }],
  ])('stops where what is welded to it meets a %s, and slides along', (_, wall) => {
    const world = createWorld();
    addBlock(world, [9, 0.5, 9], [0, -0.5, 0]);
    world.createBody({ type: 'static', ...wall });
    const walker = new Walker(world);
    world.mergeSplit.merge(world.createBody({ shape: CRATE, position: [1, 0.5, 0] }), walker.body);
    walker.walk(60, 3, 1);
    expectAt(walker, [1.48, 0, 1]);
    expect(walker.move.isGrounded).toBe(true);
  });

  /** Turns a crate of 0.4 m on an arm of 1.2 m, and gives how far along Z any corner of it has got, either way. */
  function turnLoad(walls, spin, ticks) {
    const world = createWorld();
    addBlock(world, [9, 0.5, 9], [0, -0.5, 0]);
    for (const wall of walls) world.createBody({ type: 'static', ...wall });
    const walker = new Walker(world);
    const load = world.createBody({ shape: box(0.2, 0.2, 0.2), position: [1.2, 1, 0] });
    expect(world.mergeSplit.merge(load, walker.body)).toBe(true);
    let farthest = 0;
    for (let tick = 0; tick < ticks; tick++) {
      walker.walk(1, 0, 0, () => walker.body.setAngularVelocity([0, spin, 0]));
      for (const x of [-0.2, 0.2])
        for (const z of [-0.2, 0.2])
          farthest = Math.max(farthest, Math.abs(load.position.z + math.rotate(load.rotation, [x, 0, z]).z));
    }
    return { load, farthest };
  }

  describe.each([
    ['boxes', (side) => ({ shape: box(9, 9, 0.05), position: [0, 0, 0.65 * side] })],
    ['meshes', (side) => ({ shape: sheet(9), position: [0, 0, 0.6 * side], rotation: about([1, 0, 0], -90 * side) })],
  ])('in a corridor of %s', (_, wallAt) => {
    test.each([1, 6, -40, 200])('turns its load up to a wall at %d rad/s, and no further', (spin) => {
      const { farthest } = turnLoad([-1, 1].map(wallAt), spin, 30);
      expect(farthest).toBeGreaterThan(0.57);
      expect(farthest).toBeLessThan(0.6001);
    });
  });

  test('turns its load at full speed over the ground and under a ceiling that it just clears', () => {
    const { load } = turnLoad([{ shape: box(9, 0.1, 0.5), position: [0, 1.32, -1.2] }], 3 * Math.PI, 20);
    expect(load.position).toBeNearVector([-1.2, 1, 0], 0.002);
  });
});
