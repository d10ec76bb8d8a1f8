// The parts from which every joint is built: a row along or about a direction, and four things that a row can ask.

import { FULL_TURN } from '../../../fixed/angle.js';
import { clamp, FIXED_ONE, roundFixed, shift, twoTo, UNIT_ONE } from '../../../fixed/rounding.js';
import { capLength, copy, crossUnit, store, taxicabLength, Vector, ZERO } from '../../../fixed/vector.js';
import { divide, multiplyDivide, multiplyShift, squareRoot } from '../../../fixed/wide.js';
import { MASS_BITS } from '../../constants.js';
import { JOINT, JOINT_IMPULSE_BITS, LIMITS, MOTOR, SERVO } from '../../joint-table.js';
import { SLOT } from '../solver-body.js';
import { cappedShift, timesRatio } from './arithmetic.js';
import { DRIVE, FAR, LIMIT, LINKAGE, MAX_ARM, RIGID, ROW, rowAt, SERVO_DRIVE } from './layout.js';

const NO_EFFORT_LIMIT = 0x1_0000_0000_0000;
const MAX_COMPLIANCE = 0x4_0000_0000_0000;

/** An arm ÷ L under this can multiply W directly. A longer one is split in two digits. */
const SHORT_ARM = 1.5 * FIXED_ONE;

