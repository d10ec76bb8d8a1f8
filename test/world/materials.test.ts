// Conveyors, one-way geometries, and the rules by which coefficients combine.
import { describe, expect, test } from 'vitest';
import { World } from '../../src/index.js';
import { about, addBlock, box, expectAt, sheet, Walker } from './character-support.js';

const G = 9.81;
const CRATE = box(0.25, 0.25, 0.25);
const BALL = { type: 'sphere', radius: 0.25 };

function run(world, ticks, each = () => {}) {
  for (let tick = 0; tick < ticks; tick++) {
    world.step();
    each();
  }
}

function onFloor(floor = {}, body = {}) {
  const world = new World({ mergeSplit: true, checked: true });
  const ground = addBlock(world, [20, 0.5, 20], [0, -0.5, 0], floor);
  return { world, ground, crate: world.createBody({ shape: CRATE, position: [0, 0.25, 0], ...body }) };
}

describe('rules', () => {
  test.each([
    [null, null, 0.4],
    ['mean', null, 0.5],
    [null, 'min', 0.2],
    ['max', null, 0.8],
    ['multiply', null, 0.16],
    ['max', 'min', 0.8],
  ])('%s with %s makes %d of 0.2 and 0.8', (first, second, pair) => {
    const { world, crate } = onFloor({ friction: 0.2, frictionRule: first }, { friction: 0.8, velocity: [4, 0, 0] });
    crate.geometries[0].setFrictionRule(second);
    run(world, 15);
    expect((4 - crate.velocity.x) / (0.25 * G)).toBeCloseTo(pair, 1.7);
  });

  test("a floor with 'min' deadens a lively ball", () => {
    const ball = { shape: BALL, restitution: 1, position: [0, 0.3, 0], velocity: [0, -10, 0], gravityScale: 0 };
    const { world, crate } = onFloor({ restitution: 0.3, restitutionRule: 'min' }, ball);
    run(world, 3);
    expect(crate.velocity.y).toBeCloseTo(3, 2);
  });

  test('merged cargo slides by the rule', () => {
    const { world, crate } = onFloor({ friction: 0.1, frictionRule: 'min' }, { friction: 10 });
    run(world, 30);
    expect(crate.isMerged).toBe(true);
    world.setGravity([0.3 * G, -G, 0]);
    run(world, 30);
    expect(crate.velocity.x).toBeCloseTo(0.1 * G, 1);
  });
});

