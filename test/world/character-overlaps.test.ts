// @module-tag slow
// A character that starts inside things, or inside other characters.
import { Recorder, Replay, World } from 'cairn-physics';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { between, convexShapes, inCube, rotations } from '../engine/queries/reference.js';
import { addFloor, ball, cube, inEachMode, run, size } from '../support/scenes.js';
import { about, addBlock, box, expectAt, field, sheet, Walker } from './character-support.js';

const addSurface = (world, shape, position = [0, 0, 0], rotation = undefined) =>
  world.createBody({ type: 'static', shape, position, rotation });
const apart = ({ feet: a }, { feet: b }) => Math.hypot(a.x - b.x, a.z - b.z);

describe.each([
  [1, 60],
  [0.1, 240],
  [6, 20],
])('at %f times the usual size and %i ticks a second', (scale, tickRate) => {
  const scaled = (parts) => parts.map((part) => part * scale);
  /** From the capsule's axis to what it stands beside. */
  const reach = 0.3 * scale + Math.min(0.02, 0.03 * scale);
  const create = () => new World({ checked: true, tickRate });
  const put = (world, feet) => new Walker(world, scaled(feet), { stepHeight: 0.3 * scale }, scale);
  const block = (world, half, position, options = {}) => addBlock(world, scaled(half), scaled(position), options);
  function onFloor() {
    const world = create();
    block(world, [30, 0.01, 30], [0, -0.01, 0]);
    return world;
  }

  it('leaves a slot that is too narrow by its nearer end, and walks on', () => {
    const world = onFloor();
    for (const side of [-1, 1]) block(world, [0.01, 3, 1], [0.16 * side, 3, 0]);
    const walker = put(world, [0, 0, 0.4]);
    walker.walk(1);
    const end = scale + Math.sqrt(reach ** 2 - (0.15 * scale) ** 2);
    expectAt(walker, [0, 0, end], 0.01 * scale);
    walker.walk(tickRate, 0, scale);
    expectAt(walker, [0, 0, end + scale], 0.01 * scale);
  });

  it('leaves two slabs that cross in it', () => {
    const world = onFloor();
    for (const degrees of [50, -70]) block(world, [2, 0.05, 0.6], [0, 0.8, 0], { rotation: about([0, 0, 1], degrees) });
    const walker = put(world, [0, 0, -0.1]);
    walker.walk(1);
    expectAt(walker, [0, 0, -0.6 * scale - reach], 0.03 * scale);
  });

  it('leaves a crate in a corner into the room, though the way through the walls is shorter', () => {
    const world = onFloor();
    block(world, [0.005, 3, 5], [-0.005, 3, 0]);
    block(world, [5, 3, 0.005], [0, 3, -0.005]);
    block(world, [0.5, 1.5, 0.7], [0.5, 1.5, 0.7]);
    const walker = put(world, [0.1, 0, 0.1]);
    walker.walk(1);
    expectAt(walker, [scale + reach, 0, reach], 0.01 * scale);
  });

  it('stays in a cupboard that has no room for it', () => {
    const world = onFloor();
    for (const side of [-1, 1]) {
      block(world, [0.01, 1, 0.3], [0.25 * side, 1, 0]);
      block(world, [0.3, 1, 0.01], [0, 1, 0.25 * side]);
    }
    block(world, [0.3, 0.01, 0.3], [0, 1.7, 0]);
    const walker = put(world, [0, 0, 0]);
    walker.mayOverlap = true;
    walker.walk(10);
    expectAt(walker, [0, 0, 0], 0.05 * scale);
  });

  const grounds = {
    'a slab, past its middle': [-1.1, (world) => block(world, [9, 0.15, 9], [0, -0.15, 0])],
    'layers of blocks': [
      -1.6,
      (world) =>
        Array.from({ length: 27 }, (_, at) =>
          block(
            world,
            [0.5, 0.25, 0.5],
            [(at % 3) - 1, -0.25 - 0.5 * (Math.floor(at / 3) % 3), Math.floor(at / 9) - 1],
          ),
        ),
    ],
    'a mesh': [-0.85, (world) => addSurface(world, sheet(9 * scale))],
    'a height field, past its middle': [-1.5, (world) => addSurface(world, field(9 * scale))],
    'a fine height field': [-0.6, (world) => addSurface(world, field(2 * scale))],
  };
  it.each(Object.keys(grounds))('rises out of %s', (name) => {
    const world = create();
    const [depth, build] = grounds[name];
    build(world);
    const walker = put(world, [0.05, depth, 0.02]);
    const [{ displacement, isGrounded }] = walker.walk(1);
    expectAt(walker, scaled([0.05, 0, 0.02]), 0.005 * scale);
    expect(displacement.y / scale).toBeCloseTo(-depth, 2);
    expect(isGrounded).toBe(true);
  });

  it('leaves a corner of meshes on their fronts', () => {
    const world = create();
    for (const rotation of [undefined, about([0, 0, 1], -90), about([1, 0, 0], 90)])
      addSurface(world, field(4 * scale), [0, 0, 0], rotation);
    const walker = put(world, [0.02, -0.7, 0.1]);
    walker.walk(1);
    expectAt(walker, [reach, 0, reach], 0.005 * scale);
  });

  it.each([2, 3, 12])('parts %i characters on one point in any order, and they stop', (count) => {
    for (const [jitter, isShuffled] of [
      [0, false],
      [0, true],
      [1e-5, true],
      [0.02, false],
    ]) {
      const world = onFloor();
      const crowd = Array.from({ length: count }, (_, at) =>
        put(world, [jitter * Math.sin(at), jitter * (at % 3), jitter * Math.cos(at)]),
      );
      for (let tick = 0; tick < 20; tick++) {
        if (isShuffled) crowd.push(...crowd.splice(0, 1 + (tick % count)).reverse());
        for (const walker of crowd) walker.plan(0, 0);
        for (const { body } of crowd)
          expect(Math.hypot(body.velocity.x, body.velocity.z)).toBeLessThan(tick < 2 ? 0.5 * scale : 1e-3);
        world.step();
      }
      for (const walker of crowd) {
        expect(Math.abs(walker.feet.y)).toBeLessThan(0.005 * scale);
        // Discs that each take the nearest free place cover at least a quarter of the area within them.
        expect(Math.hypot(walker.feet.x, walker.feet.z)).toBeLessThan(
          2.1 * reach * Math.sqrt(count - 1) + jitter * scale,
        );
        for (const other of crowd) if (other !== walker) expect(apart(walker, other)).toBeGreaterThan(0.6 * scale);
      }
    }
  });
});

