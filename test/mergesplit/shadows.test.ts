// What a pile's contacts can bear together decides when it splits, and what is not at rest does not merge.
import { diff, math, World } from 'cairn-physics';
import { describe, expect, test } from 'vitest';
import { stackRocks } from '../../src/scenes/rubble.js';
import { expectNear, expectWithin } from '../support/expectations.js';
import { addFloor, ball, cube, run } from '../support/scenes.js';
import { addBed, addCube, createYard, idsOf, ofType, slab, turnAbout } from '../support/worlds.js';
import { accelerate, onAndOff, range, splitIds } from './oracle.js';

const G = 9.81;
const DEGREE = Math.PI / 180;
const sum = (values) => values.reduce((total, value) => total + value, 0);

function addCrowd(world) {
  for (const index of range(100))
    world.createBody({ shape: ball(0.1), position: [index, 50, 0], velocity: [0, 0, 1], gravityScale: 0 });
}

describe('a push', () => {
  test.each([
    [0.8, 0],
    [1.5, 1],
  ])('of %f times what the floor can hold moves a block of crates by the rest', (share, moves) => {
    onAndOff((world, settle) => {
      addFloor(world);
      const crates = range(8).map((index) =>
        world.createBody({ shape: cube(0.6), mass: 20, position: [0.6 * (index % 4), 0.3 + 0.6 * (index >> 2), 0] }),
      );
      const shape = { type: 'capsule', radius: 0.25, halfHeight: 0.6 };
      const walker = world.createBody({
        shape,
        mass: 70,
        lockRotation: true,
        friction: 0,
        merge: 'never',
        position: [-0.55, 0.85, 0],
      });
      settle(crates);
      const grip = 0.5 * 160 * G;
      // A sudden push overshoots, and 0.8 of the grip would slip the block by millimetres.
      const shareAt = (done) => (moves ? share : share * Math.min(done / 20, 1));
      const freed = splitIds(run(world, 90, (done) => walker.applyForce([shareAt(done) * grip, 0, 0])));
      const travel = (moves * (share - 1) * grip * 1.5 ** 2) / (2 * 230);
      expectNear(crates[3].position.x - 1.8, travel, 0.05 * travel + 0.005);
      if (!moves) expect(freed).not.toContain(crates[3].id);
    });
  });

  test('that a crate bears at rest slides it in a lift that starts down', () => {
    onAndOff((world) => {
      const lift = addBed(world);
      const crate = addCube(world, [0, 0.5, 0], { mass: 200 });
      const pusher = addCube(world, [-1, 0.5, 0], { mass: 50, friction: 0 });
      run(world, 90, () => pusher.applyForce([750, 0, 0]));
      expect(crate.isMerged).toBe(world.mergeSplit.isEnabled);
      run(world, 60, (done) => {
        pusher.applyForce([750, 0, 0]);
        lift.setVelocity([0, (-4 * (done + 1)) / 60, 0]);
      });
      expectWithin(crate.position.x, (750 - 0.5 * 200 * (G - 4)) / 250 / 2, 0.1);
    });
  });

  test('that is steady frees nothing, however heavy', () => {
    const { world } = createYard();
    const crates = [0.5, 1.5].map((y) => addCube(world, [0, y, 0], { mass: 10 }));
    addCube(world, [0, 2.5, 0], { mass: 300, merge: 'never' });
    run(world, 120);
    expect(splitIds(run(world, 120))).toEqual([]);
    expect(crates.map(({ isMerged }) => isMerged)).toEqual([true, true]);
  });
});

test('a slab at rest merges into the ground while a ball rolls across it', () => {
  const { world } = createYard();
  const base = world.createBody({ shape: slab(4, 0.1, 1), position: [0, 0.1, 0] });
  const motion = { velocity: [1, 0, 0], angularVelocity: [0, 0, -10] };
  const rolling = world.createBody({ shape: ball(0.1), position: [-3, 0.3, 0], ...motion });
  expect(splitIds(run(world, 180))).toEqual([]);
  expect([base.isMerged, rolling.isMerged]).toEqual([true, false]);
  expectWithin(rolling.position.x + 3, 3, 0.01);
});