describe('a conveyor', () => {
  test('frees what has merged with it, brings it up to speed at μ g, and lets it merge once it stops', () => {
    const { world, ground, crate } = onFloor({ rotation: about([0, 1, 0], 90) });
    run(world, 30);
    expect(crate.isMerged).toBe(true);
    ground.geometries[0].setSurfaceVelocity([0, 0, 2]);
    run(world, 12);
    expect(crate.velocity.x).toBeCloseTo(0.2 * 0.5 * G, 1);
    run(world, 60, () => expect(crate.isMerged || crate.isSleeping).toBe(false));
    expect(crate.velocity).toBeNearVector([2, 0, 0], 0.002);
    ground.geometries[0].setSurfaceVelocity([0, 0, 0]);
    run(world, 60);
    expect(crate.isMerged).toBe(true);
  });

  test('keeps awake a crate that a gate holds, and one that it carries very slowly', () => {
    const { world, crate } = onFloor({ surfaceVelocity: [0.01, 0, 0] });
    const gate = addBlock(world, [0.25, 1, 1], [0.5, 1, 0]);
    run(world, 60, () => expect(crate.isMerged || crate.isSleeping).toBe(false));
    expect(crate.contacts.find(({ otherBody }) => otherBody === gate).force.x).toBeLessThan(-100);
    world.removeBody(gate);
    run(world, 60);
    expect(crate.position.x).toBeCloseTo(0.01, 2.7);
  });

  test('takes up what it is built under', () => {
    const { world, crate } = onFloor({ friction: 0 });
    run(world, 30);
    addBlock(world, [9, 0.5, 1], [0, -0.499, 0], { surfaceVelocity: [1, 0, 0] });
    run(world, 30);
    expect(crate.velocity.x).toBeCloseTo(1, 2);
  });

  test('gives a bouncing ball 2/7 of its speed, and drives a body that bears it', () => {
    const ball = { shape: BALL, restitution: 1, position: [0, 0.3, 0], velocity: [0, -10, 0], gravityScale: 0 };
    const bounced = onFloor({ surfaceVelocity: [7, 0, 0] }, ball);
    run(bounced.world, 3);
    expect(bounced.crate.velocity).toBeNearVector([2, 10, 0], 0.02);
    const tracked = onFloor({}, { surfaceVelocity: [-1, 0, 0] });
    run(tracked.world, 40);
    expect(tracked.crate.velocity.x).toBeCloseTo(1, 2);
  });

  test('carries a character up to a wall, though it is flush with the floor', () => {
    const { world } = onFloor({}, { position: [0, 0.25, 9] });
    addBlock(world, [9, 0.5, 1], [0, -0.5, 0], { surfaceVelocity: [2, 0, 0] });
    addBlock(world, [0.5, 2, 1], [1.5, 2, 0]);
    const walker = new Walker(world);
    walker.walk(40);
    expectAt(walker, [0.68, 0, 0]);
  });

  test('carries a character and a braked car', () => {
    const { world, crate } = onFloor(
      { surfaceVelocity: [1, 0.5, 0] },
      { shape: box(1, 0.1, 1), position: [0, 0.5, 5] },
    );
    const wheels = [-1, 1].flatMap((x) => [-1, 1].map((z) => ({ position: [x, 0, z], radius: 0.3 })));
    const walker = new Walker(world);
    walker.walk(60, 0, 0, () => world.driveVehicle(crate, wheels, { brake: 1 }));
    expectAt(walker, [1, 0, 0]);
    expect(walker.move.ground.velocity).toBeNearVector([1, 0, 0], 0.001);
    expect(crate.velocity).toBeNearVector([1, 0, 0], 0.02);
  });
});

