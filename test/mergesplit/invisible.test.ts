// Random piles are given time to merge, and are then disturbed. Nothing may float, break a rule or drift in the books.
import { arbitraries, assertWorld, checkInvariants } from 'cairn-physics/testing';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { run } from '../support/scenes.js';
import { perWorld, searchOf } from '../support/search.js';
import { addCube, createYard, slab } from '../support/worlds.js';
import { Model } from '../world/model.js';
import { floatingBodiesOf, openEdited } from './floating.js';
import { Referee } from './referee.js';

const { number, shape, vector } = arbitraries;
const sometimes = (usual, ...rare) =>
  fc.oneof({ weight: 6, arbitrary: fc.constant(usual) }, { weight: 1, arbitrary: fc.constantFrom(...rare) });

const GROUND = { type: 'static', shape: slab(100, 0.5, 100), position: [0, -0.5, 0] };
const BED_TOP = 0.4;
const DECK = { shape: slab(2, 0.2, 1.2), position: [0, 0.2, 0] };

/** What the piles stand on, above the ground. */
const bed = fc.oneof(
  fc.constant({ ...DECK, type: 'static' }),
  fc
    .tuple(number(-0.3, 0.3), number(-0.2, 0.2))
    .map(([speed, spin]) => ({ ...DECK, type: 'kinematic', velocity: [speed, 0, 0], angularVelocity: [0, spin, 0] })),
  // It glides, so its cargo merges with it and not with the ground.
  fc.tuple(number(50, 2000), number(0.1, 0.3)).map(([mass, speed]) => ({
    mass,
    position: DECK.position,
    velocity: [speed, 0, 0],
    geometries: [
      { shape: slab(2, 0.1, 1.2), position: [0, 0.1, 0] },
      { shape: slab(2, 0.1, 1.2), position: [0, -0.1, 0], friction: 0 },
    ],
  })),
);

const material = {
  mass: number(5, 100, { log: true }),
  merge: sometimes('any', 'static', 'never'),
  gravityScale: sometimes(1, 2),
  rollingResistance: fc.constant(0.3),
};
const crate = fc.record({ ...material, shape: shape({ types: ['box', 'cylinder'], size: number(0.2, 0.35) }) });
const topper = fc.record({ ...material, shape: shape({ size: number(0.15, 0.3) }) });
const plank = fc.record({ ...material, shape: fc.constant(slab(0.8, 0.05, 0.3)) });
const column = fc.tuple(fc.array(fc.oneof(crate, crate, plank), { minLength: 1, maxLength: 3 }), fc.option(topper));

const halfHeightOf = (shape) => shape.halfExtents?.[1] ?? (shape.type === 'cylinder' ? shape.halfHeight : 0.31);

/** Sets each body on the highest that is under it, so that a plank may lie across columns or stick out over one. */
function stack(columns, velocity) {
  const placed = [];
  columns.forEach(([crates, top], index) => {
    const x = 0.8 * (index - (columns.length - 1) / 2);
    for (const body of top ? [...crates, top] : crates) {
      const [reach, half] = [body.shape.halfExtents?.[0] ?? 0.35, halfHeightOf(body.shape)];
      const under = placed.filter((other) => Math.abs(other.x - x) < other.reach + reach);
      const y = Math.max(BED_TOP, ...under.map((other) => other.top)) + half;
      placed.push({ x, reach, top: y + half, options: { ...body, position: [x, y, 0], velocity } });
    }
  });
  return placed.map(({ options }) => options);
}

const scene = fc
  .tuple(bed, fc.array(column, { minLength: 1, maxLength: 4 }), sometimes(true, false))
  .map(([support, columns, sleep]) => ({
    options: { mergeSplit: true, sleep },
    bodies: [GROUND, support, ...stack(columns, support.velocity ?? [0, 0, 0])],
  }));

/** From a pebble to a wrecking ball, thrown at the piles from one side. */
const missile = fc
  .tuple(number(0.1, 2000, { log: true }), number(4, 20), number(0.6, 2), number(-1.5, 1.5))
  .map(([mass, speed, y, x]) => ({
    shape: { type: 'sphere', radius: 0.2 },
    mass,
    position: [x, y, 1],
    velocity: [0, 0, -speed],
  }));

const disturbance = arbitraries.commands({
  body: missile,
  position: fc.tuple(number(-2, 2), number(0.5, 4), number(-1, 1)),
  velocity: vector(1),
  spin: vector(0.5),
  maxLength: 4,
  weights: {
    createBody: 4,
    removeBody: 4,
    setPosition: 3,
    setRotation: 1,
    createJoint: 3,
    removeJoint: 1,
    setEnabled: 1,
    merge: 3,
    split: 3,
    applyImpulse: 1,
    setVelocity: 1,
    setAngularVelocity: 1,
    setMass: 1,
    setMask: 1,
  },
});

const steps = (ticks: number) => ({ op: 'step', ticks });
const rounds = fc
  .array(fc.tuple(disturbance, fc.constantFrom(5, 20, 40)), { minLength: 1, maxLength: 5, size: 'max' })
  .map((all) => [
    steps(45),
    ...all.flatMap(([commands, ticks]) => [...commands, steps(ticks)]),
    { op: 'setMergeSplit', value: false },
    steps(1),
  ]);

test('no body floats, no rule is broken and the books do not drift, whatever is done to a pile', () => {
  const judgesOf = perWorld((world) => ({ model: new Model(world), referee: new Referee(), calmTicks: 0 }));
  const counts = { looks: 0 };
  const count = (name: string) => (counts[name] = (counts[name] ?? 0) + 1);
  assertWorld(
    (world, outcome) => {
      const judges = judgesOf(world);
      const { model, referee } = judges;
      const isStep = outcome.command.op === 'step';
      model.follow(world, outcome);
      referee.check(world, outcome.command, model.now.welds);
      judges.calmTicks = isStep ? judges.calmTicks + 1 : 0;
      for (const event of isStep ? world.events : []) {
        if (event.type === 'split') count(`split: ${event.reason}`);
        if (event.type === 'merge')
          count(`${event.child in model.now.welds ? 'weld' : 'merge'}: ${world.getBody(event.parent)?.type}`);
      }
      // Just after the calls, and then now and again.
      if (judges.calmTicks % 20 !== 1 || world.tick === 1) return;
      checkInvariants(world);
      model.expectToMatch(world);
      expect(floatingBodiesOf(world), 'floating bodies').toEqual([]);
      counts.looks++;
    },
    { world: fc.noBias(scene), commands: fc.noBias(rounds), ...searchOf(16) },
  );
  const merges = ['static', 'kinematic', 'dynamic'].map((type) => `merge: ${type}`);
  const seen = Object.keys(counts);
  expect(seen).toEqual(expect.arrayContaining([...merges, 'weld: dynamic', 'split: impact', 'split: load']));
  expect(seen.filter((name) => name.startsWith('split')).length).toBeGreaterThanOrEqual(5);
  expect(counts.looks).toBeGreaterThan(50);
});

test.each([true, false])('a stack whose floor is gone is found to float (merging: %s)', (mergeSplit) => {
  const { world } = createYard({ mergeSplit });
  const cubes = [0.5, 1.5].map((y) => addCube(world, [0, y, 0]));
  run(world, 90);
  expect(cubes.map((cube) => [cube.isMerged, cube.isSleeping])).toEqual(cubes.map(() => [mergeSplit, true]));
  expect(floatingBodiesOf(world)).toEqual([]);
  expect(floatingBodiesOf(openEdited(world.snapshot(), { 'bodies.position.y': -5 * 2 ** 20 }))).toEqual([2, 3]);
});
