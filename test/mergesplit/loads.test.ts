// @module-tag slow
// Cargo splits when friction or balance no longer holds it, and an impact frees only what it can move.
// Each scene is run with merging on and off, and what a player would see is compared.
import { math, World } from 'cairn-physics';
import { describe, expect, test } from 'vitest';
import { stackRocks } from '../../src/scenes/rubble.js';
import { expectNear, expectWithin } from '../support/expectations.js';
import { addFloor, ball, cube, run } from '../support/scenes.js';
import { addBed, addCube, idsOf, ofType, slab } from '../support/worlds.js';
import { accelerate, onAndOff, range, splitIds } from './oracle.js';

const DEGREE = Math.PI / 180;
const tiltOf = ({ rotation }) => 2 * Math.acos(Math.min(Math.abs(rotation.w), 1));
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

describe("a parent's motion frees", () => {
  test('a tower at the angle at which it topples as one, though each cube alone would hold', () => {
    const [on, off] = onAndOff((world, settle) => {
      const bed = addBed(world);
      const tower = range(5).map((storey) => addCube(world, [0, storey + 0.5, 0]));
      settle(tower);
      bed.setAngularVelocity([0, 0, 0.02]);
      while (tiltOf(tower[4]) < tiltOf(bed) + DEGREE && world.tick < 2000) world.step();
      return tiltOf(bed) / DEGREE;
    });
    expectNear(on, off, 1);
    expectNear(on, Math.atan(1 / 5) / DEGREE, 2);
  });

  test.each(['dynamic', 'kinematic'])('a board on a %s bed, while a heavy crate slides over it', (type) => {
    const world = new World({ mergeSplit: true });
    addFloor(world, { friction: 0, merge: 'never' });
    const friction = 0.3;
    const bed = world.createBody({ type, shape: slab(9, 0.1, 2), position: [0, 0.1, 0], mass: 3000, friction });
    const board = world.createBody({ shape: slab(6, 0.05, 1), position: [0, 0.25, 0], mass: 20, friction });
    world.createBody({ shape: cube(0.4), mass: 100, friction, position: [-5, 0.5, 0], velocity: [3, 0, 0] });
    run(world, 40);
    expect(board.isMerged).toBe(true);
    const [braking, grip] = [3.2, friction * 9.81];
    run(world, 180, () => {
      if (type === 'dynamic') bed.applyForce([-3000 * braking - 120 * grip, 0, 0]);
      else bed.setVelocity([bed.velocity.x - braking / 60, 0, 0]);
    });
    // The crate's drag takes up just the grip that its weight adds, so the board slips as it would alone.
    const slip = ((braking - grip) * 3 ** 2) / 2;
    expectNear(board.position.x - bed.position.x, slip, 0.1 * slip);
  });

  test('a slippery crate with the one that it carries, and not the crate beside them', () => {
    onAndOff((world, settle) => {
      const bed = addBed(world);
      const slippery = addCube(world, [0, 0.5, 0], { friction: 0.02 });
      const rider = addCube(world, [0, 1.5, 0], { friction: 2 });
      const bystander = addCube(world, [0, 0.5, 3]);
      settle([slippery, rider, bystander]);
      expect(splitIds(accelerate(world, bed, 1.5, 120))).not.toContain(bystander.id);
      for (const body of [slippery, rider]) expectWithin(bed.position.x - body.position.x, 2 * (1.5 - 0.981), 0.08);
    });
  });

  test('a crate that a row of ice blocks pushes along', () => {
    const [on, off] = onAndOff((world, settle) => {
      const bed = addBed(world);
      const row = range(6).map((place) => addCube(world, [place, 0.5, 0], { friction: place === 0 ? 0.5 : 0 }));
      settle(row);
      accelerate(world, bed, 2, 90);
      return bed.position.x - row[0].position.x;
    });
    expectWithin(off, ((2 - 4.905 / 6) * 1.5 ** 2) / 2, 0.05);
    expectWithin(on, off, 0.05);
  });

  test.each([0.0001, 10_000_000])('a crate of %d kg when friction gives way, and no sooner', (mass) => {
    onAndOff((world, settle) => {
      const bed = addBed(world);
      const crate = addCube(world, [0, 0.5, 0], { mass });
      settle([crate]);
      expect(splitIds(accelerate(world, bed, 4, 30))).toEqual([]);
      run(world, 30, (done) => bed.setVelocity([2 + (6 * (done + 1)) / 60, 0, 0]));
      expectWithin(crate.velocity.x, 2 + 4.905 / 2, 0.01);
    });
  });

  test('all of its load when it drops faster than they fall', () => {
    onAndOff((world, settle) => {
      const bed = addBed(world);
      const stack = range(2).map((storey) => addCube(world, [0, storey + 0.5, 0]));
      settle(stack);
      run(world, 30, (done) => bed.setVelocity([0, (-20 * (done + 1)) / 60, 0]));
      for (const body of stack) expectWithin(body.velocity.y, -4.905, 0.02);
    });
  });
});

