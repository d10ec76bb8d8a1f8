// A contact constraint as the solver holds it for one step. It has up to four parts: the normal equations of its points,
// and friction against sliding, twisting and rolling.
import { layout } from '../../../state/schema.js';

/** 1 in the format of friction coefficients in the solver. */
export const FRICTION_ONE = 0x1_0000;

/** The start of a part: equations that are solved together, with one unit of impulse. */
export const PART = layout({
  /** Shifts from M⁻¹Jᵀ λ to a body's velocity. They hold the ratio of the masses, and are 0 for a body that is not dynamic. */
  scaleA: 1,
  scaleB: 1,
  /** The largest impulse whose products are exact. */
  limit: 1,
  /** A power of two by which this part's unit of impulse exceeds the contact's. It is 1 unless an axis is locked. */
  boost: 1,
});

/** The linear Jacobian of an equation, which is B's and the negative of A's, with each body's M⁻¹Jᵀ. */
export const LINEAR = layout({ jacobian: 3, invMassJtA: 3, invMassJtB: 3, /** See `driftOf`. */ drift: 1 });

/** The angular Jacobian of each body, ±r × direction, with its M⁻¹Jᵀ. */
export const ANGULAR = layout({ jacobianA: 3, invMassJtA: 3, jacobianB: 3, invMassJtB: 3 });

export const POINT = layout({
  angular: ANGULAR.stride,
  effectiveMass: 1,
  /** The share of the rigid impulse that the spring gives, in the format of masses. */
  massScale: 1,
  impulse: 1,
  /** C ÷ h: the speed that would close the gap in one sub-step. */
  separation: 1,
  /** The entries of K between this point and the three before it, nearest first. */
  offDiagonalK: 3,
  /** The twisting impulse that a unit normal impulse here can hold. */
  twistCoefficient: 1,
});

/** A friction constraint, against sliding or rolling: two equations whose impulse is limited to a circle. */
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
  /** μ: the impulse that a unit normal impulse can hold. */
  coefficient: 1,
  /** K⁻¹, and one mass that is safe in every direction. */
  mass11: 1,
  mass12: 1,
  mass22: 1,
  slidingMass: 1,
});

/** Friction about the normal. */
export const TWIST = layout({ part: PART.stride, angular: ANGULAR.stride, effectiveMass: 1, impulse: 1 });

/** One manifold. It starts its normal part: the points follow, and then whichever other parts it has. */
export const CONTACT_CONSTRAINT = layout({
  part: PART.stride,
  linear: LINEAR.stride,
  bodyA: 1,
  bodyB: 1,
  pointsEnd: 1,
  /** In half sub-steps: when it was prepared. */
  birth: 1,
  /** m/s of closing from which a hit is an impact; 0 if none is. */
  minImpactSpeed: 1,
  /** The least of its separations so far. */
  minSeparation: 1,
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
  /** 2^level. */
  storedScale: 1,
  /** With 24 fractional bits. */
  tangent1: 3,
  tangent2: 3,
  /** The next in the lists of bodies A and B. Those lists pass over one that has been replaced. */
  next: 2,
  isReplaced: 1,
  /** See `easeOverlap`. */
  isWedged: 1,
  /** Where its last part ends. */
  end: 1,
  /** See `isNearAt`. */
  nearSeparation: 1,
  /** Its place in the queue of impacts, the instant of the impact that it was found for, and that impact's stamp. */
  impactKey: 1,
  struckAt: 1,
  /** Whether one side is a mesh or a height field. */
  hasSurface: 1,
  joinedAt: 1,
  /** Of an impact's copy. */
  original: 1,
});

/** @inline */
export function firstPointOf(constraint: number): number {
  return constraint + CONTACT_CONSTRAINT.stride;
}

/** It is in no queue, and was found for no impact. */
export const UNSCHEDULED = -1;

/** A separation past any that can close within a tick, at any level. */
export const MAX_KEPT_SEPARATION = 0x1000_0000_0000;
