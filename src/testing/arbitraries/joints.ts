// Arbitraries for joints and their controls.
import type { JointType } from '../../world/joint/definitions.js';
import type { Arbitrary } from '../fast-check.js';
import { fastCheck } from '../fast-check.js';
import { fields, number, rareParts } from './numbers.js';

function controls(): Record<'speed' | 'servo' | 'spring' | 'range' | 'cone' | 'steering', Arbitrary<unknown>> {
  const fc = fastCheck();
  return {
    speed: fields({ speed: number(-5, 5) }),
    servo: fields({ target: number(-1, 1), speed: number(0, 5) }),
    spring: fields({ hertz: number(0.01, 1000, { log: true }), dampingRatio: fc.constantFrom(0, 1, 100) }),
    range: fc.constantFrom([-0.2, 0.4], [0, 0], { max: 1 }),
    cone: fc.constant({ cone: 0.5, twist: [-0.3, 0.3] }),
    steering: number(-1, 1),
  };
}

/** The values of a joint's setters. Not every type of joint takes each. */
export function jointValues(): Record<string, Arbitrary<unknown>> {
  const fc = fastCheck();
  const { speed, servo, spring, range, cone, steering } = controls();
  return {
    enabled: fc.boolean(),
    motor: fc.option(fc.oneof(speed, servo)),
    spring: fc.option(spring),
    limits: fc.option(fc.oneof(range, cone)),
    steering: fc.option(steering),
  };
}

/** The options of a joint, but for its bodies. */
export function jointOptions(anchor: Arbitrary<number[]>): Arbitrary<unknown> {
  const fc = fastCheck();
  const { speed, servo, spring, range, cone } = controls();
  const motor = fc.oneof(speed, servo);
  const byType: Record<JointType, Record<string, Arbitrary<unknown>>> = {
    ball: { motor, spring, limits: cone },
    hinge: { motor, spring, limits: range },
    slider: { motor, spring, limits: range },
    lock: {},
    distance: { motor, spring, limits: range },
    wheel: { motor: speed, spring, limits: range, steering: fc.constant(true) },
  };
  const joints = Object.entries(byType).map(([type, own]) =>
    fields({
      type: fc.constant(type),
      axis: fc.constantFrom([1, 0, 0], [1, 0, 2]),
      ...rareParts({ ...own, anchor, breakForce: number(1e-3, 1e9, { log: true }) }),
      collide: fc.constantFrom(undefined, true),
    }),
  );
  return fc.oneof({ withCrossShrink: true }, ...joints);
}
