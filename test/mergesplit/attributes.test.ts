// A group feels the sum of its members' damping and gravity forces, and of their torques.
import { World } from 'cairn-physics';
import { arbitraries } from 'cairn-physics/testing';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { expectNear, expectWithin } from '../support/expectations.js';
import { ball, run, size } from '../support/scenes.js';
import { createSpace, motionOf, slab } from '../support/worlds.js';

const EFFORT = Number(process.env.PROPERTY_EFFORT ?? 1);
const GRAVITY = [0, -10, 0];

/** Bodies that pass through each other, welded to the first or held to it by lock joints. */
function assemble(world, members, by = 'welds') {
  const bodies = members.map(({ shape = ball(0.5), ...options }) =>
    world.createBody({ geometries: [{ shape, mask: 0 }], mass: 1, ...options }),
  );
  for (const body of bodies.slice(1)) {
    if (by === 'welds') expect(world.mergeSplit.merge(body, bodies[0])).toBe(true);
    else world.createJoint({ type: 'lock', bodyA: bodies[0], bodyB: body });
  }
  return bodies;
}

function energyOf(bodies) {
  return bodies.reduce((sum, { mass, velocity, angularVelocity, inertia }) => {
    const spin: number[] = Object.values(angularVelocity);
    const turning = inertia.reduce((total, entry, at) => total + entry * spin[at % 3] * spin[Math.floor(at / 3)], 0);
    return sum + (mass * size(velocity) ** 2 + turning) / 2;
  }, 0);
}

// Two balls of 1 kg, each with an inertia of 0.1 kg·m², 1 m from their common centre: 2.2 kg·m² in all.
test.each([
  ['equal linear damping', { linearDamping: 1 }, { linearDamping: 1 }, 2 / 2.2],
  ['equal angular damping', { angularDamping: 5 }, { angularDamping: 5 }, 1 / 2.2],
  ['the angular damping of one', {}, { angularDamping: 11 }, 1.1 / 2.2],
  ['damping of both kinds alike', { linearDamping: 1, angularDamping: 1 }, { linearDamping: 1, angularDamping: 1 }, 1],
])('%s slows the spin of a dumbbell by its torque', (_, left, right, rate) => {
  const world = createSpace({ sleep: false });
  const [body] = assemble(world, [
    { position: [-1, 0, 0], ...left },
    { position: [1, 0, 0], ...right },
  ]);
  body.setAngularVelocity([0, 0, 2]);
  run(world, 60);
  expectWithin(body.angularVelocity.z, 2 * (1 + rate / 240) ** -240, 1e-4);
});

test('drag on one end turns velocity into spin', () => {
  const world = createSpace();
  const [left, right] = assemble(world, [
    { position: [-1, 0, 0], velocity: [0, 3, 0] },
    { position: [1, 0, 0], velocity: [0, 3, 0], linearDamping: 0.1 },
  ]);
  world.step();
  expectWithin(left.angularVelocity.z, -0.3 / 2.2 / 60, 0.01);
  expectWithin(6 - left.velocity.y - right.velocity.y, 0.3 / 60, 0.01);
});

test.each([2, 1000])(
  'a load under a parachute with damping %d ends upright, at the speed where drag meets weight',
  (c) => {
    const world = createSpace({ gravity: GRAVITY, sleep: false });
    const [load, chute] = assemble(world, [
      { mass: 3, angularDamping: 60 },
      { position: [1, 1, 1], linearDamping: c },
    ]);
    run(world, 1800);
    expectNear(load.velocity, [0, -40 / c, 0], 0.002 * (40 / c));
    expectWithin(chute.position.y - load.position.y, Math.sqrt(3), 1e-4);
  },
);

test('a welded balloon swings its load with the period of a pendulum, and the swing does not grow', () => {
  const world = createSpace({ gravity: GRAVITY, sleep: false });
  const lean = 0.1;
  const [load, balloon] = assemble(world, [
    { position: [-Math.sin(lean), -Math.cos(lean), 0] },
    { position: [Math.sin(lean), Math.cos(lean), 0], gravityScale: -1 },
  ]);
  const pace = Math.sqrt(20 / 2.2) * (1 - lean ** 2 / 16);
  run(world, 1200, (tick) => expectNear(balloon.position.x, Math.sin(lean * Math.cos((pace * tick) / 60)), 1e-3));
  expectNear(load.position.y + balloon.position.y, 0, 1e-3);
});

