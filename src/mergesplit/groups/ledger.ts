// The books of a group: exact sums over its children, in the parent's frame. A merge adds a child's terms and a split
// subtracts the same terms, so order does not matter and nothing drifts. Mass properties and momentum follow from them:
//   M = Σ m,   c = Σ m r / M,   I = Σ (R Iᵢ Rᵀ + m (|r|² E − r rᵀ)) − M (|c|² E − c cᵀ)   (the parallel-axis theorem)

import { type Dynamics, ownDynamics } from '../../engine/bodies/dynamics.js';
import { type Moments, momentsAt, propertiesOf } from '../../engine/bodies/mass.js';
import { loadTwist, poseOf, Twist, totalCenterOf } from '../../engine/bodies/motion.js';
import { FIXED_BITS } from '../../engine/constants.js';
import type { Engine } from '../../engine/engine.js';
import { localPoseOf } from '../../engine/lifecycle/carrying.js';
import type { BodyRow } from '../../engine/tables.js';
import { BODY, DYNAMIC, STATIC } from '../../engine/tables.js';
import { bigAbs, bigDivide } from '../../fixed/big.js';
import { Pose } from '../../fixed/pose.js';
import {
  addScaled,
  adjugateOf,
  applyTensor,
  type BigVector,
  bigCross,
  fromBigVector,
  mapEntries,
  pointInertia,
  rotateTensor,
  type Tensor,
  toBigVector,
  ZERO_TENSOR,
} from '../../fixed/tensor.js';
import { copy, Vector } from '../../fixed/vector.js';
import type { GroupRow } from '../state.js';
import { GROUP, LEDGER_ENTRIES, LIMBS, type MergeState } from '../state.js';

/**
 * With c the linear damping, a the angular damping, s the gravity scale and r a member's centre of mass:
 * mass, first moment (3) and second moment (6); Σ m c, Σ m c r (3) and Σ m (a gyration + c (|r|² E − r rᵀ)) (6);
 * Σ m s and Σ m s r (3); and Σ m a.
 */
export type Ledger = readonly bigint[];

const EMPTY_LEDGER: Ledger = Array.from({ length: LEDGER_ENTRIES }, () => 0n);

const LIMB_BITS = 48;
/** For each entry of a tensor, the two axes that it couples, as bits. */
const COUPLED_AXES = [0, 0, 0, 0b011, 0b101, 0b110];
// Where the parts of a ledger start.
const [MASS, DRAG, WEIGHT, ANGULAR_DRAG] = [0, 10, 20, 24];

/** The terms of a body that has this pose in the ledger's frame. */
export function termsOf(engine: Engine, body: BodyRow, pose: Pose): Ledger {
  const dynamics = ownDynamics(engine, body);
  const { mass, first, second } = momentsAt(dynamics, pose);
  const { linearDamping, angularDamping, gravityScale } = dynamics;
  const [linear, angular, scale] = [linearDamping, angularDamping, gravityScale].map(BigInt);
  // Linear damping acts at the member's centre, so its own inertia goes by its angular damping instead.
  const ownInertia = linear === angular ? ZERO_TENSOR : rotateTensor(dynamics.gyration, pose.rotation);
  const spinDrag = second.map((entry, index) => entry * linear + ownInertia[index] * mass * (angular - linear));
  const times = (factor: bigint): bigint[] => [mass, ...first].map((entry) => entry * factor);
  return [mass, ...first, ...second, ...times(linear), ...spinDrag, ...times(scale), mass * angular];
}

export function addTerms(ledger: Ledger, terms: Ledger, sign: 1n | -1n): Ledger {
  return ledger.map((entry, index) => entry + sign * terms[index]);
}

/** A root's ledger, summed afresh. That of a static one is in the world's frame. */
export function sumChildren(engine: Engine, root: BodyRow): Ledger {
  const poseInLedger = (child: BodyRow): Pose =>
    engine.typeOf(root) === STATIC ? poseOf(new Pose(), engine, child) : localPoseOf(engine, child);
  return engine.childrenOfBody
    .sorted(root)
    .reduce((sum, child) => addTerms(sum, termsOf(engine, child, poseInLedger(child)), 1n), EMPTY_LEDGER);
}

export function readLedger({ groups }: MergeState, group: GroupRow): Ledger {
  return EMPTY_LEDGER.map((_, entry) => {
    let value = 0n;
    for (let limb = LIMBS - 1; limb >= 0; limb--) {
      value = (value << BigInt(LIMB_BITS)) + BigInt(groups.get(group, GROUP.ledger + entry * LIMBS + limb));
    }
    return value;
  });
}