describe('among a hundred awake bodies', () => {
  test('a blow goes through the cargo of a heavy cart in one tick', () => {
    const [on, off] = onAndOff((world, settle) => {
      addFloor(world, { merge: 'never' });
      const cart = world.createBody({ shape: slab(6, 0.1, 2), position: [0, 0.1, 0], mass: 20_000 });
      const crates = range(4).map((index) => addCube(world, [index, 0.7, 0], { mass: 20, friction: 0 }));
      settle(crates);
      expect(world.mergeSplit.groupOf(crates[3])?.parent).toBe(world.mergeSplit.isEnabled ? cart : undefined);
      addCrowd(world);
      const striker = addCube(world, [-1.01, 0.7, 0], { mass: 20, friction: 0, velocity: [3, 0, 0] });
      world.step();
      return [striker, ...crates].map(({ velocity }) => velocity.x);
    });
    // With no friction, five equal masses share the momentum of one.
    expectWithin(sum(on), 3, 0.01);
    expectNear(on, off, 0.05);
  });

  test('a slab that stands 0.001 rad past its balance falls flat', () => {
    const { world } = createYard();
    addCrowd(world);
    const lean = Math.atan(0.05) + 0.001;
    const position = [0, Math.cos(lean) + 0.05 * Math.sin(lean), 0];
    const standing = world.createBody({ shape: slab(0.05, 1, 0.4), position, rotation: turnAbout([0, 0, 1], lean) });
    run(world, 300);
    expectNear(standing.position.y, 0.05, 0.005);
    expect(standing.isMerged).toBe(true);
  });

  test('a nudge in one place does not hurry the search in another', () => {
    const splitTicksOf = (isNudged) => {
      const world = new World({ mergeSplit: true });
      addFloor(world, { friction: 0.7 });
      const before = world.bodies().length;
      stackRocks(world, 60, { base: [0, 0, 0], length: 2.1, width: 2.1, rockSize: 0.4 });
      const rocks = idsOf(world.bodies().slice(before));
      const crate = addCube(world, [0, 0.5, 8], { mass: 100 });
      const weight = addCube(world, [0, 1.5, 8], { mass: 100, merge: 'never' });
      run(world, 300);
      addCrowd(world);
      world.createBody({
        shape: slab(0.05, 0.4, 0.5),
        position: [-2, 0.43, 0],
        type: 'kinematic',
        velocity: [0.3, 0, 0],
      });
      const ticks = range(240).filter((done) => {
        weight.applyForce([0, isNudged && done % 2 === 0 ? -2000 : -1, 0]);
        return splitIds(run(world, 1)).some((id) => rocks.includes(id));
      });
      expect(crate.isMerged).toBe(true);
      return ticks;
    };
    const undisturbed = splitTicksOf(false);
    expect(undisturbed.length).toBeGreaterThan(3);
    expect(splitTicksOf(true)).toEqual(undisturbed);
  });
});

describe('nothing merges that is not at rest:', () => {
  test.each(
    [
      [0.1, 0.05, 0],
      [0.4, 0.3, 0],
      [0.25, 0.3, -0.08],
    ].flatMap((row) => [
      [...row, false],
      [...row, true],
    ]),
  )('a ball of %f m on a slope of %f°, set off at %f m/s (in a crowd: %s)', (radius, degrees, speed, isCrowded) => {
    const world = new World({ checked: true, mergeSplit: true });
    if (isCrowded) addCrowd(world);
    addFloor(world, { rotation: turnAbout([0, 0, 1], -degrees * DEGREE) });
    const motion = { velocity: [speed, 0, 0], angularVelocity: [0, 0, -speed / radius] };
    const rolling = world.createBody({ shape: ball(radius), position: [0, radius, 0], ...motion });
    const crate = addCube(world, [0, 0.5, 3]);
    expect(ofType(run(world, 360), 'merge').map(({ child }) => child)).toEqual([crate.id]);
    expectWithin(rolling.velocity.x, speed + (5 / 7) * G * degrees * DEGREE * 6, 0.1);
  });

  test.each([
    [0.25, 0.03, 2],
    [0.15, 0.05, 3],
    [0.3, 0.02, 2],
  ])('a part on a chute of %f rad that shakes at %f m/s, and turns about every %i ticks', (slope, speed, ticks) => {
    const [on, off] = onAndOff((world, settle) => {
      const rotation = turnAbout([0, 0, 1], -slope);
      const chute = world.createBody({
        type: 'kinematic',
        geometries: [{ shape: slab(3, 0.1, 3), position: [0, -0.1, 0] }],
        rotation,
      });
      const part = world.createBody({ geometries: [{ shape: slab(0.3, 0.1, 0.3), position: [0, 0.1, 0] }], rotation });
      settle([part]);
      run(world, 100 * ticks, (done) => chute.setVelocity([done % (2 * ticks) < ticks ? speed : -speed, 0, 0]));
      return part.position.x - chute.position.x;
    });
    expect(off).toBeGreaterThan(0.01);
    expectWithin(on, off, 0.1);
  });
});