describe('rubble', () => {
  function heap(world, settle, bedFriction) {
    const bed = addBed(world, { friction: bedFriction });
    stackRocks(world, 40, { base: [0, 0, 0], length: 1.3, width: 1.3, rockSize: 0.4 });
    const rocks = world.bodies().slice(1);
    settle(rocks, 240);
    const slideUnder = (acceleration) => {
      const before = mean(rocks.map(({ position }) => position.x));
      const events = accelerate(world, bed, acceleration, 60);
      return { events, slide: bed.position.x + before - mean(rocks.map(({ position }) => position.x)) };
    };
    return slideUnder;
  }

  test('stays merged under a mild load', () => {
    // Unmerged, a rock tumbles in one heap of ten or so, which the dead band leaves out.
    const runs = ['a', 'b', 'c'].map((seed) =>
      onAndOff((world, settle) => heap(world, settle, 0.5)(1.5), { seed, checked: false }),
    );
    for (const [on] of runs) expect(splitIds(on.events).length).toBeLessThan(5);
    expectNear(mean(runs.map(([on]) => on.slide)), mean(runs.map(([, off]) => off.slide)), 0.01);
  });

  test.each([
    ['a smooth bed', 0.1, 4],
    ['hard braking', 0.5, 9],
  ])('slides as a whole on %s', (_, friction, acceleration) => {
    const [on, off] = onAndOff((world, settle) => heap(world, settle, friction)(acceleration));
    expect(off.slide).toBeGreaterThan(0.5);
    expectWithin(on.slide, off.slide, 0.1);
  });
});

describe('a load from outside', () => {
  /** A plank of 100 kg, 4 m long, on a pedestal 1 m wide. 1.5 m out, 50 kg tips it. */
  function plankWith(world, settle, trayMass, weights) {
    addFloor(world);
    const pedestal = addCube(world, [0, 0.5, 0]);
    const plank = world.createBody({ shape: slab(2, 0.05, 0.5), position: [0, 1.05, 0], mass: 100 });
    const tray =
      trayMass && world.createBody({ shape: slab(0.4, 0.05, 0.4), position: [1.5, 1.15, 0], mass: trayMass });
    settle([pedestal, plank, tray].filter(Boolean));
    const events = weights.flatMap((mass, index) => {
      const position = [1.5, (tray ? 1.25 : 1.15) + 0.1 * index, 0];
      world.createBody({ shape: slab(0.2, 0.05, 0.2), position, mass });
      return run(world, 90);
    });
    return {
      hasTipped: tiltOf(plank) > 5 * DEGREE || plank.position.y < 1,
      hasSplit: splitIds(events).includes(plank.id),
    };
  }

  test.each([
    ['a weight on its end', 0, [60]],
    ['a weight on a tray on its end', 30, [28]],
    ['the last of several small weights', 20, [8, 8, 8, 14]],
  ])('tips a plank: %s', (_, trayMass, weights) => {
    const results = onAndOff((world, settle) => plankWith(world, settle, trayMass, weights));
    expect(results.map(({ hasTipped }) => hasTipped)).toEqual([true, true]);
  });

  test('leaves a plank merged that can bear it', () => {
    const results = onAndOff((world, settle) => plankWith(world, settle, 20, [8, 8]));
    expect(results).toEqual([0, 1].map(() => ({ hasTipped: false, hasSplit: false })));
  });

  test.each([
    [5000, false],
    [9000, true],
  ])('of %i N high on a tower, too little to slide it, topples it: %s', (force, topples) => {
    // Six cubes of 1,000 kg tip under 29,430 N·m, which is 6,540 N at 4.5 m. The top two slide at 9,810 N.
    onAndOff((world, settle) => {
      addFloor(world);
      const tower = range(6).map((storey) => addCube(world, [0, storey + 0.5, 0]));
      settle(tower);
      const options = { gravityScale: 0, friction: 0, mass: 500, lockTranslation: [false, true, true] };
      const ram = world.createBody({ shape: ball(0.2), position: [-0.7, 4.5, 0], merge: 'never', ...options });
      run(world, 150, (done) => ram.applyForce([force * Math.min(done / 30, 1), 0, 0]));
      expect(tower[5].position.x > 0.3).toBe(topples);
    });
  });

  test('drags a crate along on a board that is pulled out slowly', () => {
    const [on, off] = onAndOff((world, settle) => {
      const floor = addFloor(world);
      const board = world.createBody({ shape: slab(2, 0.05, 0.5), position: [0, 0.06, 0] });
      const slider = world.createJoint({ type: 'slider', bodyA: floor, bodyB: board, axis: [1, 0, 0] });
      const crates = [addCube(world, [0, 0.61, 0]), addCube(world, [0, 0.5, 1], { merge: 'static' })];
      settle(crates);
      slider.setMotor({ speed: 0.01, maxForce: 1e5 });
      run(world, 300);
      return crates.map(({ position }) => position.x);
    });
    expectNear(off, [0.05, 0], 0.003);
    expectNear(on, off, 0.003);
  });
});

