// The parts from which every joint is built: a row along or about a direction, and four things that a row can ask.

import { FULL_TURN } from '../../fixed/angle.js';
import { bitLength, clamp, FIXED_ONE, shift, twoTo } from '../../fixed/rounding.js';
import { crossUnit, store, Vector, ZERO } from '../../fixed/vector.js';
import { divide, multiplyDivide, multiplyShift } from '../../fixed/wide.js';
import { MASS_BITS } from '../constants.js';
import { SLOT } from '../solver/memory.js';
import { DRIVE, LIMIT, LINKAGE, RIGID, ROW, rowAt, SERVO_DRIVE } from './memory.js';
import { JOINT, JOINT_IMPULSE_BITS, LIMITS, MOTOR, SERVO } from './table.js';

/** 4096 m/s: a stop further away than this in a sub-step acts as if it were there. */
const FAR = 0x1_0000_0000;
export const NO_EFFORT_LIMIT = 0x1_0000_0000_0000;
const MOST_COMPLIANCE = 0x4_0000_0000_0000;

const moment = new Vector();

/**
 * mantissa × 2^exponent, or `most` if that is less.
 * @inline
 */
export function cappedShift(mantissa: number, exponent: number, most: number): number {
  return mantissa > 0 && bitLength(mantissa) + exponent > 50 ? most : Math.min(shift(mantissa, twoTo(exponent)), most);
}

/** Writes the rows of one joint. Each call of `along` or `about` starts a row, and the next call says what it asks. */
export class JointParts {
  rows = new Float64Array(0);
  slots = new Float64Array(0);
  jointData = new Float64Array(0);
  substepRate = 0;
  private linkage = 0;
  private joint = 0;
  private row = 0;
  /** From m or rad to the row's own unit, which is m: an angle is taken at a lever of 2^sizeExponent. */
  private unitExponent = 0;

  begin(linkage: number): void {
    this.linkage = linkage;
    this.joint = this.rows[linkage + LINKAGE.joint] | 0;
    this.rows[linkage + LINKAGE.rowCount] = 0;
    this.rows[linkage + LINKAGE.rigidCount] = 0;
  }

  /** Speed = direction · (vB + ωB × armB − vA − ωA × armA). */
  along(direction: Vector, armA: Vector, armB: Vector): this {
    this.startRow(direction, 0);
    this.writeSide(0, direction, crossUnit(moment, armA, direction), 0);
    this.writeSide(1, direction, crossUnit(moment, armB, direction), 0);
    return this;
  }

  /** Speed = direction · (ωB − ωA). */
  about(direction: Vector): this {
    const sizeExponent = this.rows[this.linkage + LINKAGE.sizeExponent] | 0;
    this.startRow(direction, sizeExponent);
    this.rows[this.row + ROW.isAngular] = 1;
    this.writeSide(0, ZERO, direction, sizeExponent - 4);
    this.writeSide(1, ZERO, direction, sizeExponent - 4);
    return this;
  }

  /** Keeps `error`, in m or rad, at zero. */
  hold(error: number): void {
    const speed = this.speedToCover(-error);
    this.ask(this.rows[this.linkage + LINKAGE.rigidCount]++, RIGID, speed, speed);
  }

  /** As `hold`, but it does not give under a steady load. It counts as a motor, so it comes after the rigid rows. */
  holdByServo(role: number, error: number): void {
    this.ask(role, SERVO_DRIVE, this.speedToCover(-error), FAR);
  }

  /** Keeps `position` within the limits that start at `column`. */
  limit(role: number, column: number, position: number): void {
    const at = this.joint + column;
    const { jointData } = this;
    this.ask(
      role,
      LIMIT,
      this.speedToCover(jointData[at + LIMITS.min] - position),
      this.speedToCover(jointData[at + LIMITS.max] - position),
    );
  }

  /** Runs the motor that starts at `column`. */
  drive(role: number, column: number, position: number): void {
    const at = this.joint + column;
    const { jointData } = this;
    const speed = shift(jointData[at + MOTOR.speed], twoTo(this.unitExponent));
    // A servo's aim depends on how hard it can brake, so `aimServo` finishes it once the couplings are known.
    if (jointData[at + MOTOR.mode] === SERVO)
      this.ask(role, SERVO_DRIVE, this.speedToCover(jointData[at + MOTOR.target] - position), speed);
    else this.ask(role, DRIVE, speed, speed);
    this.setEffort(at + MOTOR.effort);
  }

