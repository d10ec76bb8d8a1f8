import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { JOINT_CONSTRAINT } from '../../src/engine/constraints/joint/layout.js';
import { leadingBits } from '../../src/fixed/rounding.js';
import { World } from '../../src/index.js';
import { hostOf } from '../../src/world/host.js';
import { ball, run } from '../support/scenes.js';

const between = (a, b) => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);

it('leadingBits leaves multiples of one power of two, whose products with a long arm add up exactly', () => {
  const ofBits = fc.integer({ min: 0, max: 50 }).chain((bits) => fc.integer({ min: -(2 ** bits), max: 2 ** bits }));
  fc.assert(
    fc.property(fc.tuple(ofBits, ofBits, ofBits), fc.constantFrom(18, 20, 21), (values, bits) => {
      const size = values.reduce((sum, value) => sum + Math.abs(value), 0);
      const rounded = values.map((value) => leadingBits(value, size, bits));
      const factors = [1, 3, 5].map((less) => 2 ** (52 - bits) - less);
      const sum = rounded.reduce((total, value, index) => total + value * factors[index], 0);
      const expected = rounded.reduce((total, value, index) => total + BigInt(value) * BigInt(factors[index]), 0n);
      expect(BigInt(sum)).toBe(expected);
      for (const index of [0, 1, 2])
        expect(Math.abs(rounded[index] - values[index])).toBeLessThanOrEqual(size / 2 ** (bits - 1));
    }),
    { numRuns: 3000 },
  );
});

describe('a plain ball joint', () => {
  /** A limit that is never reached changes nothing, but takes the general equations. */
  const IDLE = { cone: 3.1 };

  function pointConstraintsIn(world) {
    const { jointConstraints, records } = hostOf(world).core.engine.solver;
    return jointConstraints.items
      .slice(0, jointConstraints.length)
      .filter((constraint) => records[constraint + JOINT_CONSTRAINT.point]).length;
  }

  function chain(shape, masses, limits) {
    const world = new World({ checked: true, sleep: false });
    const bodies = [world.createBody({ type: 'kinematic', velocity: [0, 0.2, 0], angularVelocity: [0, 1, 0] })];
    const joints = masses.map((mass, index) => {
      const position = [index + 0.5, 0, 0];
      bodies.push(world.createBody({ shape, mass, position, angularVelocity: [1, 0, 0.5] }));
      const anchor = [index, 0.03, -0.02];
      return world.createJoint({ type: 'ball', bodyA: bodies.at(-2), bodyB: bodies.at(-1), anchor, limits });
    });
    return { world, bodies, joints };
  }

  it.each([
    [ball(0.2), [1, 1, 1]],
    [{ type: 'box', halfExtents: [0.45, 0.03, 0.05] }, [3, 0.7, 20]],
    [{ type: 'box', halfExtents: [0.3, 0.4, 0.02] }, [1e6, 0.001, 0.002]],
  ])('moves %o as general equations do', (shape, masses) => {
    const [plain, general] = [chain(shape, masses), chain(shape, masses, IDLE)];
    for (const { world } of [plain, general]) run(world, 20);
    expect([plain, general].map(({ world }) => pointConstraintsIn(world))).toEqual([3, 0]);
    expect(plain.bodies[3].position.y).toBeLessThan(-0.3);
    plain.joints.forEach((joint, index) => {
      expect(between(joint.bodyB.position, general.bodies[index + 1].position)).toBeLessThan(2e-4);
      expect(joint.force / general.joints[index].force).toBeCloseTo(1, 1.7);
    });
  });
});

it('pushes a distance joint along its axis while its ends are at one point', () => {
  const world = new World({ checked: true, gravity: [0, 0, 0] });
  const [bodyA, bodyB] = [world.createBody({ type: 'static' }), world.createBody({ shape: ball(0.1) })];
  world.createJoint({ type: 'distance', bodyA, bodyB, axis: [0, 3, -4], motor: { speed: 1 } });
  run(world, 60);
  expect(between(bodyB.position, { x: 0, y: 0.6, z: -0.8 })).toBeLessThan(0.001);
});

it('drives a small body on a hinge that is 2,000 of its radii away', () => {
  const world = new World({ checked: true, gravity: [0, 0, 0] });
  const bodyA = world.createBody({ type: 'static' });
  const bodyB = world.createBody({ shape: ball(0.01), mass: 1, position: [20, 0, 0] });
  const motor = { speed: 1, maxTorque: 40 };
  const joint = world.createJoint({ type: 'hinge', bodyA, bodyB, anchor: [0, 0, 0], axis: [0, 0, 1], motor });
  run(world, 60);
  expect(joint.speed).toBeCloseTo(40 / 20 ** 2, 3);
});

it('a jointed needle that whirls inside a rock is collided again with the inertia of its present rotation', () => {
  const world = new World({ checked: true, tickRate: 10 });
  const needle = world.createBody({
    shape: { type: 'box', halfExtents: [0.00051, 0.048901, 0.00051] },
    position: [-0.001, -0.001, -0.001],
    mass: 0.0001,
    angularVelocity: [-8192, 0.0033502, 0],
    lockTranslation: [true, false, false],
  });
  const weight = world.createBody({
    shape: { type: 'box', halfExtents: [0.19793, 3.9506, 0.37603] },
    position: [-0.059416, -19.112, 0],
    mass: 104_500,
    velocity: [-18.278, 0.0017375, 0],
    inertia: [366_628.1, 0, 0, 0, 366_628.1, 0, 0, 0, 366_628.1],
    lockTranslation: [false, false, true],
  });
  world.createBody({ type: 'static', shape: { type: 'sphere', radius: 5.5578 }, position: [0, 0, -2.1855] });
  world.createJoint({ type: 'ball', bodyA: weight, bodyB: needle });
  // Through the last sub-step's inertia, an arm along the needle looks like one across it, and K overflows.
  expect(() => {
    for (let tick = 0; tick < 8; tick++) world.step();
  }).not.toThrow();
});