describe('a split is local:', () => {
  const addBlock = (world, [columns, rows, layers], side) =>
    range(columns * rows * layers).map((index) => {
      const place = [index % columns, Math.floor(index / (columns * rows)) + 0.5, Math.floor(index / columns) % rows];
      return world.createBody({ shape: cube(side), position: math.scale(place, side) });
    });

  test('a pebble on a large pile frees a few bodies', () => {
    const world = new World({ mergeSplit: true });
    addFloor(world);
    const crates = addBlock(world, [6, 6, 4], 0.5);
    run(world, 90);
    expect(crates.every(({ isMerged }) => isMerged)).toBe(true);
    world.createBody({ shape: cube(0.1), position: [1.1, 3, 1.4], density: 2600 });
    const freed = splitIds(run(world, 150));
    expect(freed.length).toBeGreaterThan(0);
    expect(freed.length).toBeLessThan(9);
    expect(crates.every(({ isMerged }) => isMerged)).toBe(true);
  });

  test('a blow that runs along a row does not spread through the field beside it', () => {
    const world = new World({ mergeSplit: true });
    addFloor(world);
    addBlock(world, [40, 25, 1], 0.5);
    const crate = (x, options = {}) =>
      world.createBody({ shape: cube(0.5), position: [x, 0.25, -0.502], friction: 0.1, ...options });
    const row = range(40).map((index) => crate(index / 2));
    run(world, 60);
    crate(-0.51, { mass: 2000, velocity: [20, 0, 0] });
    const freed = splitIds(run(world, 1));
    expect(freed).toEqual(expect.arrayContaining(idsOf(row.slice(0, 16))));
    // Nothing reaches the field, which is 12.5 m wide. Its edge is freed to save solves.
    expect(Math.max(...freed.map((id) => world.getBody(id).position.z))).toBeLessThan(12.5 / 5);
  });

  test('a wheel that rolls over paving frees nothing that it does not touch', () => {
    const world = new World({ checked: true, mergeSplit: true });
    addFloor(world);
    const stones = addBlock(world, [12, 3, 1], 0.4);
    run(world, 60);
    expect(stones.every(({ isMerged }) => isMerged)).toBe(true);
    const motion = { velocity: [2, 0, 0], angularVelocity: [0, 0, -4] };
    const wheel = world.createBody({ shape: ball(0.5), position: [0, 0.9, 0.4], mass: 800, ...motion });
    const events = run(world, 120);
    const touched = ofType(events, 'contactStart').flatMap(({ bodyA, bodyB }) => (bodyB === wheel.id ? [bodyA] : []));
    expect(wheel.position.x).toBeGreaterThan(3);
    expect(touched).toEqual(expect.arrayContaining(splitIds(events)));
    expect(idsOf(stones)).toEqual(expect.arrayContaining(touched));
  });
});
