// Central friction, as in Box3D: a manifold has one friction constraint at its centre, one against twisting, and maybe
// one against rolling. With the normal n and the tangents t₁ and t₂:
//   sliding   J = (−t, −rA × t, t, rB × t)   |λ| ≤ μ Σ λn
//   twisting  J = (0, −n, 0, n)              |λ| ≤ Σ (μ × distance from the centre + rolling resistance) λn
//   rolling   J = (0, −t, 0, t)              |λ| ≤ rolling resistance × Σ λn
import { clamp, FIXED_ONE, shift } from '../../../fixed/rounding.js';
import {
  add,
  copy,
  crossUnit,
  divideBy,
  length,
  load,
  moveAlong,
  perpendicular,
  set,
  shiftBy,
  store,
  subtract,
  Vector,
  ZERO,
} from '../../../fixed/vector.js';
import { divide, multiplyDivide, multiplyFixed } from '../../../fixed/wide.js';
import { POINT_WIDTH, SEPARATION } from '../../collision/manifold/manifold.js';
import { MANIFOLD } from '../../collision/manifold/pool.js';
import { isLoaded } from '../../collision/manifold/warm-start.js';
import type { Engine } from '../../engine.js';
import { MASS_ONE, SOLVER_BODY } from '../solver-body.js';
import { type ContactContext, driftOf } from './context.js';
import { effectiveMassOf, type JacobianWriter } from './jacobian-writer.js';
import {
  ANGULAR,
  CONTACT_CONSTRAINT,
  FRICTION,
  FRICTION_ONE,
  firstPointOf,
  LINEAR,
  PART,
  POINT,
  TWIST,
} from './layout.js';

/** The weight in the centre of friction of a point that is as deep as the deepest. */
const FULL_WEIGHT = 64;
/** m/s. */
const STILL_SPEED = FIXED_ONE / 8;

const point = new Vector();
const offsetA = new Vector();
const offsetB = new Vector();
const direction = new Vector();

/** Writes the parts that follow a constraint's points, and returns where they end. */
export function prepareFriction(engine: Engine, context: ContactContext, constraint: number): number {
  const { records } = context.writer;
  const pointsEnd = records[constraint + CONTACT_CONSTRAINT.pointsEnd] | 0;
  let end = pointsEnd;
  const hasPoints = end > firstPointOf(constraint) + POINT.stride;
  // In a crowd, what is all but still and bore no load in the last tick does without friction for this one.
  const isIdle = context.isInCrowd && context.speed < STILL_SPEED && !isLoaded(engine, context.patch);
  const slides = context.frictionCoefficient > 0 && !isIdle;
  const rolls = context.rollingResistance > 0 && !isIdle;
  const twists = rolls || (slides && hasPoints);
  records[constraint + CONTACT_CONSTRAINT.friction] = slides ? end : 0;
  if (slides) end += FRICTION.stride;
  records[constraint + CONTACT_CONSTRAINT.twist] = twists ? end : 0;
  if (twists) end += TWIST.stride;
  records[constraint + CONTACT_CONSTRAINT.rolling] = rolls ? end : 0;
  if (rolls) end += FRICTION.stride;
  if (!twists)
    for (let at = firstPointOf(constraint); at < pointsEnd; at += POINT.stride)
      records[at + POINT.twistCoefficient] = 0;
  if (!slides && !rolls) return end;

  const { normal, tangent1, tangent2 } = context;
  store(records, constraint + CONTACT_CONSTRAINT.tangent1, perpendicular(tangent1, normal));
  store(records, constraint + CONTACT_CONSTRAINT.tangent2, crossUnit(tangent2, normal, tangent1));
  const meanSeparation = findCenter(context.frictionCenter, engine, context, hasPoints);
  if (slides) prepareSliding(engine, context, constraint, meanSeparation);
  if (twists) prepareTwist(engine, context, constraint);
  if (rolls) prepareRolling(context, constraint);
  return end;
}

/**
 * Sets `center` to the mean of the points, leaving out by degrees those that hover above the deepest. Returns their
 * mean separation by the same weights, in m.
 */
function findCenter(
  center: Vector,
  { manifolds }: Engine,
  { manifold, slop }: ContactContext,
  hasPoints: boolean,
): number {
  const { data } = manifolds;
  const first = manifold + MANIFOLD.points;
  load(center, data, first);
  if (!hasPoints) return data[first + SEPARATION];
  const level = Math.max(manifolds.separation(manifold), 0);
  let weights = 0;
  let separations = 0;
  set(center, 0, 0, 0);
  for (let at = first; at < first + data[manifold + MANIFOLD.pointCount] * POINT_WIDTH; at += POINT_WIDTH) {
    const height = clamp(data[at + SEPARATION] - level, 0, slop);
    const weight = height === 0 ? FULL_WEIGHT : FULL_WEIGHT - divide(FULL_WEIGHT * height, slop);
    set(center, center.x + weight * data[at], center.y + weight * data[at + 1], center.z + weight * data[at + 2]);
    weights += weight;
    separations += weight * data[at + SEPARATION];
  }
  divideBy(center, center, weights);
  return divide(separations, weights);
}