test('a thin rod with a balloon keeps its energy while it swings in a cone', () => {
  const world = createSpace({ gravity: GRAVITY, sleep: false });
  const bodies = assemble(world, [
    { shape: ball(0.05), position: [-0.6, -0.8, 0], velocity: [0, 0, -2] },
    { shape: ball(0.05), position: [0.6, 0.8, 0], velocity: [0, 0, 2], gravityScale: -1 },
  ]);
  const energy = () => energyOf(bodies) + 10 * (bodies[0].position.y - bodies[1].position.y);
  const first = energy();
  run(world, 600, () => expectNear(energy(), first, 0.1));
});

const MIXED = [
  { shape: slab(0.8, 0.4, 0.5), mass: 5, linearDamping: 0.2, angularDamping: 2 },
  { shape: slab(0.4, 0.7, 0.5), mass: 3, position: [1, 0.5, -0.3], rotation: [1, 2, 3, 4], gravityScale: -0.5 },
  { mass: 4, position: [-0.5, 0.2, 1], linearDamping: 1.5, angularDamping: 0.5, gravityScale: 2 },
].map((member) => ({ ...member, velocity: [3, 1, -2] }));

test.each([
  ['freely', {}, false],
  ['in a plane', { lockTranslation: [false, false, true], lockRotation: [true, true, false] }, false],
  ['from a ball joint', {}, true],
])('unlike members move %s as they do when lock joints hold them', (_, locks, hangs) => {
  const [welded, jointed] = ['welds', 'joints'].map((by) => {
    const world = createSpace({ gravity: GRAVITY });
    const members = MIXED.map((member) => ({ ...member, ...locks }));
    const bodies = assemble(world, members, by);
    const post = world.createBody({ type: 'static', geometries: [{ shape: ball(), mask: 0 }] });
    if (hangs) world.createJoint({ type: 'ball', bodyA: post, bodyB: bodies[0], anchor: [0, 1, 0] });
    run(world, 90);
    return bodies;
  });
  expect(size(welded[0].angularVelocity)).toBeGreaterThan(0.5);
  welded.forEach((body, index) => {
    expectNear(body.position, jointed[index].position, 0.03);
    expectNear(body.angularVelocity, jointed[index].angularVelocity, 0.05);
  });
});

test('a snapshot goes on bit for bit, and a body that has been split off leaves no trace', () => {
  const world = createSpace({ gravity: GRAVITY });
  const [parent, ...children] = assemble(world, MIXED);
  run(world, 10);
  const copy = World.fromSnapshot(world.snapshot());
  run(world, 10);
  run(copy, 10);
  expect(copy.hash()).toBe(world.hash());
  for (const child of children) world.mergeSplit.split(child);
  const alone = World.fromSnapshot(world.snapshot());
  run(world, 10);
  run(alone, 10);
  expect(motionOf(parent)).toEqual(motionOf(alone.getBody(parent.id)));
});

const logBetween = (low: number, high: number) => arbitraries.number(low, high, { log: true });
const anyDamping = fc.oneof(fc.constantFrom(0, 1000), logBetween(1e-5, 1000));
const anyMembers = logBetween(0.02, 20).chain((half) =>
  fc.array(
    fc.record({
      shape: fc.constant(slab(half, half / 2, half / 3)),
      mass: logBetween(1e-4, 1e7),
      position: arbitraries.vector(2 * half),
      rotation: arbitraries.rotation(),
      velocity: arbitraries.vector(5 * Math.min(half, 1)),
      linearDamping: anyDamping,
      angularDamping: anyDamping,
      gravityScale: fc.constantFrom(1, 0, -100, 100),
      lockRotation: fc.constantFrom(false, false, [true, false, false]),
    }),
    { minLength: 2, maxLength: 4 },
  ),
);

test('no damping adds energy, and nothing overflows under the strongest gravity', () => {
  fc.assert(
    fc.property(anyMembers, (members) => {
      const world = createSpace({ sleep: false });
      const bodies = assemble(world, members);
      const mass = bodies.reduce((sum, body) => sum + body.mass, 0);
      for (let tick = 0; tick < 8; tick++) {
        const previous = energyOf(bodies);
        world.step();
        expect(energyOf(bodies)).toBeLessThanOrEqual(1.001 * previous + 1e-8 * mass);
      }
      world.setGravity([1000, -1000, 1000]);
      run(world, 8);
    }),
    { numRuns: 60 * EFFORT },
  );
});
