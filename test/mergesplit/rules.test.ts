// Automatic merging, rule by rule.
import { diff, World } from 'cairn-physics';
import { describe, expect, test } from 'vitest';
import { expectNear, expectWithin } from '../support/expectations.js';
import { addFloor, ball, cube, run } from '../support/scenes.js';
import { addBed, addCube, createSpace, createYard, idsOf, motionOf, ofType, slab } from '../support/worlds.js';

const parentOf = (body) => body.geometries[0].mergedInto;

/** A cube on each of the ground, a kinematic bed and a free bed that glides. */
function mergedOnEachSupport(worldOptions, cubeOptions = {}) {
  const world = new World({ checked: true, ...worldOptions });
  addFloor(world, { friction: 0 });
  addBed(world, { position: [30, 0.5, 0] });
  world.createBody({ shape: slab(2, 0.5, 2), position: [-30, 0.5, 0], velocity: [1, 0, 0] });
  const cubes = [
    addCube(world, [0, 0.5, 0], cubeOptions),
    addCube(world, [30, 1.5, 0], cubeOptions),
    addCube(world, [-30, 1.5, 0], { velocity: [1, 0, 0], ...cubeOptions }),
  ];
  run(world, 90);
  return cubes.map((body) => body.isMerged);
}

describe('what may merge', () => {
  test.each([
    [{}, {}, [false, false, false]],
    [{ mergeSplit: true }, {}, [true, true, true]],
    [{ mergeSplit: true }, { merge: 'static' }, [true, false, false]],
    [{ mergeSplit: true }, { merge: 'never' }, [false, false, false]],
    [{ mergeSplit: { bodyDefault: 'static' } }, {}, [true, false, false]],
    [{ mergeSplit: { bodyDefault: 'never' } }, {}, [false, false, false]],
    [{ mergeSplit: { bodyDefault: 'never' } }, { merge: 'any' }, [true, false, false]],
    [{ mergeSplit: true }, { gravityScale: 2 }, [true, false, false]],
    [{ mergeSplit: true }, { lockRotation: true }, [true, false, false]],
    [{ mergeSplit: { velocityThreshold: 0 } }, {}, [false, false, false]],
    [{ mergeSplit: { accelerationThreshold: 0 } }, {}, [false, false, false]],
  ])('in a world with %j, a cube with %j', (worldOptions, cubeOptions, expected) => {
    expect(mergedOnEachSupport(worldOptions, cubeOptions)).toEqual(expected);
  });

  test('turning merging off splits all but welds, and turning it on merges even sleepers', () => {
    const { world, floor } = createYard();
    const [loose, welded] = [addCube(world, [0, 0.5, 0]), addCube(world, [3, 0.5, 0])];
    world.mergeSplit.merge(welded, floor);
    run(world, 60);
    world.mergeSplit.setEnabled(false);
    expect(run(world, 90)).toEqual([{ type: 'split', child: loose.id, parent: floor.id, reason: 'disabled' }]);
    expect([world.mergeSplit.isEnabled, loose.isMerged, loose.isSleeping, welded.isMerged]).toEqual([
      false,
      false,
      true,
      true,
    ]);
    world.mergeSplit.setEnabled(true);
    expect(run(world, 60)).toEqual([{ type: 'merge', child: loose.id, parent: floor.id }]);
  });

  test('bodies that move as one but do not touch stay apart', () => {
    const world = createSpace({ mergeSplit: true });
    const bodies = [0, 1.01, 2.01].map((x) => addCube(world, [x, 0, 0], { velocity: [0, 3, 0] }));
    run(world, 60);
    expect(bodies.map(parentOf)).toEqual([null, null, bodies[1]]);
  });

  test.each([
    [0.1, 0.09, true],
    [0.1, 0.11, false],
    [0.005, 0.01, false],
  ])('under a velocity threshold of %f, gliding at %f m/s', (velocityThreshold, speed, merges) => {
    const { world } = createYard({ mergeSplit: { velocityThreshold } });
    const body = addCube(world, [0, 0.5, 0], { friction: 0, velocity: [speed, 0, 0] });
    run(world, 60);
    expect(body.isMerged).toBe(merges);
  });

  test.each([
    [0.04, true],
    [0.06, false],
  ])('under an acceleration threshold of 0.05, gaining %f m/s²', (pull, merges) => {
    const mergeSplit = { velocityThreshold: 10, accelerationThreshold: 0.05 };
    const { world } = createYard({ mergeSplit, gravity: [pull, -9.81, 0] });
    const body = addCube(world, [0, 0.5, 0], { friction: 0 });
    run(world, 60);
    expect(body.isMerged).toBe(merges);
  });

  test('a rolling ball, which does not slip, stays free', () => {
    const { world } = createYard();
    world.createBody({ shape: ball(), position: [0, 0.5, 0], velocity: [0.1, 0, 0], angularVelocity: [0, 0, -0.2] });
    expect(ofType(run(world, 120), 'merge')).toEqual([]);
  });
});