function prepareSliding(engine: Engine, context: ContactContext, constraint: number, meanSeparation: number): void {
  const { writer, normal, tangent1, tangent2, frictionCenter, slop } = context;
  const { records } = writer;
  const friction = records[constraint + CONTACT_CONSTRAINT.friction] | 0;
  // Both act at one point, which keeps angular momentum. Across a wide gap each stays by its own surface instead.
  // In a deep overlap, that of the deepest point could lie far outside a thin body.
  const separation = Math.max(engine.manifolds.separation(context.manifold), Math.min(meanSeparation, -2 * slop));
  const halfway = clamp(shift(separation, 1 / 2), -slop, slop);
  moveAlong(offsetB, add(offsetB, context.fromCenterB, frictionCenter), normal, -halfway);
  moveAlong(offsetA, add(offsetA, context.fromCenterA, frictionCenter), normal, halfway - separation);
  writer.beginPart(friction);
  writer.writeLinear(friction + FRICTION.linear1, shiftBy(direction, tangent1, -4));
  writer.writeAngular(friction + FRICTION.angular1, offsetA, offsetB, direction);
  writer.writeLinear(friction + FRICTION.linear2, shiftBy(direction, tangent2, -4));
  writer.writeAngular(friction + FRICTION.angular2, offsetA, offsetB, direction);
  records[friction + FRICTION.linear1 + LINEAR.drift] = driftOf(context, tangent1);
  records[friction + FRICTION.linear2 + LINEAR.drift] = driftOf(context, tangent2);
  finishFriction(writer, friction);
  records[friction + FRICTION.coefficient] = scaledCoefficient(
    records,
    constraint,
    friction,
    context.frictionCoefficient,
  );
}

/** A coefficient, as the ratio of a part's unit of impulse to the normal impulses' unit. */
function scaledCoefficient(records: Float64Array, constraint: number, part: number, coefficient: number): number {
  return shift(
    coefficient,
    ((FRICTION_ONE / FIXED_ONE) * records[constraint + PART.boost]) / records[part + PART.boost],
  );
}

/** The least radius of gyration of the bodies that move: a torque measured there has a K of about 1. */
function minGyrationRadius({ solverBodies, bodyA, bodyB }: JacobianWriter): number {
  const radiusA = solverBodies[bodyA + SOLVER_BODY.gyrationRadius];
  const radiusB = solverBodies[bodyB + SOLVER_BODY.gyrationRadius];
  return radiusA === 0 || radiusB === 0 ? radiusA + radiusB : Math.min(radiusA, radiusB);
}

/** A torque that is measured at this many radii of gyration has the largest K that the solver's products allow. */
const MAX_TORQUE_RADIUS = 32;

/** Whether one body's term of K stays within that at twice the radius. Its M⁻¹Jᵀ follows its Jacobian. */
function mayDouble(records: Float64Array, jacobian: number): boolean {
  const strength =
    records[jacobian] * records[jacobian + 3] +
    records[jacobian + 1] * records[jacobian + 4] +
    records[jacobian + 2] * records[jacobian + 5];
  return 4 * strength <= MAX_TORQUE_RADIUS * MAX_TORQUE_RADIUS * FIXED_ONE * FIXED_ONE;
}

/** Returns the radius at which a twist is measured: the points' spread, or less if a thin body turns easily that way. */
function writeTwistJacobian({ writer, normal }: ContactContext, twist: number, spread: number): number {
  const angular = twist + TWIST.angular;
  const minRadius = minGyrationRadius(writer);
  let radius = clamp(spread, minRadius, MAX_TORQUE_RADIUS * minRadius);
  writer.writeTorque(angular, shiftBy(direction, normal, -4), radius);
  while (
    radius < spread &&
    mayDouble(writer.records, angular + ANGULAR.jacobianA) &&
    mayDouble(writer.records, angular + ANGULAR.jacobianB)
  ) {
    radius = Math.min(2 * radius, spread);
    writer.writeTorque(angular, direction, radius);
  }
  return radius;
}