  /** Resists all motion with the effort of the motor that starts at `column`. */
  brake(role: number, column: number): void {
    this.ask(role, DRIVE, 0, 0);
    this.setEffort(this.joint + column + MOTOR.effort);
  }

  /**
   * The joint's spring, stretched by `stretch`. Implicit Euler gives speed + β × stretch ÷ h + γ × impulse = 0, with
   * β = hω ÷ (2ζ + hω) and γ = 1 ÷ (m hω (2ζ + hω)).
   */
  spring(role: number, stretch: number): void {
    const { jointData, joint, rows, linkage } = this;
    const phase = clamp(
      multiplyDivide(jointData[joint + JOINT.springHertz], FULL_TURN, this.substepRate * FIXED_ONE),
      128,
      32 * FIXED_ONE,
    );
    const sum = 2 * jointData[joint + JOINT.springDampingRatio] + phase;
    const speed = multiplyDivide(this.speedToCover(-stretch), phase, sum);
    this.ask(role, DRIVE, speed, speed);
    const perInertia = divide(twoTo(52), Math.max(jointData[joint + JOINT.springInertia], 1));
    const perPhase = multiplyDivide(perInertia, twoTo(18), phase);
    const exponent =
      rows[linkage + LINKAGE.massExponent] -
      MASS_BITS +
      2 * this.unitExponent -
      jointData[joint + JOINT.springInertia + 1];
    rows[this.row + ROW.compliance] = cappedShift(
      multiplyDivide(perPhase, twoTo(22), sum),
      exponent - 32,
      MOST_COMPLIANCE,
    );
  }

  private speedToCover(distance: number): number {
    const speed = clamp(distance, -FAR, FAR) * this.substepRate;
    return clamp(shift(speed, twoTo(this.unitExponent)), -FAR, FAR);
  }

  private setEffort(at: number): void {
    const { jointData, rows } = this;
    const exponent =
      jointData[at + 1] +
      MASS_BITS +
      JOINT_IMPULSE_BITS -
      rows[this.linkage + LINKAGE.massExponent] -
      this.unitExponent;
    rows[this.row + ROW.effort] = cappedShift(
      multiplyDivide(jointData[at], 1, this.substepRate),
      exponent,
      NO_EFFORT_LIMIT,
    );
  }

  private ask(role: number, kind: number, low: number, high: number): void {
    const { rows, row } = this;
    rows[row + ROW.role] = role;
    rows[row + ROW.kind] = kind;
    rows[row + ROW.low] = low;
    rows[row + ROW.high] = high;
    rows[row + ROW.compliance] = 0;
    rows[row + ROW.effort] = NO_EFFORT_LIMIT;
  }

  private startRow(direction: Vector, unitExponent: number): void {
    this.row = rowAt(this.linkage, this.rows[this.linkage + LINKAGE.rowCount]++ | 0);
    this.unitExponent = unitExponent;
    this.rows[this.row + ROW.isAngular] = 0;
    store(this.rows, this.row + ROW.direction, direction);
  }

  /** `linear` has 24 fractional bits, and `angular` × 2^exponent is in metres. */
  private writeSide(side: number, linear: Vector, angular: Vector, exponent: number): void {
    const { rows, slots } = this;
    const slot = rows[this.linkage + LINKAGE.slotA + side] | 0;
    const jacobian = this.row + ROW.jacobian + 6 * side;
    const response = this.row + ROW.response + 6 * side;
    const sign = 2 * side - 1;
    const scale = sign * twoTo(exponent) * slots[slot + SLOT.sizeScale];
    rows[jacobian] = shift(linear.x, sign / 16);
    rows[jacobian + 1] = shift(linear.y, sign / 16);
    rows[jacobian + 2] = shift(linear.z, sign / 16);
    rows[jacobian + 3] = shift(angular.x, scale);
    rows[jacobian + 4] = shift(angular.y, scale);
    rows[jacobian + 5] = shift(angular.z, scale);
    for (let index = 0; index < 3; index++) {
      rows[response + index] = shift(rows[jacobian + index] * slots[slot + SLOT.inverseMass + index], 1 / FIXED_ONE);
      let sum = 0;
      for (let column = 0; column < 3; column++) {
        sum += multiplyShift(
          slots[slot + SLOT.inverseInertia + 3 * index + column],
          rows[jacobian + 3 + column],
          slots[slot + SLOT.inertiaScale],
        );
      }
      rows[response + 3 + index] = sum;
    }
  }
}
