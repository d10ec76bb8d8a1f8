// A character among things that move.
import { Recorder, Replay, Simulation, World } from 'cairn-physics';
import { expect, it } from 'vitest';
import { platform } from '../../src/scenes/platform.js';
import { addFloor, ball, cube, inEachMode, run, size } from '../support/scenes.js';
import { addBlock, box, expectAt, isAlwaysGrounded, STANDING, Walker } from './character-support.js';

const DECK = [4, 0.25, 4];

inEachMode((createWorld, isMerging) => {
  it.each([[[12, 0, -5]], [[0, 8, 0]], [[1, -8, 0]]])(
    'rides a platform at %j m/s that starts and stops at once',
    (velocity) => {
      const world = createWorld();
      const deck = addBlock(world, DECK, [0, -0.25, 0], { type: 'kinematic' });
      const walker = new Walker(world);
      walker.walk(2);
      deck.setVelocity(velocity);
      expect(isAlwaysGrounded(walker.walk(30, 2))).toBe(true);
      expect(walker.move.ground.velocity.y).toBeCloseTo(velocity[1], 3);
      deck.setVelocity([0, 0, 0]);
      walker.walk(2);
      expectAt(walker, [1 + velocity[0] / 2, velocity[1] / 2, velocity[2] / 2]);
    },
  );

  it('rides a crate on a dynamic raft, and does not slow it', () => {
    const world = createWorld();
    addFloor(world, { friction: 0 });
    const velocity = [3, 0, 0];
    const raft = world.createBody({ shape: box(...DECK), position: [0, 0.25, 0], velocity });
    const crate = world.createBody({ shape: cube(), position: [1, 1, 0], velocity });
    run(world, 60);
    expect(crate.isMerged).toBe(isMerging);
    const walker = new Walker(world, [4, 1.5, 0]);
    expect(isAlwaysGrounded(walker.walk(60))).toBe(true);
    expect(walker.move.ground.body).toBe(crate);
    expectAt(walker, [7, 1.5, 0], 0.01);
    expect(raft.velocity.x).toBeCloseTo(3, 3);
  });

  it.each([
    ['kinematic', 1],
    ['kinematic', 25],
    ['dynamic', 4],
  ])('gives way to a %s wall at %i m/s, without slowing it', (type, speed) => {
    const world = createWorld();
    addFloor(world);
    const wall = addBlock(world, [0.05, 1, 2], [-1, 1.1, 0], { type, velocity: [speed, 0, 0], gravityScale: 0 });
    const walker = new Walker(world, [0, 0, 0], { pushForce: 0 });
    walker.walk(60, -1);
    expectAt(walker, [speed - 0.63, 0, 0]);
    expect(wall.velocity.x).toBe(speed);
  });

  it('is not moved by a light ball, which bounces off', () => {
    const world = createWorld({ gravity: [0, 0, 0] });
    addFloor(world);
    const shot = world.createBody({ shape: ball(0.1), position: [-3, 1, 0], velocity: [10, 0, 0], restitution: 0.5 });
    const walker = new Walker(world);
    walker.mayOverlap = true;
    walker.walk(40);
    expectAt(walker, [0, 0, 0]);
    expect(shot.velocity.x).toBeCloseTo(-5, 1);
  });

  it.each([
    [0.25, 0.5],
    [0.6, 5],
    [1, 40],
  ])('pushes a resting crate of %f m and %f kg at its own pace', (side, mass) => {
    const world = createWorld();
    addFloor(world);
    const crate = world.createBody({ shape: cube(side), position: [1.5, side / 2, 0], mass });
    run(world, 60);
    expect([crate.isSleeping, crate.isMerged]).toEqual([true, isMerging]);
    const walker = new Walker(world);
    walker.walk(120, 2, 0, () => expect(size(crate.velocity)).toBeLessThan(2.05));
    expect(walker.feet.x).toBeGreaterThan(3.6);
    expect(crate.position.x - walker.feet.x).toBeGreaterThan(0.3);
    expect(crate.position.y).toBeCloseTo(side / 2, 2);
  });

  it('cannot push a heavy crate, nor a light one through a wall', () => {
    const world = createWorld();
    addFloor(world);
    addBlock(world, [0.01, 2, 1], [3.01, 2, 5]);
    const crates = [300, 10].map((mass, lane) =>
      world.createBody({ shape: cube(), position: [2, 0.5, 5 * lane], mass }),
    );
    const [first, second] = [0, 5].map((z) => new Walker(world, [0, 0, z]));
    first.walk(90, 4, 0, () => second.plan(4, 0));
    expectAt(first, [1.18, 0, 0]);
    expectAt(second, [1.68, 0, 5], 0.02);
    expect(crates[0].position.x).toBeCloseTo(2, 2);
    expect(crates[1].position.x).toBeCloseTo(2.5, 1);
  });

  it.each([1, 3, 6])('walks over a heavy pallet at %i m/s, and leaves it where it was', (speed) => {
    const world = createWorld();
    addFloor(world);
    const pallet = world.createBody({ shape: box(0.6, 0.125, 0.6), position: [1.5, 0.125, 0] });
    const walker = new Walker(world);
    walker.walk(210 / speed, speed);
    walker.walk(20);
    expect(walker.feet.x).toBeGreaterThan(3.1);
    expect(walker.feet.y).toBeCloseTo(0, 2);
    expect(Math.abs(pallet.position.x - 1.5)).toBeLessThan(0.002);
  });

  it('is not stopped by what it carries, welded or jointed', () => {
    const world = createWorld();
    addFloor(world);
    const walker = new Walker(world);
    const [welded, jointed] = [0.7, 1.3].map((y) => world.createBody({ shape: cube(0.5), position: [0.56, y, 0] }));
    world.mergeSplit.merge(welded, walker.body);
    world.createJoint({ type: 'lock', bodyA: walker.body, bodyB: jointed, anchor: [0.56, 1.3, 0] });
    walker.walk(30, 2);
    expectAt(walker, [1, 0, 0]);
  });

  it('weighs on what it stands on', () => {
    const world = createWorld();
    addFloor(world);
    const pallet = world.createBody({ shape: box(1, 0.1, 1), position: [0, 0.1, 0], mass: 20 });
    new Walker(world, [0.3, 0.2, 0]).walk(30);
    expect(pallet.contacts[0].force.y / 9.81).toBeCloseTo(100, -0.5);
  });
});

