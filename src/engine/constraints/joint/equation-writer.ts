// What every joint is built from: an equation along or about a direction, which is rigid, a limit, a drive or a spring.
import { FULL_TURN } from '../../../fixed/angle.js';
import { bitLength, clamp, FIXED_ONE, nearest, shift, twoTo, UNIT_ONE } from '../../../fixed/rounding.js';
import { store, type Vector } from '../../../fixed/vector.js';
import { divide, multiplyDivide, sumUnitProducts } from '../../../fixed/wide.js';
import { NO_NUMBERS } from '../../../state/arrays.js';
import { FIXED_BITS, MASS_BITS } from '../../constants.js';
import { JOINT, JOINT_IMPULSE_BITS, LIMITS, MOTOR, SERVO } from '../../joint-table.js';
import type { JointRow } from '../../tables.js';
import type { SolverMemory } from '../solver-memory.js';
import { cappedShift } from './arithmetic.js';
import type { JointFrames } from './frames.js';
import { writeArm } from './jacobian.js';
import { DRIVE, EQUATION, equationAt, FAR, JOINT_CONSTRAINT, LIMIT, OBLIQUE, RIGID, SERVO_DRIVE } from './layout.js';

/** An impulse is at most 2^12 m/s, and at most 2^20 m/s once it is multiplied by its arm ÷ L. */
const MAX_IMPULSE_BITS = 12 + JOINT_IMPULSE_BITS;
const MAX_MOMENT_BITS = 20 + JOINT_IMPULSE_BITS + FIXED_BITS;
/** Times its compliance, it is a speed of at most 49 bits. */
const MAX_YIELD_BITS = 49 + JOINT_IMPULSE_BITS;
const MAX_COMPLIANCE = 0x4_0000_0000_0000;

/** 1 in the format of a spring's hω. The rigid equations' is √(biasRate ÷ softness). */
const PHASE_ONE = 0x4000_0000;
const MIN_PHASE = PHASE_ONE / 0x10_0000;
const MAX_PHASE = 2 * PHASE_ONE;
/** Of C ÷ h. A spring's error is reduced by the rigid ones, so those must not be cut any shorter than it is. */
const MAX_ERROR_SPEED = 0x4000_0000_0000;

/** Writes the equations of one joint. Each call of `along` or `about` gives a direction, and the next call says what it asks. */
export class EquationWriter {
  records = new Float64Array(0);
  jointData: Float64Array = new Float64Array(0);
  substepRate = 0;
  private constraint = 0;
  private joint: JointRow = 0;
  private equation = 0;
  private maxLinearImpulse = 0;
  private maxAngularImpulse = 0;
  /** From m or rad to the equation's own unit, which is m: an angle is taken times 2^sizeExponent. */
  unitExponent = 0;

  /** `armA` and `armB` are the r of all its linear equations. */
  begin(solver: SolverMemory, jointData: Float64Array, constraint: number, armA: Vector, armB: Vector): void {
    this.records = solver.records;
    this.jointData = jointData;
    this.substepRate = solver.substepRate;
    this.constraint = constraint;
    this.joint = this.records[constraint + JOINT_CONSTRAINT.joint] | 0;
    this.records[constraint + JOINT_CONSTRAINT.equationCount] = 0;
    this.records[constraint + JOINT_CONSTRAINT.rigidCount] = 0;
    this.records[constraint + JOINT_CONSTRAINT.blockCount] = 0;
    const maxArm = Math.max(writeArm(solver, constraint, 0, armA), writeArm(solver, constraint, 1, armB));
    this.records[constraint + JOINT_CONSTRAINT.maxArm] = maxArm;
    this.maxLinearImpulse = maxImpulseAt(maxArm);
    const levers = constraint + JOINT_CONSTRAINT.levers;
    this.maxAngularImpulse = maxImpulseAt(
      nearest(Math.max(-this.records[levers], this.records[levers + 1]) * FIXED_ONE),
    );
  }

  /** Begins on a joint outside any solve, at offset 0 of some cleared records. Only directions and roles are then of use. */
  beginUnsolved(
    records: Float64Array<ArrayBuffer>,
    jointData: Float64Array,
    joint: JointRow,
    substepRate: number,
  ): void {
    this.records = records;
    this.jointData = jointData;
    this.substepRate = substepRate;
    this.constraint = 0;
    this.joint = joint;
  }

  /** Lets go of the world's arrays. */
  end(): void {
    this.records = this.jointData = NO_NUMBERS;
  }

