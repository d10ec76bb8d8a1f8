// The equilibrium test: whether one body's supports can hold it, if they stay where they are.
//
// It looks for reactions λ that cancel a load w, a force and a torque, and lie within Coulomb's friction cones:
//   Jᵀ λ + w = 0,   min ≤ λₙ ≤ max,   |λₜ| ≤ μ λₙ,   where a row of J is [d, r × d].
// The method is projected Gauss-Seidel on the residual, warm-started from the forces that the body has now. Units are
// those of support-contacts.ts.

import { clamp, FIXED_ONE, roundFixed } from '../../fixed/rounding.js';
import {
  add,
  capLength,
  copy,
  crossFixed,
  crossUnit,
  dotUnit,
  moveAlong,
  perpendicular,
  scaleByRatio,
  shiftBy,
  store,
  subtract,
  Vector,
  ZERO,
} from '../../fixed/vector.js';
import { divide, hypotenuse, multiplyFixed } from '../../fixed/wide.js';
import { grown } from '../../state/arrays.js';
import { layout } from '../../state/schema.js';
import { MAX_EQUILIBRIUM_ITERATIONS, STALL_ITERATIONS } from '../tuning.js';
import type { SupportContact, SupportSet } from './support-contacts.js';

const WRENCH = 6;
/** In half reaches of the body that bears it. */
const MAX_STOREY_ARM = 64 * FIXED_ONE;
/** The unknown force at one point. It has three rows of J: the normal, then two tangents. A step is 1 / |row|². */
const REACTION = layout({
  rows: 3 * WRENCH,
  normalStep: 1,
  tangentStep: 1,
  frictionCoefficient: 1,
  min: 1,
  max: 1,
  firstForces: 3,
  forces: 3,
});

const direction = new Vector();
const firstTangent = new Vector();
const secondTangent = new Vector();
const force = new Vector();
const moment = new Vector();
const earlierForce = new Vector();
const earlierTorque = new Vector();

export class EquilibriumTest {
  private reactions = new Float64Array(16 * REACTION.stride);
  private reactionsEnd = 0;
  /** What the forces that the body has now leave over. */
  readonly force = new Vector();
  readonly torque = new Vector();
  private readonly residual = new Float64Array(WRENCH);

  clear(): void {
    this.reactionsEnd = 0;
    copy(this.force, ZERO);
    copy(this.torque, ZERO);
  }

  /** Adds the forces of a support contact to the load. Its friction is shared among its points as its normal force is. */
  addLoad({ points, pointCount, normal, friction, normalForce }: SupportContact): void {
    for (let index = 0; index < pointCount && normalForce > 0; index++) {
      const point = points[index];
      if (point.normalForce === 0) continue;
      moveAlong(force, scaleByRatio(force, friction, point.normalForce, normalForce), normal, point.normalForce);
      add(this.force, this.force, force);
      add(this.torque, this.torque, crossFixed(moment, point.arm, force));
    }
  }

  /** Adds a share of what one body's forces leave over of its weight, as a load on a body that bears it, or on itself. */
  addImbalance(from: SupportSet, on: SupportSet, share: number): void {
    if (from.isRubble) return;
    copy(earlierForce, this.force);
    copy(earlierTorque, this.torque);
    moveAlong(this.force, ZERO, from.down, from.weight);
    copy(this.torque, ZERO);
    for (let index = 0; index < from.count; index++) this.addLoad(from.list[index]);
    for (let index = 0; index < from.count; index++) {
      // Friction against twisting bears what is left about a normal.
      const { normal, normalForce, pointCount } = from.list[index];
      if (normalForce > 0 && pointCount > 1) moveAlong(this.torque, this.torque, normal, -dotUnit(this.torque, normal));
    }
    const exponent = from.exponent - on.exponent;
    shiftBy(force, scaleByRatio(force, this.force, share, FIXED_ONE), exponent);
    shiftBy(moment, scaleByRatio(moment, this.torque, multiplyFixed(from.halfReach, share), on.halfReach), exponent);
    add(this.force, earlierForce, force);
    add(this.torque, earlierTorque, moment);
    scaleByRatio(direction, subtract(direction, from.center, on.center), FIXED_ONE, on.halfReach);
    add(this.torque, this.torque, crossFixed(moment, capLength(direction, MAX_STOREY_ARM), force));
  }

  /**
   * Lets each near point of a support contact push with anything from the share `minShare` of its force now, up to `max`.
   * Unless it `hasFriction`, its friction stays as it is.
   */
  addReactions(support: SupportContact, minShare: number, max: number, hasFriction = true): void {
    const { points, pointCount, normal, friction, normalForce } = support;
    crossUnit(secondTangent, normal, perpendicular(firstTangent, normal));
    this.reactions = grown(this.reactions, this.reactionsEnd + pointCount * REACTION.stride);
    const { reactions } = this;
    for (let index = 0; index < pointCount; index++) {
      const point = points[index];
      if (!point.isNear) continue;
      const reaction = this.reactionsEnd;
      this.reactionsEnd += REACTION.stride;
      const alongNormal = this.writeRow(reaction, point.arm, normal);
      const alongFirst = this.writeRow(reaction + WRENCH, point.arm, firstTangent);
      const alongSecond = this.writeRow(reaction + 2 * WRENCH, point.arm, secondTangent);
      reactions[reaction + REACTION.normalStep] = divide(FIXED_ONE * FIXED_ONE, alongNormal);
      reactions[reaction + REACTION.tangentStep] = divide(FIXED_ONE * FIXED_ONE, Math.max(alongFirst, alongSecond));
      reactions[reaction + REACTION.frictionCoefficient] = hasFriction ? support.frictionCoefficient : 0;
      reactions[reaction + REACTION.min] = roundFixed(point.normalForce * minShare);
      reactions[reaction + REACTION.max] = Math.max(max, point.normalForce);
      scaleByRatio(force, hasFriction ? friction : ZERO, point.normalForce, Math.max(normalForce, 1));
      reactions[reaction + REACTION.firstForces] = point.normalForce;
      reactions[reaction + REACTION.firstForces + 1] = dotUnit(force, firstTangent);
      reactions[reaction + REACTION.firstForces + 2] = dotUnit(force, secondTangent);
    }
  }