describe('which is the parent', () => {
  test('the ground, even if it is made last, for a whole column', () => {
    const world = new World({ checked: true, mergeSplit: true });
    const cubes = [0.5, 1.5, 2.5].map((y) => addCube(world, [0, y, 0]));
    const floor = addFloor(world);
    run(world, 90);
    for (const body of [floor, ...cubes]) expect(world.mergeSplit.groupOf(body).parent).toBe(floor);
    const group = world.mergeSplit.groupOf(floor);
    expect(idsOf(group.children)).toEqual(idsOf(cubes));
    expect(group.mass).toBe(3000);
    expectNear(group.centerOfMass, [0, 1.5, 0], 0.005);
    expectNear(group.inertia, [2500, 0, 0, 0, 500, 0, 0, 0, 2500], 5);
    expect(cubes.every((body) => body.isSleeping)).toBe(true);
  });

  test.each([
    [[1, 2, 1], 1],
    [[1, 1, 1], 0],
    [[1, 2, 2], 1],
    [[2, 1, 3], 2],
  ])('of free bodies of %j kg, the heaviest and then the first', (masses, index) => {
    const world = createSpace({ mergeSplit: true });
    const bodies = masses.map((mass, x) => addCube(world, [x, 0, 0], { mass, velocity: [0, 1, 0] }));
    run(world, 30);
    expect(bodies.map(parentOf)).toEqual(bodies.map((_, place) => (place === index ? null : bodies[index])));
  });

  test('a free group that comes to rest joins the ground flat', () => {
    const { world, floor } = createYard();
    const bed = world.createBody({
      shape: slab(2, 0.25, 2),
      position: [0, 0.25, 0],
      velocity: [2, 0, 0],
      friction: 0.01,
    });
    const crate = addCube(world, [0, 1, 0], { velocity: [2, 0, 0], friction: 20 });
    run(world, 90);
    expect(parentOf(crate)).toBe(bed);
    run(world, 180);
    expect([bed, crate].map(parentOf)).toEqual([floor, floor]);
  });

  test('static and kinematic bodies never merge with each other', () => {
    const { world } = createYard();
    addBed(world, { position: [0, 0.5, 0] });
    addCube(world, [0, 1.5, 0], { type: 'static' });
    expect(run(world, 60)).toEqual([]);
  });
});

describe('a child', () => {
  test('follows its parent, and leaves with the velocity at its place', () => {
    const world = new World({ checked: true, mergeSplit: true });
    const bed = addBed(world, { angularVelocity: [0, 0.5, 0] });
    const body = addCube(world, [2, 0.5, 0], { velocity: [0, 0, -1], angularVelocity: [0, 0.5, 0] });
    run(world, 60);
    expect([parentOf(body), body.isSleeping]).toEqual([bed, false]);
    const { x, y, z } = body.position;
    expect(run(world, 120)).toEqual([]);
    const [cos, sin] = [Math.cos(1), Math.sin(1)];
    expectNear(body.position, [x * cos + z * sin, y, z * cos - x * sin], 1e-4);
    expectNear(body.velocity, [0.5 * body.position.z, 0, -0.5 * body.position.x], 1e-5);
    const merged = motionOf(body);
    expect(world.mergeSplit.split(body)).toBe(true);
    expect(motionOf(body)).toEqual(merged);
    expect([parentOf(body), world.mergeSplit.groupOf(bed), world.mergeSplit.split(body)]).toEqual([null, null, false]);
  });

  test('keeps its geometries and its own mass, and makes no contact event by merging or splitting', () => {
    const { world, floor } = createYard();
    const body = world.createBody({ geometries: [-1, 1].map((x) => ({ shape: cube(), position: [x, 0.5, 0] })) });
    const { geometries } = body;
    const events = run(world, 60);
    expect(body.geometries).toEqual(geometries);
    for (const geometry of geometries) expect([geometry.body.id, geometry.mergedInto.id]).toEqual([body.id, floor.id]);
    expect([body.mass, floor.geometries.length]).toEqual([2000, 1]);
    world.mergeSplit.split(body);
    expect([body.isSleeping, ...geometries.map((geometry) => geometry.mergedInto)]).toEqual([false, null, null]);
    events.push(...run(world, 60));
    expect(events.map(({ type }) => type)).toEqual(['contactStart', 'contactStart', 'merge', 'split', 'merge']);
  });
});

