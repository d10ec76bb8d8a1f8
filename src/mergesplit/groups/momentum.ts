// The motion that keeps linear and angular momentum when free bodies become one.
import { loadTwist, poseOf, Twist, totalCenterOf } from '../../engine/bodies/motion.js';
import { FIXED_BITS } from '../../engine/constants.js';
import { BODY } from '../../engine/tables.js';
import { bigDivide } from '../../fixed/big.js';
import { Pose } from '../../fixed/pose.js';
import {
  addScaled,
  adjugateOf,
  applyTensor,
  type BigVector,
  bigCross,
  fromBigVector,
  mapEntries,
  rotateTensor,
  type Tensor,
  toBigVector,
} from '../../fixed/tensor.js';
import { copy, Vector } from '../../fixed/vector.js';
import type { MergeState } from '../state.js';
import { totalDynamics } from './ledger.js';

/** A dynamic root with all that it carries, in world axes. */
export interface Mover {
  readonly mass: bigint;
  readonly center: BigVector;
  readonly gyration: Tensor;
  readonly velocity: BigVector;
  readonly spin: BigVector;
}

export function moverOf(state: MergeState, root: number): Mover {
  const { engine } = state;
  const { mass, gyration } = totalDynamics(state, root);
  const { linear, angular } = loadTwist(new Twist(), engine.bodies.data, root + BODY.velocity);
  return {
    mass: BigInt(mass),
    center: toBigVector(totalCenterOf(new Vector(), engine, root)),
    gyration: rotateTensor(gyration, poseOf(new Pose(), engine, root).rotation),
    velocity: toBigVector(linear),
    spin: toBigVector(angular),
  };
}

/** For each entry of a tensor, the two axes that it couples, as bits. */
const COUPLED_AXES = [0, 0, 0, 0b011, 0b101, 0b110];

/**
 * The motion of `whole`, which is made of `parts`. Each of its six numbers is rounded once. The spin about an axis in
 * `rotationLocks` is the caller's to clear: momentum about the others is kept without it.
 */
export function sharedTwist(whole: Mover, parts: readonly Mover[], rotationLocks: number): Twist {
  const zero: BigVector = [0n, 0n, 0n];
  const momentum = parts.reduce((sum, part) => addScaled(sum, part.velocity, part.mass), zero);
  const velocity = mapEntries(momentum, (entry) => bigDivide(entry, whole.mass));
  let angularMomentum = zero;
  for (const part of parts) {
    // Against the common velocity, so that the rounding of the centre cannot turn speed into spin.
    const orbit = bigCross(addScaled(part.center, whole.center, -1n), addScaled(part.velocity, velocity, -1n));
    const perMass = addScaled(applyTensor(part.gyration, part.spin), orbit, 1n << BigInt(FIXED_BITS));
    angularMomentum = addScaled(angularMomentum, perMass, part.mass);
  }
  const gyration = mapEntries(whole.gyration, (entry, index) => (COUPLED_AXES[index] & rotationLocks ? 0n : entry));
  const { adjugate, determinant } = adjugateOf(gyration);
  const spin = mapEntries(applyTensor(adjugate, angularMomentum), (entry) =>
    bigDivide(entry, determinant * whole.mass),
  );
  const twist = new Twist();
  copy(twist.linear, fromBigVector(velocity));
  copy(twist.angular, fromBigVector(spin));
  return twist;
}