  /** Whether the reactions can cancel a load, on top of the forces that they have now, to within a tolerance. */
  holds(loadForce: Vector, loadTorque: Vector, tolerance: number): boolean {
    const { reactions, residual } = this;
    store(residual, 0, loadForce);
    store(residual, 3, loadTorque);
    for (let reaction = 0; reaction < this.reactionsEnd; reaction += REACTION.stride)
      for (let row = 0; row < 3; row++)
        reactions[reaction + REACTION.forces + row] = reactions[reaction + REACTION.firstForces + row];
    let previous = 0;
    for (let iteration = 0; iteration <= MAX_EQUILIBRIUM_ITERATIONS; iteration++) {
      const size =
        hypotenuse(residual[0], residual[1], residual[2]) + hypotenuse(residual[3], residual[4], residual[5]);
      if (size <= tolerance) return true;
      if (iteration % STALL_ITERATIONS === 0) {
        // What no longer shrinks is the part of the load that nothing can bear.
        if (iteration > 0 && 16 * size > 15 * previous) return false;
        previous = size;
      }
      for (let reaction = 0; reaction < this.reactionsEnd; reaction += REACTION.stride) this.relax(reaction);
    }
    return false;
  }

  /** Goes back to the first reaction, to add others or to take the forces that `holds` has found in the order of adding. */
  rewind(): void {
    this.reactionsEnd = 0;
  }

  /** Gives a support contact the forces that were found for it, and returns by how much they changed. */
  takeForces(support: SupportContact): number {
    const { reactions } = this;
    const { points, pointCount, normal, friction } = support;
    let [first, second, change] = [0, 0, 0];
    support.normalForce = 0;
    for (let index = 0; index < pointCount; index++) {
      if (!points[index].isNear) continue;
      const at = this.reactionsEnd + REACTION.forces;
      for (let row = 0; row < 3; row++)
        change += Math.abs(reactions[at + row] - reactions[this.reactionsEnd + REACTION.firstForces + row]);
      points[index].normalForce = reactions[at];
      support.normalForce += reactions[at];
      first += reactions[at + 1];
      second += reactions[at + 2];
      this.reactionsEnd += REACTION.stride;
    }
    moveAlong(friction, ZERO, perpendicular(firstTangent, normal), first);
    moveAlong(friction, friction, crossUnit(secondTangent, normal, firstTangent), second);
    return change;
  }

  /** Returns the row's squared length. */
  private writeRow(at: number, arm: Vector, unit: Vector): number {
    store(this.reactions, at, shiftBy(direction, unit, -4));
    store(this.reactions, at + 3, crossUnit(moment, arm, unit));
    return FIXED_ONE + roundFixed(moment.x * moment.x + moment.y * moment.y + moment.z * moment.z);
  }

  /** Solves one point's rows, and projects the result onto its friction cone. */
  private relax(reaction: number): void {
    const { reactions } = this;
    const normalForce = clamp(
      this.unclamped(reaction, 0, REACTION.normalStep),
      reactions[reaction + REACTION.min],
      reactions[reaction + REACTION.max],
    );
    this.setForce(reaction, 0, normalForce);
    const limit = roundFixed(normalForce * reactions[reaction + REACTION.frictionCoefficient]);
    const first = limit === 0 ? 0 : this.unclamped(reaction, 1, REACTION.tangentStep);
    const second = limit === 0 ? 0 : this.unclamped(reaction, 2, REACTION.tangentStep);
    const size = hypotenuse(first, second, 0);
    const share = size <= limit ? FIXED_ONE : divide(limit * FIXED_ONE, size);
    this.setForce(reaction, 1, roundFixed(first * share));
    this.setForce(reaction, 2, roundFixed(second * share));
  }

  /** λ − (row · residual) / |row|². */
  private unclamped(reaction: number, row: number, stepField: number): number {
    const { reactions, residual } = this;
    let along = 0;
    for (let index = 0; index < WRENCH; index++) along += reactions[reaction + row * WRENCH + index] * residual[index];
    return (
      reactions[reaction + REACTION.forces + row] - roundFixed(roundFixed(along) * reactions[reaction + stepField])
    );
  }

  private setForce(reaction: number, row: number, rowForce: number): void {
    const { reactions, residual } = this;
    const change = rowForce - reactions[reaction + REACTION.forces + row];
    reactions[reaction + REACTION.forces + row] = rowForce;
    for (let index = 0; index < WRENCH && change !== 0; index++)
      residual[index] += roundFixed(reactions[reaction + row * WRENCH + index] * change);
  }
}