describe('a split follows', () => {
  test('an impact, in the same tick, so that the struck body gives way as if never merged', () => {
    const [free, merged] = [false, true].map((mergeSplit) => {
      const { world } = createYard({ mergeSplit });
      const [target, bystander] = [0, 5].map((z) => addCube(world, [0, 0.5, z]));
      run(world, 60);
      expect(target.isMerged).toBe(mergeSplit);
      world.createBody({ shape: ball(0.3), mass: 3000, position: [-2, 0.6, 0], velocity: [20, 0, 0] });
      const splits = ofType(run(world, 8), 'split');
      expect(bystander.isMerged).toBe(mergeSplit);
      return { target, splits };
    });
    expect(merged.splits).toMatchObject([{ child: merged.target.id, reason: 'impact' }]);
    expect(free.target.velocity.x).toBeGreaterThan(10);
    expectWithin(merged.target.velocity.x, free.target.velocity.x, 0.01);
  });

  test('no impact on the ground itself', () => {
    const { world } = createYard();
    const body = addCube(world, [0, 0.5, 0]);
    addCube(world, [3, 8, 0]);
    const events = run(world, 120);
    expect([body.isMerged, ofType(events, 'contactStart').length, ofType(events, 'split')]).toEqual([true, 2, []]);
  });

  test('the loss of a contact that bore load', () => {
    const { world } = createYard();
    const prop = addCube(world, [2, 0.5, 0], { merge: 'never', friction: 0 });
    addCube(world, [-2, 0.5, 0], { type: 'static' });
    const plank = world.createBody({ shape: slab(2.5, 0.1, 0.4), position: [0, 1.1, 0] });
    run(world, 90);
    expect(plank.isMerged).toBe(true);
    prop.setVelocity([0, 0, 30]);
    expect(ofType(run(world, 60), 'split')[0].child).toBe(plank.id);
    expect(plank.position.y).toBeLessThan(0.8);
  });

  test.each([
    ['an impulse', (body) => body.applyImpulse([0, 1000, 0])],
    ['a force', (body) => body.applyForce([0, 60_000, 0])],
    ['a new velocity', (body) => body.setVelocity([0, 1, 0])],
    ['gravity turned over', (_body, world) => world.setGravity([0, 50, 0])],
    ['a new gravity scale', (body) => body.setGravityScale(-5)],
  ])('%s', (_name, change) => {
    const { world } = createYard();
    const body = addCube(world, [0, 0.5, 0]);
    run(world, 60);
    expect(body.isMerged).toBe(true);
    change(body, world);
    world.step();
    expect(body.isMerged).toBe(false);
    expectNear(body.velocity.y, 0.83, 0.03);
  });

  test.each([0, 1])('either support of a plank moving, however slowly (support %i)', (index) => {
    const world = new World({ checked: true, mergeSplit: true });
    const supports = [-2, 2].map((x) => addCube(world, [x, 0.5, 0], { type: 'kinematic' }));
    const plank = world.createBody({ shape: slab(2.5, 0.1, 0.4), position: [0, 1.1, 0] });
    run(world, 90);
    expect(supports).toContain(parentOf(plank));
    supports[index].setVelocity([0, -0.005, 0]);
    run(world, 600);
    // It rests on its end, and on the inner edge of the higher support: 4 m apart.
    expectNear(plank.position.y, 1.1 - (0.05 * 1.5) / 4, 0.002);
    expectWithin(2 * plank.rotation.z, (index === 0 ? 0.05 : -0.05) / 4, 0.15);
  });

  test('no motion that two supports share', () => {
    const world = new World({ checked: true, mergeSplit: true });
    for (const x of [-2, 2]) addCube(world, [x, 0.5, 0], { type: 'kinematic', velocity: [1, 0, 0] });
    const plank = world.createBody({ shape: slab(2.5, 0.1, 0.4), position: [0, 1.1, 0], velocity: [1, 0, 0] });
    expect(ofType(run(world, 180), 'split')).toEqual([]);
    expect(plank.isMerged).toBe(true);
  });
});

test('a step under a steady load changes the rows of the parent alone, whatever it carries', () => {
  const world = new World({ mergeSplit: true });
  const bed = addBed(world, { velocity: [3, 0, 0] });
  for (let index = 0; index < 100; index++) {
    addCube(world, [1.5 * (index % 10) - 7, 0.5, 1.5 * Math.floor(index / 10) - 7], { velocity: [3, 0, 0] });
  }
  run(world, 60);
  expect(world.mergeSplit.groupOf(bed).children).toHaveLength(100);
  const before = world.snapshot();
  run(world, 30);
  // A snapshot spells out each child's position, which no step stores.
  const paths = diff(before, world.snapshot()).map(({ path }) => path);
  const stored = paths.filter((path) => !/^bodies\[\d+\]\.position/.test(path));
  expect(new Set(stored.map((path) => path.split('.')[0]))).toEqual(new Set(['world', 'bodies[1]', 'geometries[1]']));
});
