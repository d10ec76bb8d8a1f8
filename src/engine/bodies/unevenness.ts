// What the mean damping and gravity scale of a group leave out, in the form that solver/uneven.ts uses.
//
// The members' damping forces add up to a damper at one point, the centre of drag, and three dampers of spin about
// axes at right angles. Their weights add up to the mean at the centre of mass, and a torque.
import { bigBitLength, bigDivide, bigMax, bigShift } from '../../fixed/big.js';
import { storeQuaternion } from '../../fixed/quaternion.js';
import { type BigVector, fromBigVector, mapEntries, principalAxes, type Tensor } from '../../fixed/tensor.js';
import { shiftBy, store, Vector } from '../../fixed/vector.js';
import { FIXED_BITS } from '../constants.js';
import type { Engine } from '../engine.js';
import { BODY } from '../tables.js';
import { AREA_BITS } from './mass.js';

/** In the root's axes. Each is left out where the means tell all. */
export interface Unevenness {
  /** m: from the centre of mass to the centre of drag, Σ m c r ÷ Σ m c. */
  readonly dragArm?: Vector;
  /** m²/s, with SPIN_DRAG_BITS: the torque per unit of mass and spin, about the centre of drag. */
  readonly spinDrag?: Tensor;
  /** m, with AREA_BITS: Σ m s r ÷ Σ m about the centre of mass, where s is the gravity scale. */
  readonly gravityMoment?: BigVector;
}

// Bits of BODY.unevenness.
export const UNEVEN_DRAG = 1;
export const UNEVEN_SPIN_DRAG = 2;
export const UNEVEN_GRAVITY = 4;

const SPIN_DRAG_BITS = AREA_BITS + FIXED_BITS;
const MOMENT_BITS = 24;
const MAX_SOFTNESS = 1n << 51n;

/** numerator × 2^exponent ÷ drag; or 0, for no damper, if it is too soft to matter. */
function softnessOf(numerator: bigint, exponent: number, drag: bigint): number {
  if (drag <= 0n) return 0;
  const softness = bigDivide(bigShift(numerator, exponent), drag);
  return softness > MAX_SOFTNESS ? 0 : Number(bigMax(softness, 1n));
}

/** The root's other totals must be up to date. */
export function setUnevenness(engine: Engine, root: number, { dragArm, spinDrag, gravityMoment }: Unevenness): void {
  const { data } = engine.bodies;
  const mass = BigInt(data[root + BODY.totalMass]);
  const massExponent = data[root + BODY.massExponent];
  const sizeExponent = data[root + BODY.sizeExponent];
  const rate = BigInt(engine.substepRate);
  if (dragArm) {
    const drag = mass * BigInt(data[root + BODY.totalLinearDamping]);
    data[root + BODY.unevenness] |= UNEVEN_DRAG;
    store(data, root + BODY.dragArm, shiftBy(new Vector(), dragArm, -sizeExponent));
    data[root + BODY.dragSoftness] = softnessOf(rate, massExponent + 2 * FIXED_BITS, drag);
  }
  if (spinDrag) {
    const { moments, rotation } = principalAxes(spinDrag);
    const exponent = massExponent + 2 * sizeExponent + SPIN_DRAG_BITS - data[root + BODY.inertiaExponent];
    data[root + BODY.unevenness] |= UNEVEN_SPIN_DRAG;
    storeQuaternion(data, root + BODY.spinDragRotation, rotation);
    for (let axis = 0; axis < 3; axis++)
      data[root + BODY.spinDragSoftness + axis] = softnessOf(rate, exponent, mass * moments[axis]);
  }
  if (gravityMoment) {
    const guardBits = 40;
    const moment = mapEntries(gravityMoment, (entry) => bigDivide(bigShift(entry * mass, guardBits), rate));
    const droppedBits = Math.max(...moment.map(bigBitLength)) - MOMENT_BITS;
    data[root + BODY.unevenness] |= UNEVEN_GRAVITY;
    store(data, root + BODY.gravityMoment, fromBigVector(mapEntries(moment, (entry) => bigShift(entry, -droppedBits))));
    data[root + BODY.gravityMomentExponent] = droppedBits - guardBits - AREA_BITS - massExponent - sizeExponent;
  }
}