it.each([
  [0.35, 0.69],
  [0.69, 0.35],
])('parts two characters in the middle of a lift of %f by %f m each way', (halfX, halfZ) => {
  const world = new World({ checked: true });
  addFloor(world);
  for (const side of [-1, 1]) {
    addBlock(world, [0.01, 2, 1], [(halfX + 0.01) * side, 2, 0]);
    addBlock(world, [1, 2, 0.01], [0, 2, (halfZ + 0.01) * side]);
  }
  const pair = [new Walker(world), new Walker(world)];
  for (let tick = 0; tick < 60; tick++) {
    for (const walker of pair) walker.plan(0, 0);
    world.step();
  }
  expect(apart(pair[0], pair[1])).toBeGreaterThan(0.6);
  for (const { feet } of pair) {
    expect(Math.max(Math.abs(feet.x) - halfX, Math.abs(feet.z) - halfZ)).toBeLessThan(-0.3);
    expect(feet.y).toBeCloseTo(0, 2);
  }
});

it('parts characters along a narrow bridge, and not off it', () => {
  for (const halfExtents of [
    [0.25, 0.1, 9],
    [9, 0.1, 0.25],
  ]) {
    const world = new World({ checked: true });
    addBlock(world, halfExtents, [0, -0.1, 0]);
    const [first, ...others] = [0, 1, 2].map(() => new Walker(world));
    first.walk(30, 0, 0, () => {
      for (const walker of others) walker.plan(0, 0);
    });
    for (const { feet } of [first, ...others]) expect(feet.y).toBeCloseTo(0, 2);
  }
});

it('keeps a crowd that presses to one point from overlapping', () => {
  const world = new World({ checked: true });
  addFloor(world);
  const crowd = Array.from(
    { length: 9 },
    (_, at) => new Walker(world, [(2 + at / 9) * Math.sin(0.7 * at), 0, 2 * Math.cos(0.7 * at)]),
  );
  let nearest = 1;
  for (let tick = 0; tick < 90; tick++) {
    for (const walker of crowd) {
      const { x, z } = walker.feet;
      const pace = 5 / Math.max(0.1, Math.hypot(x, z));
      walker.plan(-x * pace, -z * pace);
    }
    world.step();
    for (const a of crowd) for (const b of crowd) if (a !== b) nearest = Math.min(nearest, apart(a, b));
  }
  expect(nearest).toBeGreaterThan(0.6);
  expect(nearest).toBeLessThan(0.63);
  for (const { feet } of crowd) expect(feet.y).toBeCloseTo(0, 2);
});

