// A group's books of mass and moments are exact, over random bodies and random merges and splits.
import { World } from 'cairn-physics';
import { arbitraries } from 'cairn-physics/testing';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeSnapshot, encodeSnapshot } from '../../src/state/snapshot.js';
import { expectNear } from '../support/expectations.js';
import { ball, size } from '../support/scenes.js';
import { createSpace, idsOf, motionOf, ofType } from '../support/worlds.js';
import { massPropertiesOf, momentaOf } from './reference.js';

const EFFORT = Number(process.env.PROPERTY_EFFORT ?? 1);
/** The step of positions and of the velocities that callers read. */
const UNIT = 2 ** -20;

const { number, vector } = arbitraries;
const logBetween = (low: number, high: number) => number(low, high, { log: true });
const anyRotation = arbitraries.rotation();
const anyMass = fc.oneof(fc.constantFrom(1e-4, 1e7), logBetween(1e-4, 1e7));
const anyPlace = fc.oneof(vector(10), vector(7e6));
const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
const add = (a: number[], b: number[]) => a.map((part, axis) => part + b[axis]);

function geometriesWithin(half: number) {
  const geometry = fc.record({
    shape: arbitraries.shape({ types: ['sphere', 'box', 'capsule'], size: logBetween(0.005, half) }),
    position: vector(half / 2),
    rotation: anyRotation,
    density: logBetween(1, 2e4),
    mask: fc.constant(0),
  });
  return fc.array(geometry, { minLength: 1, maxLength: 3 });
}

/** Bodies that pass through each other. They are slow enough that no group of them meets a speed cap. */
const looseBodies = fc.tuple(logBetween(0.006, 14), anyPlace, vector(200)).chain(([half, origin, drift]) =>
  fc.array(
    fc.record({
      geometries: geometriesWithin(half),
      mass: anyMass,
      position: vector(half).map((offset) => add(origin, offset)),
      rotation: anyRotation,
      velocity: vector(0.05).map((own) => add(drift, own)),
      angularVelocity: vector(Math.min(10, 0.5 / half)),
    }),
    { minLength: 2, maxLength: 6 },
  ),
);

/** The mass of some bodies, their radius of gyration about their centre, and the fastest spin and inner speed. */
function scalesOf(bodies) {
  const mass = sum(bodies.map((body) => body.mass));
  const { inertia } = massPropertiesOf(bodies);
  const radius = Math.sqrt((inertia[0] + inertia[4] + inertia[8]) / (2 * mass));
  return { mass, radius, spin: Math.max(...bodies.map((body) => size(body.angularVelocity))) };
}

function expectMassProperties(whole, members) {
  const { mass, radius } = scalesOf(members);
  const { centerOfMass, inertia } = massPropertiesOf(members);
  expect(whole.mass).toBe(mass);
  expectNear(whole.centerOfMass, centerOfMass, 4 * UNIT);
  expectNear(whole.inertia, inertia, 4 * UNIT * mass * radius * (1 + radius));
}

function expectSoundGroups(world) {
  const owners = new Map();
  for (const body of world.bodies().filter((body) => !body.isMerged)) {
    const group = world.mergeSplit.groupOf(body);
    const members = [body, ...(group?.children ?? [])];
    expectMassProperties(group ?? body, members);
    for (const member of members) {
      for (const geometry of member.geometries) {
        expect(owners.has(geometry)).toBe(false);
        expect(geometry.body).toBe(member);
        expect(geometry.mergedInto).toBe(member === body ? null : body);
        owners.set(geometry, body);
      }
    }
  }
  expect(owners.size).toBe(sum(world.bodies().map((body) => body.geometries.length)));
}

/** Runs a change that must keep both momenta and add no energy. `changed` are the same bodies afterwards. */
function expectConserving(bodies, change, changed = bodies) {
  const [before, { mass, radius, spin: previousSpin }] = [momentaOf(bodies), scalesOf(bodies)];
  change();
  const after = momentaOf(changed);
  const spin = Math.max(previousSpin, scalesOf(changed).spin);
  const speed = Math.sqrt((2 * before.energy) / mass);
  // A centre of mass is rounded to one unit of length, which a spin turns into an error of speed.
  const slip = UNIT * (1 + spin + radius + speed);
  expectNear(after.linear, before.linear, 2 * mass * slip);
  expectNear(after.angular, before.angular, mass * (slip * radius + UNIT * speed));
  expect(after.energy - before.energy).toBeLessThanOrEqual(mass * slip * (speed + slip));
}

const weldsAndSplits = fc.array(fc.tuple(fc.nat(5), fc.option(fc.nat(5), { freq: 3 })), {
  minLength: 3,
  maxLength: 10,
});

function weldOrSplit({ mergeSplit }, bodies, [child, parent]) {
  const pick = (index) => bodies[index % bodies.length];
  return parent === null ? mergeSplit.split(pick(child)) : mergeSplit.merge(pick(child), pick(parent));
}

