import { layout } from '../../../state/schema.js';

/** 1 in the format of friction coefficients in the solver. */
export const FRICTION_ONE = 0x1_0000;

/** The start of a set of rows that are solved together. */
export const PART = layout({
  /** Shifts from response × impulse to a body's velocity. They hold the ratio of the masses, and are 0 for a body that is not dynamic. */
  scaleA: 1,
  scaleB: 1,
  /** The largest impulse whose products are exact. */
  limit: 1,
  /** A power of two by which this block's unit of impulse exceeds the contact's. It is 1 unless an axis is locked. */
  boost: 1,
});

/** The linear half of a row: its direction, and each body's change of velocity for a unit impulse along it. */
export const LINEAR = layout({ jacobian: 3, invMassJtA: 3, invMassJtB: 3, /** See `driftOf`. */ drift: 1 });

/** The angular half of a row: how each body's spin moves the row, and how a unit impulse changes that spin. */
export const ANGULAR = layout({ jacobianA: 3, invMassJtA: 3, jacobianB: 3, invMassJtB: 3 });

export const POINT = layout({
  angular: ANGULAR.stride,
  effectiveMass: 1,
  /** The share of the rigid impulse that the spring gives, in the format of masses. */
  massScale: 1,
  impulse: 1,
  /** The separation, as the speed that would close it in one sub-step. */
  separation: 1,
  /** How impulses at the three points before this one move it. */
  offDiagonalK: 3,
  /** The twisting impulse that a unit impulse here can hold. */
  twistCoefficient: 1,
  /** The speed along the normal before the solve; negative when closing. */
  initialSpeed: 1,
});

/** Two rows whose impulse is limited to a circle: friction, or rolling resistance. */
export const FRICTION = layout({
  part: PART.stride,
  linear1: LINEAR.stride,
  angular1: ANGULAR.stride,
  linear2: LINEAR.stride,
  angular2: ANGULAR.stride,
  impulse1: 1,
  impulse2: 1,
  /** Of the two impulses, over the sub-steps. */
  sums: 2,
  /** The impulse that a unit normal impulse can hold. */
  coefficient: 1,
  /** The inverse of the 2×2 coupling, and a plain mass that is safe in every direction. */
  mass11: 1,
  mass12: 1,
  mass22: 1,
  slidingMass: 1,
});

/** Friction about the normal. */
export const TWIST = layout({ part: PART.stride, angular: ANGULAR.stride, effectiveMass: 1, impulse: 1 });

/** One manifold. Its points follow it, and then whichever of the other blocks it has. */
export const CONTACT_CONSTRAINT = layout({
  part: PART.stride,
  linear: LINEAR.stride,
  bodyA: 1,
  bodyB: 1,
  pointsEnd: 1,
  /** A shift: see CONTACT_SPRING. */
  biasRate: 1,
  friction: 1,
  twist: 1,
  rolling: 1,
  /** The sum of the points' impulses, and the twisting impulse that they can hold. */
  normalImpulse: 1,
  twistLimit: 1,
  /** The same summed over the sub-steps. */
  normalImpulseSum: 1,
  /** Whether any point has had an impulse in this step. */
  wasPressed: 1,
  restitution: 1,
  contact: 1,
  manifold: 1,
  massExponent: 1,
  /** With 24 fractional bits. */
  tangent1: 3,
  tangent2: 3,
});

/** @inline */
export function firstPointOf(constraint: number): number {
  return constraint + CONTACT_CONSTRAINT.stride;
}