  /** The angle about the axis, counting whole turns. It is kept from one sub-step to the next, and stored. */
  trackAngle(frames: JointFrames): number {
    const at = this.constraint + JOINT_CONSTRAINT.angle;
    this.records[at] = frames.hingeAngle(this.records[at]);
    return this.records[at];
  }

  /** J v = direction · (vB + ωB × rB − vA − ωA × rA). */
  along(direction: Vector): this {
    store(this.records, this.startEquation(OBLIQUE, 0) + EQUATION.direction, direction);
    return this;
  }

  /** J v = direction · (ωB − ωA). */
  about(direction: Vector): this {
    store(this.records, this.startEquation(OBLIQUE, 1) + EQUATION.direction, direction);
    return this;
  }

  /** As `along`, for one of the world's axes. */
  alongAxis(axis: number): this {
    this.startEquation(axis, 0);
    return this;
  }

  /** As `about`, for one of the world's axes. */
  aboutAxis(axis: number): this {
    this.startEquation(3 + axis, 1);
    return this;
  }

  /** A rigid equation: C = `error` = 0, in m or rad. */
  hold(error: number): void {
    const equation = this.setKind(this.records[this.constraint + JOINT_CONSTRAINT.rigidCount]++, RIGID);
    this.records[equation + EQUATION.low] = this.records[equation + EQUATION.error] = speedToCover(
      this,
      -error,
      MAX_ERROR_SPEED,
    );
    this.closeBlock();
  }

  /** Has all equations so far solved as one block. Only rigid ones and springs can be. */
  closeBlock(): void {
    this.records[this.constraint + JOINT_CONSTRAINT.blockCount] =
      this.records[this.constraint + JOINT_CONSTRAINT.equationCount];
  }

  /** As `hold`, but it does not give under a steady load. It counts as a motor, so it comes after the rigid equations. */
  holdByServo(role: number, error: number): void {
    const equation = this.setKind(role, SERVO_DRIVE);
    this.records[equation + EQUATION.low] = speedToCover(this, -error, FAR);
    this.records[equation + EQUATION.high] = FAR;
  }

  /** min ≤ `position` ≤ max, for the limits that start at `column`. J v is `gearing` ÷ 2^24 times its rate. */
  limit(role: number, column: number, position: number, gearing = UNIT_ONE): void {
    const at = this.joint + column;
    const { jointData, records } = this;
    const equation = this.setKind(role, LIMIT);
    for (let stop = 0; stop < 2; stop++) {
      const distance = clamp(jointData[at + LIMITS.min + stop] - position, -FAR, FAR);
      records[equation + EQUATION.low + stop] = speedToCover(this, sumUnitProducts(distance, 0, 0, gearing, 0, 0), FAR);
    }
  }

  /** J v = speed, with |λ| ≤ effort × h, for the motor that starts at `column`. */
  drive(role: number, column: number, position: number): void {
    const at = this.joint + column;
    const { jointData, records } = this;
    const speed = shift(jointData[at + MOTOR.speed], twoTo(this.unitExponent));
    const isServo = jointData[at + MOTOR.mode] === SERVO;
    const equation = this.setKind(role, isServo ? SERVO_DRIVE : DRIVE);
    // A servo's aim depends on how hard it can brake, so `aimServo` finishes it once K is known.
    records[equation + EQUATION.low] = isServo
      ? speedToCover(this, jointData[at + MOTOR.target] - position, FAR)
      : speed;
    records[equation + EQUATION.error] = isServo ? records[equation + EQUATION.low] : 0;
    records[equation + EQUATION.high] = speed;
    this.setMaxImpulse(at + MOTOR.effort);
  }

  /** J v = 0, with the effort of the motor that starts at `column`. */
  brake(role: number, column: number): void {
    this.setKind(role, DRIVE);
    this.setMaxImpulse(this.joint + column + MOTOR.effort);
  }

