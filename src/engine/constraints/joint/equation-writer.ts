// What every joint is built from: an equation along or about a direction, which is rigid, a limit, a drive or a spring.
import { FULL_TURN } from '../../../fixed/angle.js';
import { bitLength, clamp, FIXED_ONE, roundFixed, shift, twoTo, UNIT_ONE } from '../../../fixed/rounding.js';
import { capLength, copy, crossUnit, store, taxicabLength, Vector, ZERO } from '../../../fixed/vector.js';
import { divide, multiplyDivide, multiplyShift } from '../../../fixed/wide.js';
import { NO_NUMBERS } from '../../../state/arrays.js';
import { MASS_BITS } from '../../constants.js';
import { JOINT, JOINT_IMPULSE_BITS, LIMITS, MOTOR, SERVO } from '../../joint-table.js';
import type { JointRow } from '../../tables.js';
import type { SolverBodyRow } from '../solver-body.js';
import { SOLVER_BODY } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { cappedShift, timesRatio } from './arithmetic.js';
import type { JointFrames } from './frames.js';
import { DRIVE, EQUATION, equationAt, FAR, JOINT_CONSTRAINT, LIMIT, MAX_ARM, RIGID, SERVO_DRIVE } from './layout.js';

const NO_IMPULSE_LIMIT = 0x1_0000_0000_0000;
const MAX_COMPLIANCE = 0x4_0000_0000_0000;

/** An arm ÷ L under this can multiply W directly. A longer one is split in two digits. */
const SHORT_ARM = 1.5 * FIXED_ONE;

/** 1 in the format of a spring's hω. The rigid equations' is √(biasRate ÷ softness). */
const PHASE_ONE = 0x4000_0000;
const MIN_PHASE = PHASE_ONE / 0x10_0000;
const MAX_PHASE = 2 * PHASE_ONE;
const MAX_SPRING_SPEED = 0x4000_0000_0000;

const moment = new Vector();

/** Writes the equations of one joint. Each call of `along` or `about` writes a J, and the next call says what it asks. */
export class EquationWriter {
  records = new Float64Array(0);
  solverBodies = new Float64Array(0);
  jointData: Float64Array = new Float64Array(0);
  substepRate = 0;
  private constraint = 0;
  private joint: JointRow = 0;
  private equation = 0;
  /** From m or rad to the equation's own unit, which is m: an angle is taken times 2^sizeExponent. */
  unitExponent = 0;

  begin(solver: SolverMemory, jointData: Float64Array, constraint: number): void {
    this.records = solver.records;
    this.solverBodies = solver.solverBodies;
    this.jointData = jointData;
    this.substepRate = solver.substepRate;
    this.constraint = constraint;
    this.joint = this.records[constraint + JOINT_CONSTRAINT.joint] | 0;
    this.records[constraint + JOINT_CONSTRAINT.equationCount] = 0;
    this.records[constraint + JOINT_CONSTRAINT.rigidCount] = 0;
    this.records[constraint + JOINT_CONSTRAINT.blockCount] = 0;
  }

  /** Lets go of the world's arrays. */
  end(): void {
    this.records = this.solverBodies = this.jointData = NO_NUMBERS;
  }

  /** The angle about the axis, counting whole turns. It is kept from one sub-step to the next, and stored. */
  trackAngle(frames: JointFrames): number {
    const at = this.constraint + JOINT_CONSTRAINT.angle;
    this.records[at] = frames.hingeAngle(this.records[at]);
    return this.records[at];
  }

  /** J v = direction · (vB + ωB × armB − vA − ωA × armA). */
  along(direction: Vector, armA: Vector, armB: Vector): this {
    this.startEquation(direction, 0);
    this.writeSide(0, direction, crossUnit(moment, armA, direction), 0);
    this.writeSide(1, direction, crossUnit(moment, armB, direction), 0);
    return this;
  }

  /** J v = direction · (ωB − ωA). */
  about(direction: Vector): this {
    const sizeExponent = this.records[this.constraint + JOINT_CONSTRAINT.sizeExponent] | 0;
    this.startEquation(direction, sizeExponent);
    this.records[this.equation + EQUATION.isAngular] = 1;
    this.writeSide(0, ZERO, direction, sizeExponent - 4);
    this.writeSide(1, ZERO, direction, sizeExponent - 4);
    return this;
  }