export function writeLedger({ groups }: MergeState, group: GroupRow, ledger: Ledger): void {
  const data = groups.edit(group);
  ledger.forEach((value, entry) => {
    for (let limb = 0; limb < LIMBS; limb++) {
      const rest = value >> BigInt(limb * LIMB_BITS);
      // The top limb keeps the sign.
      data[group + GROUP.ledger + entry * LIMBS + limb] = Number(
        limb === LIMBS - 1 ? rest : BigInt.asUintN(LIMB_BITS, rest),
      );
    }
  });
}

function firstMomentAt(ledger: Ledger, part: number): BigVector {
  return [ledger[part + 1], ledger[part + 2], ledger[part + 3]];
}

function momentsIn(ledger: Ledger, part: number): Moments {
  const second = mapEntries(ZERO_TENSOR, (_, index) => ledger[part + 4 + index]);
  return { mass: ledger[part], first: firstMomentAt(ledger, part), second };
}

/** A part's first moment about the centre of mass, × the mass ÷ divisor; or nothing if that is zero. */
function offsetOf(ledger: Ledger, part: number, divisor: bigint): BigVector | undefined {
  if (divisor === 0n) return undefined;
  const offset = mapEntries(firstMomentAt(ledger, part), (entry, axis) =>
    bigDivide(entry * ledger[MASS] - ledger[part] * ledger[MASS + 1 + axis], divisor),
  );
  return offset.some((entry) => entry !== 0n) ? offset : undefined;
}

/** The drag on spin about the centre of drag, per unit mass; or nothing if it is the gyration times the mean damping. */
function spinDragOf(ledger: Ledger, gyration: Tensor, damping: bigint): Tensor | undefined {
  const { mass: drag, first, second } = momentsIn(ledger, DRAG);
  const shiftedOut = pointInertia(first);
  const spinDrag = mapEntries(second, (entry, index) =>
    drag === 0n ? bigDivide(entry, ledger[MASS]) : bigDivide(entry * drag - shiftedOut[index], drag * ledger[MASS]),
  );
  // The gyration is rounded, by up to half a unit.
  return spinDrag.some((entry, index) => bigAbs(entry - gyration[index] * damping) > damping) ? spinDrag : undefined;
}

function dynamicsOfLedger(ledger: Ledger): Dynamics {
  const mass = ledger[MASS];
  const properties = propertiesOf(momentsIn(ledger, MASS));
  const [linear, angular, scale] = [DRAG, ANGULAR_DRAG, WEIGHT].map((part) => bigDivide(ledger[part], mass));
  const dragArm = offsetOf(ledger, DRAG, mass * ledger[DRAG]);
  return {
    ...properties,
    linearDamping: Number(linear),
    angularDamping: Number(angular),
    gravityScale: Number(scale),
    dragArm: dragArm && fromBigVector(dragArm),
    spinDrag: spinDragOf(ledger, properties.gyration, angular),
    gravityMoment: offsetOf(ledger, WEIGHT, mass * mass),
  };
}

/** A root with its children, as the solver should see it. */
export function totalDynamics(state: MergeState, root: BodyRow): Dynamics {
  const { engine } = state;
  const group = state.groupOf(root);
  if (group === 0 || engine.typeOf(root) !== DYNAMIC) return ownDynamics(engine, root);
  return dynamicsOfLedger(addTerms(readLedger(state, group), termsOf(engine, root, new Pose()), 1n));
}

/** A dynamic root with all that it carries, in world axes. */
export interface MovingMass {
  readonly mass: bigint;
  readonly center: BigVector;
  readonly gyration: Tensor;
  readonly velocity: BigVector;
  readonly spin: BigVector;
}

export function movingMassOf(state: MergeState, root: BodyRow): MovingMass {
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

/**
 * The motion of `whole`, which is made of `parts`, as after a perfectly inelastic collision:
 *   v = Σ mᵢ vᵢ / M,   ω = I⁻¹ Σ (Iᵢ ωᵢ + mᵢ (cᵢ − c) × (vᵢ − v))
 * Each of its six numbers is rounded once. The spin about an axis in `rotationLocks` is the caller's to clear: momentum
 * about the others is kept without it.
 */
export function sharedTwist(whole: MovingMass, parts: readonly MovingMass[], rotationLocks: number): Twist {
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