const moment = new Vector();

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
  unitExponent = 0;

  begin(linkage: number): void {
    this.linkage = linkage;
    this.joint = this.rows[linkage + LINKAGE.joint] | 0;
    this.rows[linkage + LINKAGE.rowCount] = 0;
    this.rows[linkage + LINKAGE.rigidCount] = 0;
    this.rows[linkage + LINKAGE.blockCount] = 0;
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
    const row = this.ask(this.rows[this.linkage + LINKAGE.rigidCount]++, RIGID);
    this.rows[row + ROW.low] = this.rows[row + ROW.error] = speedToCover(this, -error);
    this.closeBlock();
  }

  /** Has all rows so far solved as one. Only rigid rows and springs can be. */
  closeBlock(): void {
    this.rows[this.linkage + LINKAGE.blockCount] = this.rows[this.linkage + LINKAGE.rowCount];
  }

  /** As `hold`, but it does not give under a steady load. It counts as a motor, so it comes after the rigid rows. */
  holdByServo(role: number, error: number): void {
    const row = this.ask(role, SERVO_DRIVE);
    this.rows[row + ROW.low] = speedToCover(this, -error);
    this.rows[row + ROW.high] = FAR;
  }

  /** Keeps `position` within the limits that start at `column`. The row moves `gearing` ÷ 2^24 as fast as that does. */
  limit(role: number, column: number, position: number, gearing = UNIT_ONE): void {
    const at = this.joint + column;
    const { jointData, rows } = this;
    const row = this.ask(role, LIMIT);
    rows[row + ROW.low] = multiplyShift(
      speedToCover(this, jointData[at + LIMITS.min] - position),
      gearing,
      1 / UNIT_ONE,
    );
    rows[row + ROW.high] = multiplyShift(
      speedToCover(this, jointData[at + LIMITS.max] - position),
      gearing,
      1 / UNIT_ONE,
    );
  }

  /** Runs the motor that starts at `column`. */
  drive(role: number, column: number, position: number): void {
    const at = this.joint + column;
    const { jointData, rows } = this;
    const speed = shift(jointData[at + MOTOR.speed], twoTo(this.unitExponent));
    const isServo = jointData[at + MOTOR.mode] === SERVO;
    const row = this.ask(role, isServo ? SERVO_DRIVE : DRIVE);
    // A servo's aim depends on how hard it can brake, so `aimServo` finishes it once the couplings are known.
    rows[row + ROW.low] = isServo ? speedToCover(this, jointData[at + MOTOR.target] - position) : speed;
    rows[row + ROW.high] = speed;
    this.setEffort(at + MOTOR.effort);
  }

  /** Resists all motion with the effort of the motor that starts at `column`. */
  brake(role: number, column: number): void {
    this.ask(role, DRIVE);
    this.setEffort(this.joint + column + MOTOR.effort);
  }

  /**
   * The joint's spring, stretched by `stretch`. Implicit Euler gives speed + β × stretch ÷ h + γ × impulse = 0, with
   * β = hω ÷ (2ζ + hω) and γ = 1 ÷ (m hω (2ζ + hω)). It is made no stiffer than the rigid rows, whose (hω)² is
   * bias ÷ softness, or it would shake a load that they pass on to it. Its damping, ζω, is kept.
   */
  spring(role: number, stretch: number): void {
    const { jointData, joint, rows, linkage } = this;
    const givenPhase = clamp(
      multiplyDivide(jointData[joint + JOINT.springHertz], FULL_TURN, this.substepRate * FIXED_ONE),
      128,
      32 * FIXED_ONE,
    );
    const rigidPhase = squareRoot(
      shift(FIXED_ONE * FIXED_ONE, rows[linkage + LINKAGE.bias] / rows[linkage + LINKAGE.softness]),
    );
    const phase = Math.min(givenPhase, rigidPhase);
    const sum = multiplyDivide(2 * jointData[joint + JOINT.springDampingRatio], givenPhase, phase) + phase;
    const row = this.ask(role, DRIVE);
    rows[row + ROW.low] = rows[row + ROW.high] = timesRatio(speedToCover(this, -stretch), phase, sum);
    rows[row + ROW.gain] = multiplyDivide(FIXED_ONE, phase, sum);
    const perInertia = divide(twoTo(52), Math.max(jointData[joint + JOINT.springInertia], 1));
    const perPhase = multiplyDivide(perInertia, twoTo(18), phase);
    const exponent =
      rows[linkage + LINKAGE.massExponent] -
      MASS_BITS +
      2 * this.unitExponent -
      jointData[joint + JOINT.springInertia + 1];
    rows[row + ROW.compliance] = cappedShift(timesRatio(perPhase, twoTo(22), sum), exponent - 32, MAX_COMPLIANCE);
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

  /** Returns the row, which asks for no speed so far. */
  private ask(role: number, kind: number): number {
    const { rows, row } = this;
    rows[row + ROW.role] = role;
    rows[row + ROW.kind] = kind;
    rows[row + ROW.low] = 0;
    rows[row + ROW.high] = 0;
    rows[row + ROW.gain] = kind === DRIVE ? 0 : FIXED_ONE;
    rows[row + ROW.compliance] = 0;
    rows[row + ROW.effort] = NO_EFFORT_LIMIT;
    return row;
  }

  private startRow(direction: Vector, unitExponent: number): void {
    this.row = rowAt(this.linkage, this.rows[this.linkage + LINKAGE.rowCount]++ | 0);
    this.unitExponent = unitExponent;
    this.rows[this.row + ROW.isAngular] = 0;
    this.rows[this.row + ROW.largestJacobian] = FIXED_ONE;
    this.rows[this.row + ROW.largestResponse] = FIXED_ONE;
    store(this.rows, this.row + ROW.direction, direction);
  }

  /** `linear` has 24 fractional bits, and `angular` × 2^exponent is in metres. */
  private writeSide(side: number, linear: Vector, angular: Vector, exponent: number): void {
    const { rows, slots, row } = this;
    const slot = rows[this.linkage + LINKAGE.slotA + side] | 0;
    const jacobian = row + ROW.jacobian + 6 * side;
    const response = row + ROW.response + 6 * side;
    const sign = 2 * side - 1;
    const scale = sign * twoTo(exponent) * slots[slot + SLOT.sizeScale];
    // Only a joint that has been torn far apart, or a body that has shrunk since, has so long an arm.
    const longest = shift(MAX_ARM * slots[slot + SLOT.gyrationRadius], twoTo(-exponent));
    const lever = slot !== 0 && taxicabLength(angular) > longest ? capLength(copy(moment, angular), longest) : angular;
    const x = shift(lever.x, scale);
    const y = shift(lever.y, scale);
    const z = shift(lever.z, scale);
    rows[jacobian] = shift(linear.x, sign / 16);
    rows[jacobian + 1] = shift(linear.y, sign / 16);
    rows[jacobian + 2] = shift(linear.z, sign / 16);
    rows[jacobian + 3] = x;
    rows[jacobian + 4] = y;
    rows[jacobian + 5] = z;
    const arm = Math.abs(x) + Math.abs(y) + Math.abs(z);
    const inertiaScale = slots[slot + SLOT.inertiaScale];
    let largest = rows[row + ROW.largestResponse];
    for (let axis = 0; axis < 3; axis++) {
      const at = slot + SLOT.inverseInertia + 3 * axis;
      const turning =
        arm < SHORT_ARM
          ? shift(slots[at] * x + slots[at + 1] * y + slots[at + 2] * z, inertiaScale)
          : longResponse(slots[at], slots[at + 1], slots[at + 2], x, y, z, inertiaScale);
      rows[response + axis] = roundFixed(rows[jacobian + axis] * slots[slot + SLOT.inverseMass + axis]);
      rows[response + 3 + axis] = turning;
      if (Math.abs(turning) > largest) largest = Math.abs(turning);
    }
    rows[row + ROW.largestResponse] = largest;
    if (arm > rows[row + ROW.largestJacobian]) rows[row + ROW.largestJacobian] = arm;
  }
}

/**
 * The speed, in the unit of the row that is being written, that covers `distance` in one sub-step.
 * @inline
 */
function speedToCover(parts: JointParts, distance: number): number {
  return clamp(shift(clamp(distance, -FAR, FAR) * parts.substepRate, twoTo(parts.unitExponent)), -FAR, FAR);
}

/**
 * (a, b, c) · (x, y, z) × scale, for a row of W and an arm under 2^39.
 * @inline
 */
function longResponse(a: number, b: number, c: number, x: number, y: number, z: number, scale: number): number {
  const xHigh = roundFixed(x);
  const yHigh = roundFixed(y);
  const zHigh = roundFixed(z);
  const low = a * (x - xHigh * FIXED_ONE) + b * (y - yHigh * FIXED_ONE) + c * (z - zHigh * FIXED_ONE);
  return shift(a * xHigh + b * yHigh + c * zHigh, scale * FIXED_ONE) + shift(low, scale);
}