  /** A rigid equation: C = `error` = 0, in m or rad. */
  hold(error: number): void {
    const equation = this.setKind(this.records[this.constraint + JOINT_CONSTRAINT.rigidCount]++, RIGID);
    this.records[equation + EQUATION.low] = this.records[equation + EQUATION.error] = speedToCover(this, -error, FAR);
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
    records[equation + EQUATION.low] = multiplyShift(
      speedToCover(this, jointData[at + LIMITS.min] - position, FAR),
      gearing,
      1 / UNIT_ONE,
    );
    records[equation + EQUATION.high] = multiplyShift(
      speedToCover(this, jointData[at + LIMITS.max] - position, FAR),
      gearing,
      1 / UNIT_ONE,
    );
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
    const speed = timesRatio(speedToCover(this, -stretch, MAX_SPRING_SPEED), phase, sum);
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
    records[equation + EQUATION.compliance] = cappedShift(mantissa, exponent, MAX_COMPLIANCE);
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
      NO_IMPULSE_LIMIT,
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
    records[equation + EQUATION.maxImpulse] = NO_IMPULSE_LIMIT;
    return equation;
  }

  private startEquation(direction: Vector, unitExponent: number): void {
    this.equation = equationAt(this.constraint, this.records[this.constraint + JOINT_CONSTRAINT.equationCount]++ | 0);
    this.unitExponent = unitExponent;
    this.records[this.equation + EQUATION.isAngular] = 0;
    this.records[this.equation + EQUATION.maxJacobian] = FIXED_ONE;
    this.records[this.equation + EQUATION.maxInvMassJt] = FIXED_ONE;
    store(this.records, this.equation + EQUATION.direction, direction);
  }

  /** `linear` has 24 fractional bits, and `angular` × 2^exponent is in metres. */
  private writeSide(side: number, linear: Vector, angular: Vector, exponent: number): void {
    const { records, solverBodies, equation } = this;
    const body: SolverBodyRow = records[this.constraint + JOINT_CONSTRAINT.bodyA + side] | 0;
    const jacobian = equation + EQUATION.jacobian + 6 * side;
    const invMassJt = equation + EQUATION.invMassJt + 6 * side;
    const sign = 2 * side - 1;
    const scale = sign * twoTo(exponent) * solverBodies[body + SOLVER_BODY.sizeScale];
    // Only a joint that has been torn far apart, or a body that has shrunk since, has so long an arm.
    const longest = shift(MAX_ARM * solverBodies[body + SOLVER_BODY.gyrationRadius], twoTo(-exponent));
    const capped = body !== 0 && taxicabLength(angular) > longest ? capLength(copy(moment, angular), longest) : angular;
    const x = shift(capped.x, scale);
    const y = shift(capped.y, scale);
    const z = shift(capped.z, scale);
    records[jacobian] = shift(linear.x, sign / 16);
    records[jacobian + 1] = shift(linear.y, sign / 16);
    records[jacobian + 2] = shift(linear.z, sign / 16);
    records[jacobian + 3] = x;
    records[jacobian + 4] = y;
    records[jacobian + 5] = z;
    const arm = Math.abs(x) + Math.abs(y) + Math.abs(z);
    const inertiaScale = solverBodies[body + SOLVER_BODY.inertiaScale];
    let largest = records[equation + EQUATION.maxInvMassJt];
    for (let axis = 0; axis < 3; axis++) {
      const at = body + SOLVER_BODY.inverseInertia + 3 * axis;
      const turning =
        arm < SHORT_ARM
          ? shift(solverBodies[at] * x + solverBodies[at + 1] * y + solverBodies[at + 2] * z, inertiaScale)
          : longInvMassJt(solverBodies[at], solverBodies[at + 1], solverBodies[at + 2], x, y, z, inertiaScale);
      records[invMassJt + axis] = roundFixed(
        records[jacobian + axis] * solverBodies[body + SOLVER_BODY.inverseMass + axis],
      );
      records[invMassJt + 3 + axis] = turning;
      if (Math.abs(turning) > largest) largest = Math.abs(turning);
    }
    records[equation + EQUATION.maxInvMassJt] = largest;
    if (arm > records[equation + EQUATION.maxJacobian]) records[equation + EQUATION.maxJacobian] = arm;
  }
}

/**
 * The speed, in the unit of the equation that is being written, that covers `distance` in one sub-step.
 * @inline
 */
function speedToCover(writer: EquationWriter, distance: number, max: number): number {
  const scale = twoTo(writer.unitExponent);
  return shift(clamp(clamp(distance, -FAR, FAR) * writer.substepRate, -max / scale, max / scale), scale);
}

/**
 * (a, b, c) · (x, y, z) × scale, for a row of W and an arm under 2^39.
 * @inline
 */
function longInvMassJt(a: number, b: number, c: number, x: number, y: number, z: number, scale: number): number {
  const xHigh = roundFixed(x);
  const yHigh = roundFixed(y);
  const zHigh = roundFixed(z);
  const low = a * (x - xHigh * FIXED_ONE) + b * (y - yHigh * FIXED_ONE) + c * (z - zHigh * FIXED_ONE);
  return shift(a * xHigh + b * yHigh + c * zHigh, scale * FIXED_ONE) + shift(low, scale);
}