test('a welded cluster rides as one body, and tips as one', () => {
  onAndOff((world) => {
    const bed = addBed(world);
    const [foot, ...rest] = range(4).map((storey) => addCube(world, [0, storey + 0.5, 0]));
    for (const body of rest) world.mergeSplit.merge(body, foot);
    run(world, 90);
    // It tips at a quarter of gravity.
    expect(splitIds(accelerate(world, bed, 1.8, 30))).toEqual([]);
    expect(foot.isMerged).toBe(world.mergeSplit.isEnabled);
    run(world, 60, (done) => bed.setVelocity([0.9 + (3.5 * (done + 1)) / 60, 0, 0]));
    expect(bed.position.x - rest[2].position.x).toBeGreaterThan(0.5);
  });
});

describe('rubble', () => {
  function addHeap(world, count = 40) {
    const before = world.bodies().length;
    stackRocks(world, count, { base: [0, 0, 0], length: 1.7, width: 1.7, rockSize: 0.4 });
    return world.bodies().slice(before);
  }

  /** How many patches a search rewrites while a bed accelerates so. */
  function searchedUnder(world, bed, bodies, [x, y, z]) {
    const before = world.snapshot();
    run(world, 12, () => bed.setVelocity([bed.velocity.x + x / 60, bed.velocity.y + y / 60, bed.velocity.z + z / 60]));
    const count = diff(before, world.snapshot()).filter(({ path }) => path.startsWith('patches')).length;
    return { count, freed: bodies.filter(({ isMerged }) => !isMerged).length };
  }

  test('is not looked at under half the tilt at which it would slide, though a tower beside it is', () => {
    const world = new World({ mergeSplit: true });
    const bed = addBed(world, { friction: 0.7 });
    const dropped = addHeap(world);
    run(world, 360);
    // A stone that has rolled clear, and lies on a face, is not rubble.
    const rocks = dropped.filter(({ contacts }) => contacts.some(({ otherBody }) => otherBody !== bed));
    expect(rocks.length).toBeGreaterThan(dropped.length / 2);
    expect(searchedUnder(world, bed, rocks, [0.2 * G, 0, 0]).freed).toBe(0);
    const { velocity } = bed;
    const tower = range(6).map((storey) => addCube(world, [bed.position.x, storey + 0.5, 5], { velocity }));
    run(world, 90);
    expect(searchedUnder(world, bed, tower, [0, 0, 0]).freed).toBe(0);
    // It tips at a sixth of gravity.
    expect(searchedUnder(world, bed, [tower[5]], [-0.2 * G, 0, 0]).freed).toBe(1);
    expect(searchedUnder(world, bed, rocks, [0.8 * G, 0, 0]).freed).toBeGreaterThan(rocks.length / 2);
  });

  test('or any pile, is not looked at again under a load between those that it has borne', () => {
    const world = new World({ mergeSplit: true });
    const bed = addBed(world);
    const crates = range(6).map((index) => addCube(world, [index % 2, 0.5 + (index >> 1), 0]));
    run(world, 90);
    const changesUnder = (acceleration) => {
      const { count, freed } = searchedUnder(world, bed, crates, acceleration);
      expect(freed).toBe(0);
      return count;
    };
    expect(Math.min(changesUnder([0.6, 0, 0]), changesUnder([0, 0, 0.6]))).toBeGreaterThan(0);
    expect([changesUnder([0.25, 0, 0.25]), changesUnder([0, 0, 0]), changesUnder([0.9, 6, 0])]).toEqual([0, 0, 0]);
  });

  test('on a bed that is steep already slides once that passes its friction', () => {
    onAndOff(
      (world, settle) => {
        const [start, friction] = [22 * DEGREE, 0.5];
        const rotation = turnAbout([0, 0, 1], start);
        const geometries = [{ shape: slab(9, 0.5, 3), position: [0, -0.5, 0], friction }];
        const bed = world.createBody({ type: 'kinematic', geometries, rotation });
        // Each lies with one edge on the one before it.
        const tiles = range(24).map((index) => {
          const along = 0.4 * (index % 8);
          const position = [along * Math.cos(start), along * Math.sin(start) + 0.16, 0.7 * (index >> 3)];
          return world.createBody({
            shape: slab(0.25, 0.04, 0.2),
            position,
            rotation: turnAbout([0, 0, 1], start + 0.25),
            friction,
          });
        });
        settle(tiles, 240);
        bed.setAngularVelocity([0, 0, 0.1]);
        const from = tiles[0].position.x;
        // It passes 26.6° after 48 ticks, and by a = g (sin θ − μ cos θ) has slid 0.6 m some 90 ticks later.
        run(world, 140);
        expect(from - tiles[0].position.x).toBeGreaterThan(0.4);
      },
      { checked: false },
    );
  });

  test('leaves a bed that tips when it would unmerged', { tags: ['slow'] }, () => {
    const angleOf = (seed) =>
      onAndOff(
        (world, settle) => {
          const bed = addBed(world, { shape: slab(1.5, 0.5, 3), friction: 0.7 });
          const rocks = addHeap(world);
          settle(rocks, 360);
          bed.setAngularVelocity([0, 0, 0.1]);
          while (rocks.filter(({ position }) => position.y < -2).length < 3) world.step();
          return 2 * Math.asin(bed.rotation.z);
        },
        { seed, checked: false },
      );
    const angles = ['a', 'b', 'c', 'd'].map(angleOf);
    expectWithin(sum(angles.map(([on]) => on)), sum(angles.map(([, off]) => off)), 0.1);
  });

  function addDozer(world) {
    const ground = addFloor(world, { friction: 0.7 });
    const rocks = addHeap(world);
    const blade = world.createBody({ shape: slab(0.05, 0.4, 0.5), position: [-1.8, 0.43, 0], mass: 300 });
    const slider = world.createJoint({ type: 'slider', bodyA: ground, bodyB: blade, axis: [1, 0, 0] });
    return { rocks, slider, start: () => slider.setMotor({ speed: 0.8, maxForce: 7000 }) };
  }

  test('gives way to a blade as far as it would unmerged', { tags: ['slow'] }, () => {
    const travelOf = (seed) =>
      onAndOff(
        (world, settle) => {
          const { rocks, slider, start } = addDozer(world);
          settle(rocks, 360);
          start();
          run(world, 210);
          return slider.position;
        },
        { seed, checked: false },
      );
    const travels = ['a', 'b', 'c', 'd'].map(travelOf);
    expectWithin(sum(travels.map(([on]) => on)), sum(travels.map(([, off]) => off)), 0.1);
  });

  test('is freed only around a kinematic blade', () => {
    const world = new World({ mergeSplit: true });
    addFloor(world, { friction: 0.7 });
    const before = world.bodies().length;
    stackRocks(world, 150, { base: [0, 0, 0], length: 5.3, width: 2.5, rockSize: 0.4 });
    const rocks = world.bodies().slice(before);
    run(world, 240);
    expect(rocks.filter(({ isMerged }) => isMerged).length).toBeGreaterThan(140);
    world.createBody({
      type: 'kinematic',
      shape: slab(0.05, 0.4, 0.4),
      position: [-3.5, 0.43, 0],
      velocity: [0.4, 0, 0],
    });
    const freed = splitIds(run(world, 200));
    expect(freed.length).toBeGreaterThan(2);
    expect(rocks.filter(({ id, position }) => position.x > 1 && freed.includes(id))).toEqual([]);
  });

  test('gives way to a blade in a busy scene as far as it would unmerged', { tags: ['slow'] }, () => {
    const movedBy = (seed) =>
      onAndOff(
        (world, settle) => {
          addFloor(world, { friction: 0.7 });
          const before = world.bodies().length;
          stackRocks(world, 400, { base: [0, 0, 0], length: 4.5, width: 4.8, rockSize: 0.31 });
          const rocks = world.bodies().slice(before);
          run(world, 240);
          settle(
            rocks.filter(({ isMerged }) => isMerged),
            0,
          );
          const starts = rocks.map(({ position }) => position);
          world.createBody({
            type: 'kinematic',
            shape: slab(0.05, 0.4, 0.6),
            position: [-3, 0.43, 0],
            velocity: [1, 0, 0],
          });
          run(world, 220);
          return rocks.filter(
            ({ position: { x, y, z } }, at) => Math.hypot(x - starts[at].x, y - starts[at].y, z - starts[at].z) > 0.05,
          ).length;
        },
        { seed, checked: false },
      );
    const counts = ['a', 'b', 'c'].map(movedBy);
    expect(sum(counts.map(([, off]) => off))).toBeGreaterThan(3 * 64);
    expectWithin(sum(counts.map(([on]) => on)), sum(counts.map(([, off]) => off)), 0.1);
  });

  test('goes on from a snapshot bit for bit while a blade works through it', { tags: ['slow'] }, () => {
    const world = new World({ mergeSplit: true });
    const { start } = addDozer(world);
    run(world, 240);
    start();
    let splitCount = 0;
    for (let tick = 0; tick < 120; tick++) {
      const twin = World.fromSnapshot(world.snapshot());
      splitCount += splitIds(run(world, 1)).length;
      twin.step();
      expect(twin.hash()).toBe(world.hash());
    }
    expect(splitCount).toBeGreaterThan(10);
  });
});