  /**
   * The joint's spring, stretched by x. In each half of the sub-step, by the implicit midpoint rule, its impulse is
   * λ = −½ h (k (x + ½ h J v) + c J v), so J v + β x ÷ h + γ λ = 0 with β = hω ÷ (2ζ + ½ hω) and γ = 2 β ÷ (m h²ω²).
   * That takes (hω)⁴ ÷ 16 of its energy in a sub-step: next to nothing, unless it is too quick to follow. It is made no
   * stiffer than the rigid equations, or it would shake a load that they pass on to it. Its damping, ζω, is kept.
   */
  spring(role: number, stretch: number): void {
    const { jointData, joint, records, constraint } = this;
    const givenPhase = clamp(
      multiplyDivide(
        jointData[joint + JOINT.springHertz],
        FULL_TURN,
        (this.substepRate * FIXED_ONE * FIXED_ONE) / PHASE_ONE,
      ),
      MIN_PHASE,
      32 * PHASE_ONE,
    );
    const phase = Math.min(givenPhase, MAX_PHASE);
    const damping = 2 * jointData[joint + JOINT.springDampingRatio] * (PHASE_ONE / FIXED_ONE);
    const sum = multiplyDivide(damping, givenPhase, phase) + shift(phase, 1 / 2);
    const equation = this.setKind(role, DRIVE);
    const speed = multiplyDivide(speedToCover(this, -stretch, MAX_ERROR_SPEED), phase, sum);
    records[equation + EQUATION.low] = records[equation + EQUATION.high] = records[equation + EQUATION.error] = speed;
    records[equation + EQUATION.biasRate] = multiplyDivide(FIXED_ONE, phase, sum);

    // Each factor is taken with 24 bits.
    const phaseExponent = bitLength(phase) - 24;
    const sumExponent = bitLength(sum) - 24;
    const perInertia = divide(twoTo(52), Math.max(jointData[joint + JOINT.springInertia], 1));
    const perPhase = multiplyDivide(perInertia, twoTo(24), shift(phase, twoTo(-phaseExponent)));
    const mantissa = multiplyDivide(perPhase, twoTo(24), shift(sum, twoTo(-sumExponent)));
    const massExponent =
      records[constraint + JOINT_CONSTRAINT.massExponent] - MASS_BITS - jointData[joint + JOINT.springInertia + 1];
    const exponent = massExponent + 2 * this.unitExponent - phaseExponent - sumExponent - 19;
    const compliance = cappedShift(mantissa, exponent, MAX_COMPLIANCE);
    records[equation + EQUATION.compliance] = compliance;
    records[equation + EQUATION.maxImpulse] = Math.min(
      records[equation + EQUATION.maxImpulse],
      twoTo(MAX_YIELD_BITS - bitLength(compliance)),
    );
  }

  private setMaxImpulse(at: number): void {
    const { jointData, records } = this;
    const exponent =
      jointData[at + 1] +
      MASS_BITS +
      JOINT_IMPULSE_BITS -
      records[this.constraint + JOINT_CONSTRAINT.massExponent] -
      this.unitExponent;
    records[this.equation + EQUATION.maxImpulse] = cappedShift(
      multiplyDivide(jointData[at], 1, this.substepRate),
      exponent,
      records[this.equation + EQUATION.maxImpulse],
    );
  }

  /** Returns the equation, which asks for no speed so far. */
  private setKind(role: number, kind: number): number {
    const { records, equation } = this;
    records[equation + EQUATION.role] = role;
    records[equation + EQUATION.kind] = kind;
    records[equation + EQUATION.low] = 0;
    records[equation + EQUATION.high] = 0;
    records[equation + EQUATION.biasRate] = kind === DRIVE ? 0 : FIXED_ONE;
    records[equation + EQUATION.compliance] = 0;
    records[equation + EQUATION.offset] = 0;
    records[equation + EQUATION.previousError] = records[equation + EQUATION.error];
    records[equation + EQUATION.error] = 0;
    return equation;
  }

  private startEquation(axis: number, isAngular: number): number {
    const { records, constraint } = this;
    this.equation = equationAt(constraint, records[constraint + JOINT_CONSTRAINT.equationCount]++ | 0);
    this.unitExponent = isAngular * (records[constraint + JOINT_CONSTRAINT.sizeExponent] | 0);
    records[this.equation + EQUATION.isAngular] = isAngular;
    records[this.equation + EQUATION.maxImpulse] = isAngular === 0 ? this.maxLinearImpulse : this.maxAngularImpulse;
    records[this.equation + EQUATION.axis] = axis;
    return this.equation;
  }
}

/**
 * The most that an impulse may be, if it acts at this arm ÷ L.
 * @inline
 */
function maxImpulseAt(arm: number): number {
  return twoTo(Math.min(MAX_IMPULSE_BITS, MAX_MOMENT_BITS - bitLength(arm)));
}

/**
 * The speed, in the unit of the equation that is being written, that covers `distance` in one sub-step.
 * @inline
 */
function speedToCover(writer: EquationWriter, distance: number, max: number): number {
  const scale = twoTo(writer.unitExponent);
  return shift(clamp(clamp(distance, -FAR, FAR) * writer.substepRate, -max / scale, max / scale), scale);
}