test('welds and splits keep mass, centre, inertia and momenta, add no energy, and leave each geometry one owner', () => {
  let changes = 0;
  fc.assert(
    fc.property(looseBodies, weldsAndSplits, (options, calls) => {
      const world = createSpace();
      const bodies = options.map((body) => world.createBody(body));
      for (const call of calls) {
        expectConserving(bodies, () => {
          changes += Number(weldOrSplit(world, bodies, call));
        });
        expectSoundGroups(world);
      }
      world.step();
      expectSoundGroups(world);
    }),
    { numRuns: 40 * EFFORT, endOnFailure: EFFORT > 1 },
  );
  expect(changes).toBeGreaterThan(60);
});

const massOf = ({ mass, centerOfMass, inertia }) => ({ mass, centerOfMass, inertia });

test('the order of merging does not matter, and a split gives back the previous mass properties bit for bit', () => {
  fc.assert(
    fc.property(looseBodies, fc.shuffledSubarray([0, 1, 2, 3, 4], { minLength: 5 }), (options, order) => {
      const [world, other] = [createSpace(), createSpace()];
      const [parent, ...children] = options.map((body) => world.createBody(body));
      const [otherParent, ...otherChildren] = options.map((body) => other.createBody(body));
      const whole = () => massOf(world.mergeSplit.groupOf(parent) ?? parent);
      const own = children.map(({ mass }) => mass);
      const history = children.map((child) => {
        const previous = whole();
        expect(world.mergeSplit.merge(child, parent)).toBe(true);
        return previous;
      });
      for (const index of order) if (index < children.length) other.mergeSplit.merge(otherChildren[index], otherParent);
      expect(massOf(other.mergeSplit.groupOf(otherParent))).toEqual(whole());
      for (let index = children.length - 1; index >= 0; index--) {
        const [merged, { position, rotation }] = [massOf(children[index]), motionOf(children[index])];
        expect(world.mergeSplit.split(children[index])).toBe(true);
        expect(whole()).toEqual(history[index]);
        expect(massOf(children[index])).toEqual({ ...merged, mass: own[index] });
        expect(motionOf(children[index])).toMatchObject({ position, rotation });
      }
    }),
    { numRuns: 60 * EFFORT, endOnFailure: EFFORT > 1 },
  );
});

/** A row of bodies that touch by one ball each, and drift so nearly as one that they will merge. */
const touchingBodies = fc.tuple(logBetween(0.006, 4), anyPlace, vector(200)).chain(([half, origin, drift]) =>
  fc
    .array(fc.tuple(geometriesWithin(half), anyMass, anyRotation, number(-1, 1), vector(1)), {
      minLength: 2,
      maxLength: 5,
    })
    .map((row) =>
      row.map(([ghosts, mass, rotation, sway, spin], index) => ({
        geometries: [{ shape: ball(half), friction: 0 }, ...ghosts],
        mass,
        rotation,
        position: add(origin, [2 * half * index, 0, 0]),
        velocity: add(drift, [0, 1e-4 * sway, 0]),
        angularVelocity: spin.map((part) => (1e-4 * part) / Math.max(half, 1)),
      })),
    ),
);

/** The same step with a velocity threshold of zero: the solver does the same work, and then nothing new merges. */
function stepWithoutMerging(bytes: Uint8Array) {
  const snapshot = decodeSnapshot(bytes);
  const { columns, values } = snapshot.tables.find(({ name }) => name === 'mergeSplit');
  values[columns.findIndex(({ name }) => name === 'velocityThreshold')] = 0;
  const world = World.fromSnapshot(encodeSnapshot(snapshot));
  world.step();
  return world;
}

test('so do automatic merges and splits, mixed with direct ones', () => {
  const counts = { merge: 0, split: 0 };
  fc.assert(
    fc.property(touchingBodies, weldsAndSplits, (options, calls) => {
      const world = createSpace({ mergeSplit: true, sleep: false, tickRate: 20 });
      const bodies = options.map((body) => world.createBody(body));
      const settle = () => {
        for (let tick = 0; tick < 6; tick++) {
          const previous = world.snapshot();
          world.step();
          if (ofType(world.events, 'merge').length === 0) continue;
          expectConserving(stepWithoutMerging(previous).bodies(), () => {}, bodies);
          expectSoundGroups(world);
        }
      };
      settle();
      settle();
      counts.merge += bodies.filter((body) => body.isMerged).length;
      const [heaviest] = bodies.toSorted((a, b) => b.mass - a.mass);
      expect(idsOf(bodies.filter((body) => !body.isMerged))).toContain(heaviest.id);
      for (const call of calls.slice(0, 3)) {
        expectConserving(bodies, () => weldOrSplit(world, bodies, call));
        expectSoundGroups(world);
        settle();
      }
      expectConserving(bodies, () => world.mergeSplit.setEnabled(false));
      world.step();
      counts.split += ofType(world.events, 'split').length;
      expectSoundGroups(world);
    }),
    { numRuns: 25 * EFFORT, endOnFailure: EFFORT > 1 },
  );
  expect(counts.merge).toBeGreaterThan(40);
  expect(counts.split).toBeGreaterThan(10);
});
