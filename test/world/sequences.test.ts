// Random commands in checked mode, against a model, and against a twin that is restored before each of them.
import { World } from 'cairn-physics';
import { arbitraries, assertWorld, checkInvariants, runCommand } from 'cairn-physics/testing';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cube } from '../support/scenes.js';
import { perWorld, searchOf } from '../support/search.js';
import { slab } from '../support/worlds.js';
import { Model } from './model.js';

const MERGING = { mergeSplit: true, checked: true };
/** Five cubes, which have merged with a floor and a turning bed after SETTLING. */
const STACKS = [
  { type: 'static', shape: slab(100, 0.5, 100), position: [0, -0.5, 0] },
  { type: 'kinematic', shape: slab(1, 0.1, 1), position: [2, 0.1, 0], angularVelocity: [0, 0.1, 0] },
  ...[2, 2, -1, -1, -2].map((x, index) => ({ shape: cube(), position: [x, [0.7, 1.7, 0.5, 1.5, 0.5][index], 0] })),
];
const SETTLING = { op: 'step', ticks: 40 };
const stacks = fc.constant({ options: MERGING, bodies: STACKS });

/** The name of each op, from the methods that the handles really have. */
function everyOp(): string[] {
  const world = new World();
  const [bodyA, bodyB] = [0, 1].map(() => world.createBody({ shape: cube() }));
  const handles = [world, bodyA, bodyA.geometries[0], world.createJoint({ type: 'ball', bodyA, bodyB })];
  const methods = handles.flatMap((handle) => Object.getOwnPropertyNames(Object.getPrototypeOf(handle)));
  const changes = methods.filter((name) => /^(set|apply|create|add|remove)[A-Z]/.test(name));
  return [
    ...changes,
    'setBodyEnabled',
    'moveTo',
    'driveVehicle',
    'merge',
    'split',
    'setMergeSplit',
    'random',
    'step',
    'save',
    'restore',
  ];
}

test('every command, restore included, does what a model without an engine says', { tags: ['slow'] }, () => {
  const ops = everyOp();
  const modelOf = perWorld((world) => new Model(world));
  const done = new Set();
  const even = { ...Object.fromEntries(ops.map((op) => [op, 1])), createJoint: 4, merge: 4, moveTo: 4, createBody: 2 };
  assertWorld(
    (world, outcome) => {
      modelOf(world).follow(world, outcome);
      modelOf(world).expectToMatch(world);
      if (outcome.command.op !== 'step') checkInvariants(world);
      if (outcome.refusal === undefined) done.add(outcome.command.op).add(outcome.command.from);
    },
    {
      world: arbitraries.world({ maxBodies: 5, options: { checked: true } }),
      commands: fc.oneof(
        arbitraries.commands({ maxLength: 60 }),
        arbitraries.commands({ maxLength: 120, weights: even }),
      ),
      ...searchOf(25),
    },
  );
  // Few joints are wheels, so a short search may steer none.
  expect([...ops, 'checkpoint', 'snapshot'].filter((op) => !done.has(op) && op !== 'setSteering')).toEqual([]);
});

test('any commands on a merged scene give the same bits with a restore before each', { tags: ['slow'] }, () => {
  const twinOf = perWorld(() => ({ twin: new World({ mergeSplit: true }), turn: 0, mark: undefined }));
  const seen = new Set();
  assertWorld(
    (world, outcome, given) => {
      const run = twinOf(world);
      const { twin } = run;
      if (world.tick === SETTLING.ticks && given.op === 'step')
        seen.add(world.bodies().filter((body) => body.isMerged).length);
      if (world.tick >= SETTLING.ticks) {
        if (run.turn++ % 2 === 0) twin.restore(twin.snapshot());
        else {
          run.mark = twin.checkpoint(run.mark);
          runCommand(twin, { op: 'removeBody', body: run.turn });
          twin.step();
          twin.restore(run.mark);
        }
      }
      expect(runCommand(twin, given)).toEqual(outcome);
      if (world.tick < SETTLING.ticks) return;
      if (Buffer.compare(twin.snapshot(), world.snapshot()) !== 0) expect(twin).toHaveSameState(world);
      expect(twin.hash()).toBe(world.hash());
      for (const { type } of world.events) seen.add(type);
    },
    {
      world: stacks,
      commands: arbitraries.commands().map((commands) => [SETTLING, ...commands, { op: 'step', ticks: 2 }]),
      ...searchOf(20),
    },
  );
  expect([...seen]).toEqual(expect.arrayContaining([5, 'merge', 'split', 'contactStart', 'contactEnd']));
});

const logBetween = (low: number, high: number) => arbitraries.number(low, high, { log: true });
const ends = (low: number, high: number) => fc.oneof(fc.constantFrom(low, high), logBetween(low, high));

function signedVector(size: fc.Arbitrary<number>) {
  const part = fc.tuple(size, fc.constantFrom(-1, 0, 1)).map(([value, sign]) => value * sign);
  return fc.tuple(part, part, part);
}

const EXTREME = {
  size: ends(0.000_51, 100),
  mass: ends(1e-4, 1e7),
  position: fc.oneof(
    { weight: 8, arbitrary: signedVector(logBetween(0.001, 100)) },
    { weight: 1, arbitrary: signedVector(ends(1000, 8e6)) },
  ),
  velocity: signedVector(ends(0.001, 400)),
  spin: signedVector(ends(0.001, 8192)),
  push: signedVector(ends(1e-24, 1e18)),
  gravity: signedVector(ends(0.01, 1000)),
};

test('nothing overflows at the ends of the ranges', { tags: ['slow'], timeout: 600_000 }, () => {
  const ground = { type: 'static', shape: slab(5000, 50, 5000), position: [0, -50, 0] };
  const bodies = fc.array(arbitraries.body(EXTREME), { minLength: 3, maxLength: 5 });
  const world = fc.tuple(fc.constantFrom(10, 60, 239, 240), fc.subarray([ground]), bodies);
  const last = { op: 'step', ticks: 3 };
  const shortened = (command) => (command.op === 'step' ? { op: 'step', ticks: Math.min(command.ticks, 5) } : command);
  const end = { op: 'random' };
  let made = 0;
  assertWorld(
    (world, { command, refusal }, given) => {
      if (command.op === 'createBody' && refusal === undefined) made++;
      if (given !== end) return;
      checkInvariants(world);
      const twin = World.fromSnapshot(world.snapshot());
      for (const each of [world, twin]) runCommand(each, last);
      expect(twin).toHaveSameState(world);
    },
    {
      world: world.map(([tickRate, fixed, own]) => ({ options: { ...MERGING, tickRate }, bodies: [...fixed, ...own] })),
      commands: arbitraries.commands(EXTREME).map((commands) => [...commands.map(shortened), last, end]),
      ...searchOf(60),
    },
  );
  expect(made).toBeGreaterThan(60);
});
