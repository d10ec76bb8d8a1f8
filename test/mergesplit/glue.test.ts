// A merge must not act as glue: a contact can only push, and what is round can roll.
import { describe, expect, test } from 'vitest';
import { expectNear, expectWithin } from '../support/expectations.js';
import { addFloor, ball, run } from '../support/scenes.js';
import { addBed, addCube, slab, turnAbout } from '../support/worlds.js';
import { accelerate, onAndOff, range, splitIds } from './oracle.js';

const addRam = (world, position, mass) =>
  world.createBody({ shape: ball(0.2), position, mass, gravityScale: 0, friction: 0, merge: 'never' });

describe('a crate on the ground', () => {
  function addDozer(world, ground) {
    const blade = world.createBody({ shape: slab(0.1, 0.4, 1), position: [-0.6, 0.5, 0], mass: 2000, friction: 0 });
    const slider = world.createJoint({ type: 'slider', bodyA: ground, bodyB: blade, axis: [1, 0, 0] });
    return (speed) => slider.setMotor({ speed, maxForce: 1e5 });
  }

  test('stays behind when the blade that pushed it backs away gently', () => {
    onAndOff((world, settle) => {
      const drive = addDozer(world, addFloor(world));
      const crate = addCube(world, [0, 0.5, 0], { mass: 100 });
      settle([crate]);
      // 1 s at 0.3 m/s, then 1 s of slowing down.
      run(world, 240, (done) => drive(0.3 * Math.min((120 - done) / 60, 1)));
      expectNear(crate.position.x, 0.45, 0.01);
    });
  });

  test('falls over the edge that a blade pushes it to', () => {
    const [on, off] = onAndOff((world, settle) => {
      const drive = addDozer(world, addFloor(world, { shape: slab(1, 0.5, 1) }));
      const crate = addCube(world, [0, 0.5, 0], { mass: 100 });
      settle([crate]);
      drive(0.3);
      run(world, 260);
      return crate.position.y;
    });
    expect(off).toBeLessThan(-0.5);
    expectNear(on, off, 0.05);
  });

  test('does not hold back a neighbour that is pulled away from it', () => {
    onAndOff((world, settle) => {
      addFloor(world, { merge: 'never' });
      const pulled = addCube(world, [0, 0.5, 0], { mass: 200 });
      const crate = addCube(world, [-1, 0.5, 0], { mass: 100 });
      settle([crate]);
      run(world, 240, (done) => pulled.applyForce([Math.min(6 * done, 1100), 0, 0]));
      expect(pulled.position.x).toBeGreaterThan(0.3);
      expectNear(crate.position.x, -1, 0.002);
    });
  });

  test('slides merged in a row over ice, and tips off its edge alone', () => {
    const [on, off] = onAndOff((world, settle) => {
      addFloor(world, { shape: slab(5, 0.5, 5), friction: 0 });
      const row = range(3).map((x) =>
        addCube(world, [x, 0.5, 0], { mass: 900 - 300 * x, velocity: [1, 0, 0], friction: 0 }),
      );
      settle(row.slice(1), 30);
      expect(splitIds(run(world, 120))).toEqual([]);
      run(world, 90);
      return row[2].position.y;
    });
    expect(off).toBeLessThan(-1);
    expectNear(on, off, 0.05);
  });

  test('passes on to its neighbour the push of a wedge', () => {
    const [on, off] = onAndOff((world, settle) => {
      addFloor(world, { friction: 0.02 });
      const blocks = [-0.5, 0.5, 1].map((x) =>
        world.createBody({ shape: slab(0.25, 0.2, 0.5), position: [x, 0.2, 0], friction: 1, mass: 100 }),
      );
      const rotation = turnAbout([0, 0, 1], Math.PI / 4);
      const wedge = world.createBody({ shape: slab(0.25, 0.25, 0.4), position: [0, 0.55, 0], rotation, mass: 50 });
      settle([...blocks, wedge], 200);
      const ram = addRam(world, [blocks[0].position.x - 0.45, 0.2, 0], 30);
      run(world, 100, (done) => ram.applyForce([20 * Math.min(done, 40), 0, 0]));
      return blocks[2].position.x - 1;
    });
    expect(off).toBeGreaterThan(0.3);
    expectWithin(on, off, 0.1);
  });
});

describe('on a bed that gains speed', () => {
  test('a crate slides under a push that it would bear at rest', () => {
    const [on, off] = onAndOff((world, settle) => {
      const bed = addBed(world);
      const crate = addCube(world, [0, 0.5, 0]);
      const ram = addRam(world, [0.7, 0.5, 0], 10);
      settle([crate]);
      // Friction bears 4,905 N, of which the bed's motion takes 3,000.
      run(world, 180, (done) => {
        ram.applyForce([-30 * Math.min(done, 100), 0, 0]);
        bed.setVelocity([(3 * done) / 60, 0, 0]);
      });
      return bed.position.x - crate.position.x;
    });
    expect(off).toBeGreaterThan(1);
    expectWithin(on, off, 0.05);
  });

  test('a tower of stools topples as one', () => {
    const feet = [-0.3, 0.3].flatMap((x) => [-0.3, 0.3].map((z) => ({ shape: ball(0.05), position: [x, 0.05, z] })));
    const geometries = [{ shape: slab(0.4, 0.05, 0.4), position: [0, 0.55, 0] }, ...feet];
    const [on, off] = onAndOff((world, settle) => {
      const bed = addBed(world);
      const stools = range(4).map((storey) => world.createBody({ geometries, position: [0, 0.6 * storey, 0] }));
      settle(stools);
      accelerate(world, bed, 2.6, 80);
      return bed.position.x - stools[3].position.x;
    });
    expect(off).toBeGreaterThan(1);
    expectWithin(on, off, 0.1);
  });

  test.each([
    ['rolls off', [], 1],
    ['stays merged between stakes', [-0.7, 0.7], 0],
  ])('a pile of three logs %s', (_, stakes, least) => {
    const log = {
      shape: { type: 'cylinder', radius: 0.3, halfHeight: 1 },
      rotation: turnAbout([1, 0, 0], Math.PI / 2),
    };
    const [on, off] = onAndOff((world, settle) => {
      const posts = stakes.map((x) => ({ shape: slab(0.1, 1, 1), position: [x, 1, 0] }));
      const geometries = [{ shape: slab(10, 0.5, 10), position: [0, -0.5, 0] }, ...posts];
      const bed = world.createBody({ type: 'kinematic', geometries });
      const logs = [-0.3, 0.3, 0].map((x) => world.createBody({ ...log, position: [x, x === 0 ? 0.82 : 0.3, 0] }));
      settle(logs);
      const freed = splitIds(accelerate(world, bed, 1, 120));
      return { freed, lag: bed.position.x - logs[2].position.x };
    });
    // Logs that roll freely lag by two thirds of the bed's 2 m. Rubbing on each other, they lag less.
    expectNear(off.lag, least, least / 3 + 0.01);
    expectNear(on.lag, off.lag, 0.05);
    expect(on.freed).toHaveLength(3 * least);
  });
});
