import { expect, test } from 'vitest';
import { expectNear, expectWithin } from '../support/expectations.js';
import { addFloor, cube, inEachMode, run } from '../support/scenes.js';
import { addBed, addCube, motionOf, ofType, slab } from '../support/worlds.js';

const DEGREE = Math.PI / 180;
const tiltOf = ({ rotation }) => 2 * Math.atan2(rotation.z, rotation.w);

/** Where a body is in the frame of a bed that has turned about Z or Y alone. */
function placeOn(bed, body, axis: 'y' | 'z') {
  const [first, second] = axis === 'z' ? ['x', 'y'] : ['z', 'x'];
  const [a, b] = [first, second].map((name) => body.position[name] - bed.position[name]);
  const angle = 2 * Math.atan2(bed.rotation[axis], bed.rotation.w);
  return [a * Math.cos(angle) + b * Math.sin(angle), b * Math.cos(angle) - a * Math.sin(angle)];
}

inEachMode((createWorld, isMerging) => {
  const expectMerged = (...bodies) => expect(bodies.map((body) => body.isMerged)).toEqual(bodies.map(() => isMerging));

  function settle(world, ...bodies) {
    run(world, 60);
    expectMerged(...bodies);
  }

  function runUntil(world, isOver, beforeTick = (_done) => {}) {
    for (let done = 0; done < 3000 && !isOver(); done++) run(world, 1, () => beforeTick(done));
  }

  test('crates ride a bed to 10 m/s, and slide 3.94 m when it brakes', () => {
    const world = createWorld();
    const bed = addBed(world);
    const crates = [-2, 0, 2].map((z) => addCube(world, [z, 0.5, z]));
    settle(world, ...crates);
    run(world, 600, (done) => bed.setVelocity([(done + 1) / 60, 0, 0]));
    expectMerged(...crates);
    run(world, 60);
    expectMerged(...crates);
    run(world, 180, (done) => bed.setVelocity([Math.max(10 - (8 * (done + 1)) / 60, 0), 0, 0]));
    for (const [index, crate] of crates.entries()) {
      expectWithin(crate.position.x - bed.position.x - 2 * (index - 1), 3.94, 0.05);
    }
  });

  test('a flat crate slides off a tipping bed at 26.6°', () => {
    const world = createWorld();
    const bed = addBed(world);
    const crate = world.createBody({ shape: slab(0.5, 0.2, 0.5), position: [0, 0.2, 0] });
    settle(world, crate);
    bed.setAngularVelocity([0, 0, 0.02]);
    runUntil(world, () => placeOn(bed, crate, 'z')[0] < -0.01);
    expectNear(tiltOf(bed) / DEGREE, 26.6, 1.5);
  });

  test('a tall crate topples on a tipping bed at 14°', () => {
    const world = createWorld();
    const bed = addBed(world, { friction: 0.9 });
    const crate = world.createBody({ shape: slab(0.2, 0.8, 0.2), position: [0, 0.8, 0], friction: 0.9 });
    settle(world, crate);
    bed.setAngularVelocity([0, 0, 0.02]);
    runUntil(world, () => tiltOf(crate) - tiltOf(bed) > DEGREE);
    expectNear(tiltOf(bed) / DEGREE, 14, 1.5);
  });

  test('a cube slips on a turntable at 1.57 rad/s', () => {
    const world = createWorld();
    const table = addBed(world);
    const body = world.createBody({ shape: cube(0.2), position: [2, 0.1, 0] });
    settle(world, body);
    runUntil(
      world,
      () => Math.hypot(...placeOn(table, body, 'y').map((part, axis) => part - 2 * axis)) > 0.02,
      (done) => table.setAngularVelocity([0, (0.05 * (done + 1)) / 60, 0]),
    );
    expectWithin(table.angularVelocity.y, 1.57, 0.06);
  });

  test.each(['lowest cube is removed', 'floor is set lower'])('a column falls at once when its %s', (change) => {
    const world = createWorld();
    const floor = addFloor(world);
    const [lowest, ...rest] = [0.5, 1.5, 2.5].map((y) => addCube(world, [0, y, 0]));
    settle(world, lowest, ...rest);
    if (change === 'floor is set lower') floor.setPosition([0, -1.5, 0]);
    else world.removeBody(lowest);
    run(world, 12);
    for (const body of rest) expectWithin(-body.velocity.y, 9.81 * 0.2, 0.05);
    run(world, 90);
    expectNear(rest[1].position.y, 1.5, 0.02);
  });

  test('a blade at 5 mm/s takes a settled cube along', () => {
    const world = createWorld();
    addFloor(world);
    const body = addCube(world, [0, 0.5, 0]);
    const blade = world.createBody({ type: 'kinematic', shape: slab(0.1, 0.5, 1), position: [-0.61, 0.5, 0] });
    settle(world, body);
    blade.setVelocity([0.005, 0, 0]);
    run(world, 1200);
    expectNear(body.position.x, 0.09, 0.003);
  });

  test('3,000 N takes a free bed with twenty crates to 10 m/s in 5 s', () => {
    const world = createWorld();
    addFloor(world, { friction: 0 });
    const bed = world.createBody({ shape: slab(3, 0.25, 2), position: [0, 0.25, 0], mass: 1000 });
    const crates = Array.from({ length: 20 }, (_, index) =>
      world.createBody({ shape: cube(0.5), position: [(index % 5) - 2, 0.75, Math.floor(index / 5) - 1.5], mass: 25 }),
    );
    settle(world, ...crates);
    run(world, 300, () => bed.applyForce([3000, 0, 0]));
    expectMerged(...crates);
    for (const body of [bed, ...crates]) expectWithin(body.velocity.x, 10, 0.02);
  });

  test('a cube slips 0.10 m on a platform that starts at 1 m/s, and then rides', () => {
    const world = createWorld();
    const bed = addBed(world);
    const body = addCube(world, [0, 0.5, 0]);
    settle(world, body);
    bed.setVelocity([1, 0, 0]);
    run(world, 90);
    expectWithin(bed.position.x - body.position.x, 0.102, 0.05);
    expectWithin(body.velocity.x, 1, 0.001);
    expectMerged(body);
  });

  test.each([0, 2])('writing an unchanged pose or velocity splits and wakes nothing, at %i m/s', (speed) => {
    const world = createWorld();
    const velocity = [speed, 0, 0];
    const bed = addBed(world, { velocity, rotation: [0, 1, 0, 3] });
    const cubes = [0.5, 1.5].map((y) => addCube(world, [1, y, 0], { velocity, rotation: [0, y, 0, 3] }));
    settle(world, ...cubes);
    const events = run(world, 30, () => {
      const hash = world.hash();
      for (const body of [bed, ...cubes]) {
        const { position, rotation, velocity, angularVelocity } = motionOf(body);
        body.setPosition(position);
        body.setRotation(rotation);
        body.setVelocity(velocity);
        body.setAngularVelocity(angularVelocity);
      }
      expect(world.hash()).toBe(hash);
    });
    expect(ofType(events, 'split')).toEqual([]);
    expect(cubes.map((body) => body.isSleeping)).toEqual([speed === 0, speed === 0]);
  });
});