test('a slab on a heavy cart merges into it while a ball rolls across it', () => {
  const world = new World({ mergeSplit: true, checked: true });
  addFloor(world, { merge: 'never' });
  const cart = world.createBody({ shape: slab(6, 0.1, 2), position: [0, 0.1, 0], mass: 50_000 });
  const base = world.createBody({ shape: slab(4, 0.1, 1), position: [0, 0.3, 0] });
  const motion = { velocity: [1, 0, 0], angularVelocity: [0, 0, -10] };
  const rolling = world.createBody({ shape: ball(0.1), position: [-3, 0.5, 0], ...motion });
  expect(splitIds(run(world, 180))).toEqual([]);
  expect([world.mergeSplit.groupOf(base)?.parent, rolling.isMerged]).toEqual([cart, false]);
  expectWithin(rolling.position.x + 3, 3, 0.01);
});

test('a stone that falls on rubble moves each rock as it would unmerged', { tags: ['slow'] }, () => {
  const world = new World({ mergeSplit: true });
  addFloor(world);
  stackRocks(world, 400, { base: [0, 0, 0], length: 2.6, width: 2.6, rockSize: 0.31 });
  run(world, 400);
  const rocks = world.bodies().slice(1);
  expect(rocks.every((rock) => rock.isMerged)).toBe(true);
  const heap = world.snapshot();
  const twin = World.fromSnapshot(heap);
  for (const place of range(24)) {
    world.restore(heap);
    const origin = [0.3 * (place % 6) - 0.75, 3, 0.3 * Math.floor(place / 6) - 0.45];
    const position = math.add(world.castRay({ origin, direction: [0, -1, 0] }).point, [0, 0.25, 0]);
    world.createBody({ shape: cube(0.18), density: 2650, position, velocity: [0, -5, 0] });
    for (const _ of range(4)) {
      twin.restore(world.snapshot());
      twin.mergeSplit.setEnabled(false);
      for (const each of [world, twin]) each.step();
      const strays = rocks.map((rock) => math.distance(rock.position, twin.getBody(rock.id).position));
      // A rock is freed by any blow over the impact threshold, so none is held back by more than that for a tick.
      expect(Math.max(...strays)).toBeLessThan(0.5 / 60);
    }
  }
});