describe.each([
  ['box', box(2, 0.1, 2), 1.9],
  ['mesh', sheet(2), 2],
])('a one-way %s', (_, shape, y) => {
  function ledge() {
    const world = new World({ mergeSplit: true, checked: true });
    addBlock(world, [20, 0.5, 20], [0, -0.5, 0]);
    return { world, platform: world.createBody({ type: 'static', shape, position: [0, y, 0], oneWay: [0, 1, 0] }) };
  }

  test.each([CRATE, BALL])('holds a $type that has come through, and drops one that fell short', (shape) => {
    const { world } = ledge();
    const [high, short] = [2.6, 2.15].map((top, index) =>
      world.createBody({ shape, position: [index, 1, 0], velocity: [0, Math.sqrt(2 * G * (top - 1)), 0] }),
    );
    run(world, 30);
    expect(high.velocity.y).toBeCloseTo(Math.sqrt(2 * G * 1.6) - G / 2, 3);
    run(world, 60);
    expect([high.position.y, short.position.y]).toEqual([expect.closeTo(2.25, 2), expect.closeTo(0.25, 2)]);
  });

  test.each([CRATE, BALL])('stops a fast $type from above, and none from below or from the side', (shape) => {
    const { world } = ledge();
    const shoot = (position, velocity) => world.createBody({ shape, position, velocity, gravityScale: 0 });
    const [down, up, across] = [
      shoot([-1, 9, -1], [0, -300, 0]),
      shoot([1, 1, -1], [0, 300, 0]),
      shoot([-3, 2, 1], [20, 0, 0]),
    ];
    run(world, 20);
    expect(down.position.y).toBeCloseTo(2.25, 1);
    expect([up.velocity.y, across.velocity.x]).toEqual([300, 20]);
  });

  /** Two slabs, one 1.2 m over the other. Its position is that of the lower one. */
  function throwPair(world, isWelded, x, top, half = 0.2) {
    const slab = box(0.2, half, 0.2);
    const start = { position: [x, 0.3, 0], velocity: [0, Math.sqrt(2 * G * (top - 0.3)), 0] };
    if (!isWelded)
      return world.createBody({ ...start, geometries: [{ shape: slab }, { shape: slab, position: [0, 1.2, 0] }] });
    const [lower, upper] = [0.3, 1.5].map((y) => world.createBody({ ...start, shape: slab, position: [x, y, 0] }));
    expect(world.mergeSplit.merge(upper, lower)).toBe(true);
    return lower;
  }

  test.each([false, true])('holds two parts only once both have come through; welded: %s', (isWelded) => {
    const { world } = ledge();
    // The lower part stays under the platform, gets into it, or clears it.
    const bodies = [1.4, 2.1, 2.4].map((top, index) => throwPair(world, isWelded, index - 1, top));
    run(world, 120);
    expect(bodies.map(({ position }) => position.y)).toEqual([0.2, 0.2, 2.2].map((y) => expect.closeTo(y, 2)));
  });

  test('does not catch the upper part of a body that is thrown back down, however fast', () => {
    const { world } = ledge();
    const body = throwPair(world, false, 0, 1.4, 0.02);
    run(world, 28);
    expect(body.position.y).toBeCloseTo(1.4, 1);
    body.setVelocity([0, -50, 0]);
    run(world, 60);
    expect(body.position.y).toBeCloseTo(0.02, 2);
  });

  test('holds a table that is dropped over it, with a leg on each side', () => {
    const { world } = ledge();
    const legs = [-2.2, 2.2].map((x) => ({ shape: box(0.1, 0.5, 0.5), position: [x, -0.6, 0] }));
    const table = world.createBody({ geometries: [{ shape: box(2.3, 0.1, 0.5) }, ...legs], position: [0, 3.5, 0] });
    run(world, 90);
    expect(table.position.y).toBeCloseTo(2.1, 2);
  });

  test('lets a character jump through, and stand on it only if its feet have cleared it', () => {
    for (const [rise, end] of [
      [2.3, 2],
      [1.9, 0],
    ]) {
      const walker = new Walker(ledge().world);
      walker.mayOverlap = true;
      walker.fallSpeed = -Math.sqrt(2 * G * rise);
      walker.walk(100);
      expectAt(walker, [0, end, 0]);
    }
  });

  test('drops its load when it is turned over', () => {
    const { world, platform } = ledge();
    const crate = world.createBody({ shape: CRATE, position: [0, 2.25, 0] });
    run(world, 30);
    expect(crate.isMerged).toBe(true);
    platform.geometries[0].setOneWay([0, -3, 0]);
    expect(platform.geometries[0].oneWay).toEqual({ x: 0, y: -1, z: 0 });
    run(world, 60);
    expect(crate.position.y).toBeCloseTo(0.25, 2);
  });
});

test('an option that is set back leaves no trace, and a bad one changes nothing', () => {
  const { world, ground } = onFloor();
  const [geometry] = ground.geometries;
  const hash = world.hash();
  geometry.setFrictionRule('max');
  expect(World.fromSnapshot(world.snapshot()).getGeometry(geometry.id).frictionRule).toBe('max');
  geometry.setFrictionRule(null);
  expect(() => geometry.setFrictionRule('average')).toThrow(/'mean', 'min'/);
  expect(() => geometry.setOneWay([0, 0, 0])).toThrow(/oneWay/);
  expect(() => geometry.setSurfaceVelocity([500, 0, 0])).toThrow(/surfaceVelocity.x/);
  expect(world.hash()).toBe(hash);
});
