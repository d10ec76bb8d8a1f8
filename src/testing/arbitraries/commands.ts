// The arbitrary for sequences of commands.
import { CairnError } from '../../errors.js';
import type { BodyOptions } from '../../world/body/options.js';
import { readInteger, readOptions } from '../../world/input.js';
import type { Arbitrary } from '../fast-check.js';
import { fastCheck } from '../fast-check.js';
import type { WorldCommand } from '../properties/run-command.js';
import { body, bodyValues, geometry, materialValues } from './bodies.js';
import { jointOptions, jointValues } from './joints.js';
import { fields, place, rarely, rotation, triple } from './numbers.js';
import { type Ranges, readArbitrary, readRanges } from './ranges.js';

/** Options of `arbitraries.commands`. */
export interface CommandRanges extends Ranges {
  /** What `createBody` makes. Default `arbitraries.body` of these ranges. */
  readonly body?: Arbitrary<BodyOptions>;
  /** Default 40. */
  readonly maxLength?: number;
  /** The ops to use, each with an integer for how often: `{ removeBody: 1, step: 3 }`. Default every op. */
  readonly weights?: Readonly<Record<string, number>>;
}

type Parts = Record<string, Arbitrary<unknown>>;

/** Of the default mix. Each op that is not listed has 1. */
const WEIGHTS: Readonly<Record<string, number>> = {
  step: 20,
  createBody: 10,
  merge: 14,
  createJoint: 8,
  setPosition: 6,
  split: 6,
  removeBody: 3,
  addGeometry: 3,
  removeGeometry: 2,
  applyForce: 2,
  applyImpulse: 3,
  save: 3,
  restore: 3,
};

function partsByOp(ranges: Required<Ranges>, anyBody: Arbitrary<BodyOptions>): Record<string, Parts> {
  const fc = fastCheck();
  const { mass, position, velocity, spin, push, gravity } = ranges;
  const pick = place();
  const setters = (target: string, values: Parts): Record<string, Parts> =>
    Object.fromEntries(
      Object.entries(values).map(([name, value]) => [
        `set${name[0].toUpperCase()}${name.slice(1)}`,
        { [target]: pick, value },
      ]),
    );
  const type = fc.constantFrom('dynamic', 'dynamic', 'kinematic', 'static');
  const share = fc.constantFrom(0, 1, -0.5);
  const wheel = fields({
    position: triple(ranges.size),
    radius: fc.constantFrom(0.3, 3, 50),
    width: rarely(fc.constant(0.2)),
    hertz: rarely(fc.constantFrom(0, 30)),
    maxSteering: fc.constantFrom(0, 0.5),
    driveForce: fc.constantFrom(0, 100, 1e9),
    grip: rarely(fc.constantFrom(0, 100)),
  });
  return {
    step: { ticks: fc.constantFrom(1, 1, 2, 5, 20) },
    createBody: { options: anyBody },
    removeBody: { body: pick },
    ...setters('body', { type, position, velocity, angularVelocity: spin, mass, ...bodyValues(ranges) }),
    setBodyEnabled: { body: pick, value: fc.boolean() },
    moveTo: { body: pick, position, rotation: rarely(rotation()) },
    driveVehicle: {
      body: pick,
      wheels: fc.array(wheel, { minLength: 1, maxLength: 4 }),
      controls: fields({
        throttle: share,
        steering: share,
        brake: fc.constantFrom(0, 0, 1),
        handbrake: rarely(fc.boolean()),
      }),
    },
    applyForce: { body: pick, value: push, point: rarely(position) },
    applyImpulse: { body: pick, value: push, point: rarely(position) },
    applyTorque: { body: pick, value: push },
    applyAngularImpulse: { body: pick, value: push },
    addGeometry: { body: pick, options: geometry(ranges) },
    removeGeometry: { geometry: pick },
    ...setters('geometry', materialValues()),
    createJoint: { bodyA: pick, bodyB: pick, options: jointOptions(position) },
    removeJoint: { joint: pick },
    ...setters('joint', jointValues()),
    merge: {
      child: pick,
      parent: pick,
      breakable: fc.boolean(),
      breakImpulse: fc.constantFrom(undefined, undefined, 0.1, 1000),
    },
    split: { child: pick },
    setMergeSplit: { value: fc.boolean() },
    setGravity: { value: gravity },
    random: {},
    save: {},
    restore: { saved: pick, from: fc.constantFrom('checkpoint', 'snapshot') },
  };
}

/** A sequence for `runCommand`: every call that changes a world, with steps, saves and restores. */
export function commands(given: CommandRanges = {}): Arbitrary<WorldCommand[]> {
  const fc = fastCheck();
  const ranges = readRanges(given, 'body', 'maxLength', 'weights');
  const { body: anyBody = body(ranges), maxLength = 40, weights } = given;
  readArbitrary('body', anyBody);
  const byOp = partsByOp(ranges, anyBody);
  if (weights !== undefined) readOptions('weights', weights, Object.keys(byOp));
  const choices = Object.entries(byOp).map(([op, parts]) => ({
    weight: weights ? readInteger(`weights.${op}`, weights[op] ?? 0, 0, 1_000_000) : (WEIGHTS[op] ?? 1),
    arbitrary: fields<WorldCommand>({ op: fc.constant(op), ...parts }),
  }));
  if (choices.every(({ weight }) => weight === 0)) {
    throw new CairnError('invalid-argument', 'weights must give at least one op a weight over 0.');
  }
  // A bias toward small numbers would pick the first ops and the first bodies.
  const command = fc.noBias(fc.oneof(...choices.filter(({ weight }) => weight > 0)));
  return fc.array(command, { maxLength: readInteger('maxLength', maxLength, 0, 100_000), size: 'max' });
}