inEachMode((createWorld) => {
  it.each([5, 500])('steps out of a crate of %i kg, and leaves it at rest', (mass) => {
    const world = createWorld();
    addFloor(world);
    const crate = world.createBody({ shape: box(0.5, 0.7, 0.5), position: [0, 0.7, 0], mass });
    run(world, 60);
    const walker = new Walker(world, [0.1, 0, 0]);
    walker.walk(20, 0, 0, () => expect(size(crate.velocity)).toBeLessThan(0.02));
    expectAt(walker, [0.82, 0, 0], 0.01);
  });

  it('throws nothing that lies round a shared spawn point', () => {
    const world = createWorld();
    addFloor(world);
    const things = Array.from({ length: 8 }, (_, at) =>
      world.createBody({
        shape: cube(0.3),
        position: [0.8 * Math.sin(at * 0.785), 0.15, 0.8 * Math.cos(at * 0.785)],
        mass: 1,
      }),
    );
    run(world, 10);
    const [first, ...others] = [0, 1, 2].map(() => new Walker(world));
    first.walk(30, 0, 0, () => {
      for (const walker of others) walker.plan(0, 0);
      for (const thing of things) expect(size(thing.velocity)).toBeLessThan(0.2);
    });
    for (const other of others) expect(apart(first, other)).toBeGreaterThan(0.6);
  });

  it('is not moved by a small thing that is made inside it, nor by a load on its head', () => {
    const world = createWorld();
    addFloor(world);
    const walker = new Walker(world);
    walker.mayOverlap = true;
    world.createBody({ shape: ball(0.08), position: [0.1, 1, 0] });
    addBlock(world, [0.4, 0.1, 0.4], [0, 1.95, 0], { type: 'dynamic', mass: 70 });
    walker.walk(40);
    expectAt(walker, [0, 0, 0]);
  });
});

it('is brought clear of any jumble in one tick, on its own side of a wall and of the floor', () => {
  const things = fc.array(fc.tuple(convexShapes(0.1, 0.8), inCube(0.5), rotations, fc.boolean()), {
    minLength: 2,
    maxLength: 6,
  });
  let overlapping = 0;
  const property = fc.property(
    things,
    between(0.02, 0.6),
    between(-0.8, 0.3),
    fc.boolean(),
    fc.constantFrom(20, 60, 240),
    (shapes, x, y, isMesh, tickRate) => {
      const world = new World({ checked: true, tickRate });
      for (const rotation of [undefined, about([0, 0, 1], -90)])
        addSurface(world, isMesh ? field(12) : box(12, 0.005, 12), [0, 0, 0], rotation);
      for (const [{ shape }, [across, up, along], rotation, isDynamic] of shapes) {
        const kind = isDynamic ? { mass: 200, lockTranslation: true, lockRotation: true } : { type: 'static' };
        world.createBody({ ...kind, shape, rotation, position: [across + 0.5, 2 * up + 1, along] });
      }
      const walker = new Walker(world, [x, y, 0]);
      if (world.overlapShape({ shape: walker.shape, position: walker.body.position, ignore: walker.body }).length > 2)
        overlapping++;
      walker.mayOverlap = true;
      const [{ displacement }] = walker.walk(1);
      const inner = { ...walker.shape, radius: 0.279 };
      expect(world.overlapShape({ shape: inner, position: walker.body.position, ignore: walker.body })).toEqual([]);
      expect(walker.feet.x).toBeGreaterThan(0.29);
      expect(walker.feet.y).toBeGreaterThan(-0.02);
      // Along the wall, all the shapes end within 0.5 + 0.8 √3 m.
      expect(size(displacement)).toBeLessThan(Math.hypot(0.33, 0.81, 0.5 + 0.8 * Math.sqrt(3) + 0.32));
    },
  );
  fc.assert(property, { numRuns: 60, endOnFailure: true });
  expect(overlapping).toBeGreaterThan(20);
});

it('gets out by commands, which a replay repeats', () => {
  const world = new World({ checked: true });
  const recorder = new Recorder(world);
  addFloor(world);
  const [first, second] = [new Walker(world), new Walker(world)];
  first.walk(5, 0, 0, () => second.plan(0, 0));
  expect(apart(first, second)).toBeCloseTo(0.62, 2);
  expect(Replay.parse(recorder.toBytes()).verify()).toMatchObject({ ok: true, ticks: 5 });
});