it('goes round with a turntable, and does not creep outward', () => {
  const world = new World({ checked: true });
  addBlock(world, DECK, [0, -0.25, 0], { type: 'kinematic', angularVelocity: [0, Math.PI, 0] });
  const walker = new Walker(world, [3, 0, 0]);
  expect(isAlwaysGrounded(walker.walk(150))).toBe(true);
  expectAt(walker, [0, 0, -3]);
});

it('is swept off a platform by a wall', () => {
  const world = new World({ checked: true });
  addBlock(world, DECK, [0, -0.25, 0], { type: 'kinematic', velocity: [2, 0, 0] });
  addBlock(world, [0.5, 1, 5], [1.5, 1.1, 0]);
  const walker = new Walker(world);
  walker.walk(60);
  expectAt(walker, [0.68, 0, 0]);
});

it('is not crushed through a wall', () => {
  const world = new World({ checked: true });
  addFloor(world);
  addBlock(world, [0.01, 2, 5], [1, 2, 0]);
  addBlock(world, [2, 2, 5], [-3, 2, 0], { type: 'kinematic', velocity: [2, 0, 0] });
  const walker = new Walker(world);
  walker.mayOverlap = true;
  walker.walk(58);
  expectAt(walker, [0.66, 0, 0], 0.04);
});

it.each([
  [60, 5],
  [60, 14],
  [240, 14],
  [20, 14],
])('does not jolt a heavy crate, at %i ticks a second and %i m/s', (tickRate, speed) => {
  const world = new World({ checked: true, tickRate });
  addFloor(world);
  const crate = world.createBody({ shape: cube(), position: [1.95, 0.5, 0] });
  run(world, tickRate / 4);
  const walker = new Walker(world);
  walker.walk(tickRate / 2, speed, 0, () => expect(size(crate.velocity)).toBeLessThan(0.02));
  expectAt(walker, [1.13, 0, 0]);
});

it('blocks another character, and neither pushes the other along', () => {
  const world = new World({ checked: true });
  addFloor(world);
  const [walking, standing] = [0, 2].map((x) => new Walker(world, [x, 0, 0]));
  walking.walk(90, 3, 0, () => standing.plan(0, 0));
  expectAt(standing, [2, 0, 0]);
  expectAt(walking, [1.38, 0, 0]);
});

it.each([false, true])('is swept along with another character by a wall, called first: %s', (isFirst) => {
  const world = new World({ checked: true });
  addFloor(world);
  addBlock(world, [0.1, 2, 5], [-1, 2, 0], { type: 'kinematic', velocity: [2, 0, 0] });
  const pair = [0, 1].map((x) => new Walker(world, [x, 0, 0]));
  run(world, 120, () => {
    for (const walker of isFirst ? pair : pair.toReversed()) walker.plan(0, 0);
  });
  expectAt(pair[0], [3.42, 0, 0], 0.025);
  expectAt(pair[1], [4.04, 0, 0], 0.08);
});

it('stays under a press that comes down on it', () => {
  const world = new World({ checked: true });
  addFloor(world);
  addBlock(world, [1, 0.5, 1], [0, 2.6, 0], { type: 'kinematic', velocity: [0, -1, 0] });
  const walker = new Walker(world, [0.1, 0, 0]);
  walker.mayOverlap = true;
  walker.walk(70);
  // It may give up its gap to the floor.
  expectAt(walker, [0.1, 0, 0], 0.02);
});

it('dribbles a ball at its own pace', () => {
  const world = new World({ checked: true });
  addFloor(world);
  world.createBody({ shape: ball(0.11), position: [1, 0.11, 0], mass: 0.4 });
  const walker = new Walker(world);
  walker.walk(60, 4);
  const { x } = walker.feet;
  walker.walk(30, 4);
  expect(2 * (walker.feet.x - x)).toBeCloseTo(4, 1);
});

it('the platform scene carries a player who stands still across', () => {
  const simulation = new Simulation(platform);
  while (simulation.tick < 240) simulation.step([{ x: 0, z: 0, jump: false }]);
  const { world, state } = simulation;
  const { x, y, z } = world.getBody(state.walkers[0].body).position;
  expect(Math.hypot(x - 3, z)).toBeCloseTo(1.125, 0);
  expect(y).toBeCloseTo(1 + STANDING, 2);
});

it('replays with no game code, and does the same again after a rollback', () => {
  const world = new World({ checked: true, mergeSplit: true });
  const recorder = new Recorder(world);
  addFloor(world);
  const crate = world.createBody({ shape: cube(0.6), position: [1.5, 0.3, 0.1], mass: 10 });
  const walker = new Walker(world);
  walker.walk(20, 3);
  const mark = world.checkpoint();
  walker.walk(40, 3);
  const hash = world.hash();
  world.restore(mark);
  walker.walk(40, 3);
  expect(world.hash()).toBe(hash);
  expect(crate.position.x).toBeGreaterThan(2);
  expect(Replay.parse(recorder.toBytes()).verify()).toMatchObject({ ok: true, ticks: 100 });
});