function prepareTwist({ manifolds: { data } }: Engine, context: ContactContext, constraint: number): void {
  const { writer } = context;
  const { records } = writer;
  const twist = records[constraint + CONTACT_CONSTRAINT.twist] | 0;
  const angular = twist + TWIST.angular;
  const pointsEnd = records[constraint + CONTACT_CONSTRAINT.pointsEnd] | 0;
  let spread = 0;
  let source = context.manifold + MANIFOLD.points;
  for (let at = firstPointOf(constraint); at < pointsEnd; at += POINT.stride, source += POINT_WIDTH) {
    const distance = length(subtract(point, load(point, data, source), context.frictionCenter));
    records[at + POINT.twistCoefficient] =
      multiplyFixed(context.frictionCoefficient, distance) + context.rollingResistance;
    spread = Math.max(spread, distance);
  }
  writer.beginPart(twist);
  const radius = writeTwistJacobian(context, twist, spread);
  if (writer.hasLocks) writer.boostPart(twist, writer.angularTermOfK(twist, angular, angular));
  writer.endPart(twist);
  const perRadius = divide(FIXED_ONE * FIXED_ONE, radius);
  for (let at = firstPointOf(constraint); at < pointsEnd; at += POINT.stride) {
    const coefficient = scaledCoefficient(
      records,
      constraint,
      twist,
      multiplyFixed(records[at + POINT.twistCoefficient], perRadius),
    );
    records[at + POINT.twistCoefficient] = coefficient;
  }
  records[twist + TWIST.effectiveMass] = effectiveMassOf(writer.angularTermOfK(twist, angular, angular));
}

function prepareRolling(context: ContactContext, constraint: number): void {
  const { writer, tangent1, tangent2 } = context;
  const { records } = writer;
  const friction = records[constraint + CONTACT_CONSTRAINT.rolling] | 0;
  const radius = minGyrationRadius(writer);
  writer.beginPart(friction);
  writer.writeLinear(friction + FRICTION.linear1, copy(direction, ZERO));
  writer.writeLinear(friction + FRICTION.linear2, direction);
  writer.writeTorque(friction + FRICTION.angular1, shiftBy(direction, tangent1, -4), radius);
  writer.writeTorque(friction + FRICTION.angular2, shiftBy(direction, tangent2, -4), radius);
  records[friction + FRICTION.linear1 + LINEAR.drift] = 0;
  records[friction + FRICTION.linear2 + LINEAR.drift] = 0;
  finishFriction(writer, friction);
  records[friction + FRICTION.coefficient] = scaledCoefficient(
    records,
    constraint,
    friction,
    multiplyDivide(context.rollingResistance, FIXED_ONE, radius),
  );
}

/** An entry of a friction constraint's 2×2 K. */
function frictionK(writer: JacobianWriter, friction: number, index: number, other: number): number {
  const width = FRICTION.linear2 - FRICTION.linear1;
  const linearTerm = writer.linearTermOfK(
    friction,
    friction + FRICTION.linear1 + index * width,
    friction + FRICTION.linear1 + other * width,
  );
  return (
    linearTerm +
    writer.angularTermOfK(
      friction,
      friction + FRICTION.angular1 + index * width,
      friction + FRICTION.angular1 + other * width,
    )
  );
}

function finishFriction(writer: JacobianWriter, friction: number): void {
  const { records } = writer;
  if (writer.hasLocks)
    writer.boostPart(friction, Math.max(frictionK(writer, friction, 0, 0), frictionK(writer, friction, 1, 1)));
  writer.endPart(friction);
  writeFrictionMasses(
    records,
    friction,
    frictionK(writer, friction, 0, 0),
    frictionK(writer, friction, 0, 1),
    frictionK(writer, friction, 1, 1),
  );
  records[friction + FRICTION.sums] = records[friction + FRICTION.sums + 1] = 0;
}

/** Inverts the 2×2 K by elimination. Where it is nearly singular, both equations get the sliding mass. */
function writeFrictionMasses(
  records: Float64Array,
  friction: number,
  first: number,
  cross: number,
  second: number,
): void {
  const slidingMass = effectiveMassOf(Math.max(first, second) + Math.abs(cross));
  const ratio = first < FIXED_ONE / 4 ? 0 : multiplyDivide(cross, FIXED_ONE, first);
  const remainder = second - multiplyFixed(cross, ratio);
  const isRegular = first >= FIXED_ONE / 4 && remainder >= FIXED_ONE / 4;
  const mass22 = isRegular ? effectiveMassOf(remainder) : slidingMass;
  const mass12 = isRegular ? -multiplyFixed(ratio, mass22) : 0;
  records[friction + FRICTION.slidingMass] = slidingMass;
  records[friction + FRICTION.mass22] = mass22;
  records[friction + FRICTION.mass12] = mass12;
  records[friction + FRICTION.mass11] = isRegular
    ? Math.min(effectiveMassOf(first) - multiplyFixed(ratio, mass12), 4 * MASS_ONE)
    : slidingMass;
}
