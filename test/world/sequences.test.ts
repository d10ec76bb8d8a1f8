// Random calls in checked mode, against a twin that is restored before each call and each tick.
import { diff, World } from 'cairn-physics';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { between, callsOf, logBetween, makeCall, triple, vectorWithin } from '../support/commands.js';
import { addFloor, run } from '../support/scenes.js';
import { addBed, addCube } from '../support/worlds.js';

/** Set this to search for longer. */
const EFFORT = Number(process.env.PROPERTY_EFFORT ?? 1);

function expectSame(world, twin) {
  const [bytes, twinBytes] = [world.snapshot(), twin.snapshot()];
  if (Buffer.compare(bytes, twinBytes) !== 0) expect(diff(bytes, twinBytes)).toEqual([]);
  expect(twin.hash()).toBe(world.hash());
  return twinBytes;
}

/** Returns the types of all events. */
function runWithTwin(world: World, calls): string[] {
  const twin = World.fromSnapshot(world.snapshot());
  const types = [];
  let mark = twin.checkpoint();
  let turn = 0;
  const unsettleTwin = () => {
    const bytes = expectSame(world, twin);
    if (turn++ % 2 === 0) return twin.restore(bytes);
    mark = twin.checkpoint(mark);
    makeCall(twin, ['remove', turn]);
    twin.step();
    twin.restore(mark);
  };
  for (const call of [...calls, ['step', 2]]) {
    if (call[0] !== 'step') {
      unsettleTwin();
      expect(makeCall(twin, call)).toBe(makeCall(world, call));
      continue;
    }
    for (let tick = 0; tick < call[1]; tick++) {
      unsettleTwin();
      world.step();
      twin.step();
      types.push(...world.events.map(({ type }) => type));
    }
  }
  expectSame(world, twin);
  return types;
}

const ordinary = callsOf({
  half: between(0.2, 0.6),
  mass: logBetween(1, 1000),
  position: fc.tuple(between(-3, 3), between(0.3, 2.5), between(-1, 1)),
  velocity: vectorWithin(2),
  spin: vectorWithin(2),
  push: vectorWithin(300),
  gravity: vectorWithin(10),
});

test('any calls on a merged scene give the same bits with a restore before each', () => {
  const start = new World({ mergeSplit: true });
  addFloor(start);
  addBed(start, {
    shape: { type: 'box', halfExtents: [1, 0.1, 1] },
    position: [2, 0.1, 0],
    angularVelocity: [0, 0.1, 0],
  });
  for (const position of [
    [2, 0.7, 0],
    [2, 1.7, 0],
    [-1, 0.5, 0],
    [-1, 1.5, 0],
    [-2, 0.5, 0],
  ])
    addCube(start, position);
  run(start, 90);
  expect(start.bodies().filter((body) => body.isMerged)).toHaveLength(5);
  const seen = new Set();
  fc.assert(
    fc.property(ordinary, (calls) => {
      for (const type of runWithTwin(World.fromSnapshot(start.snapshot(), { checked: true }), calls)) seen.add(type);
    }),
    { numRuns: 20 * EFFORT, endOnFailure: EFFORT > 1 },
  );
  expect([...seen]).toEqual(expect.arrayContaining(['merge', 'split', 'contactStart', 'contactEnd']));
});

const ends = (low: number, high: number) => fc.oneof(fc.constantFrom(low, high), logBetween(low, high));
const signed = (size: fc.Arbitrary<number>) =>
  fc.tuple(size, fc.constantFrom(-1, 0, 1)).map(([value, sign]) => value * sign);

const extreme = callsOf({
  half: ends(0.005, 100),
  mass: ends(1e-4, 1e7),
  position: fc.oneof(
    { weight: 8, arbitrary: triple(signed(logBetween(0.001, 100))) },
    { weight: 1, arbitrary: triple(signed(ends(1000, 8e6))) },
  ),
  velocity: triple(signed(ends(0.001, 400))),
  spin: triple(signed(ends(0.001, 188))),
  push: triple(signed(ends(1e-24, 1e18))),
  gravity: triple(signed(ends(0.01, 1000))),
});

test('nothing overflows at the ends of the ranges', () => {
  fc.assert(
    fc.property(extreme, fc.constantFrom(10, 60, 239, 240), fc.boolean(), (calls, tickRate, hasGround) => {
      const world = new World({ checked: true, mergeSplit: true, tickRate });
      if (hasGround) addFloor(world, { shape: { type: 'box', halfExtents: [5000, 50, 5000] }, position: [0, -50, 0] });
      for (const call of [...calls, ['step', 3]]) {
        if (call[0] === 'step') run(world, Math.min(call[1] as number, 5));
        else makeCall(world, call);
      }
      runWithTwin(world, []);
    }),
    { numRuns: 60 * EFFORT, endOnFailure: EFFORT > 1 },
  );
});
