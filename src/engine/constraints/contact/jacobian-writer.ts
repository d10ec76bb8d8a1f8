// Writes the J and M⁻¹Jᵀ of a contact's equations, and works out K from them. Along a direction d,
//   J = (−d, −rA × d, d, rB × d)     J v = d · (vB − vA) − (rA × d) · ωA + (rB × d) · ωB
//   K = 1 ÷ mA + 1 ÷ mB + (rA × d) · WA (rA × d) + (rB × d) · WB (rB × d)
// A's angular Jacobian and its M⁻¹Jᵀ carry the minus sign, so that everything else is a sum.
import { bitLength, FIXED_ONE, roundFixed, shift, twoTo } from '../../../fixed/rounding.js';
import { store, type Vector } from '../../../fixed/vector.js';
import { divide } from '../../../fixed/wide.js';
import { NO_NUMBERS } from '../../../state/arrays.js';
import type { SolverBodyRow } from '../solver-body.js';
import { lighterBody, MASS_ONE, SOLVER_BODY } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { ANGULAR, CONTACT_CONSTRAINT, LINEAR, PART } from './layout.js';

/** An equation with a smaller K is solved as if it had this, which is safe and only slower. */
const MIN_K = FIXED_ONE / 4;
/** An equation with a smaller K can move nothing: its axis is locked. */
const LOCKED_K = FIXED_ONE / 4096;
/** 2048 m/s. */
const MAX_IMPULSE = 0x8000_0000;
/** From M⁻¹Jᵀ λ (40 fractional bits) to a solver velocity (38). */
const TO_SUM = 1 / 4;

/** Two solver bodies, and the array in which their equations are written. */
export class JacobianWriter {
  records = new Float64Array(0);
  solverBodies = new Float64Array(0);
  bodyA: SolverBodyRow = 0;
  bodyB: SolverBodyRow = 0;
  /** The mass, as a power of two, on which impulses are measured: that of the lighter body. */
  massExponent = 0;
  /** The largest entry of each body's angular M⁻¹Jᵀ that has been written since the part began. */
  private maxInvMassJtA = 0;
  private maxInvMassJtB = 0;

  bind({ records, solverBodies }: SolverMemory): void {
    this.records = records;
    this.solverBodies = solverBodies;
  }

  unbind(): void {
    this.records = this.solverBodies = NO_NUMBERS;
  }

  setPair(bodyA: SolverBodyRow, bodyB: SolverBodyRow): void {
    const { solverBodies } = this;
    this.bodyA = bodyA;
    this.bodyB = bodyB;
    this.massExponent = solverBodies[lighterBody(solverBodies, bodyA, bodyB) + SOLVER_BODY.massExponent] | 0;
  }

  beginPart(part: number): void {
    const { records, solverBodies, bodyA, bodyB, massExponent } = this;
    records[part + PART.scaleA] =
      solverBodies[bodyA + SOLVER_BODY.isDynamic] *
      TO_SUM *
      twoTo(massExponent - (solverBodies[bodyA + SOLVER_BODY.massExponent] | 0));
    records[part + PART.scaleB] =
      solverBodies[bodyB + SOLVER_BODY.isDynamic] *
      TO_SUM *
      twoTo(massExponent - (solverBodies[bodyB + SOLVER_BODY.massExponent] | 0));
    records[part + PART.boost] = 1;
    this.maxInvMassJtA = 0;
    this.maxInvMassJtB = 0;
  }

  get hasLocks(): boolean {
    return this.solverBodies[this.bodyA + SOLVER_BODY.locks] + this.solverBodies[this.bodyB + SOLVER_BODY.locks] !== 0;
  }

  /** A locked axis can make the lighter body act as the heavier. Then impulses are measured on a larger mass. */
  boostPart(part: number, maxK: number): void {
    const { records } = this;
    const [scaleA, scaleB] = [records[part + PART.scaleA], records[part + PART.scaleB]];
    const massRatio = scaleA * scaleB === 0 ? 1 : TO_SUM / Math.min(scaleA, scaleB);
    const boost = Math.min(twoTo(Math.max(0, 20 - bitLength(maxK))), Math.max(massRatio, 16));
    records[part + PART.boost] = boost;
    records[part + PART.scaleA] = scaleA * boost;
    records[part + PART.scaleB] = scaleB * boost;
  }

  /** Limits the impulses of a part so that four products M⁻¹Jᵀ λ add up to less than 2^53. */
  endPart(part: number): void {
    const { records } = this;
    const scale = Math.max(records[part + PART.scaleA], records[part + PART.scaleB], TO_SUM) / TO_SUM;
    const byProduct =
      twoTo(51 - bitLength(Math.max(this.maxInvMassJtA, this.maxInvMassJtB, FIXED_ONE))) / Math.max(scale / 16, 1);
    // A boost multiplies what an impulse does, and a needle on a locked axis turns at a touch.
    const turning = Math.max(
      this.maxInvMassJtA * records[part + PART.scaleA],
      this.maxInvMassJtB * records[part + PART.scaleB],
    );
    const limit = Math.min(byProduct, twoTo(51 - bitLength(Math.min(turning / TO_SUM, twoTo(51)))));
    records[part + PART.limit] = Math.min(MAX_IMPULSE, Math.max(limit, 1), twoTo(40) / records[part + PART.boost]);
  }

  /** `direction` has 20 fractional bits. */
  writeLinear(linear: number, direction: Vector): void {
    const { records, solverBodies, bodyA, bodyB } = this;
    store(records, linear + LINEAR.jacobian, direction);
    for (let index = 0; index < 3; index++) {
      const part = records[linear + LINEAR.jacobian + index];
      records[linear + LINEAR.invMassJtA + index] = roundFixed(
        -part * solverBodies[bodyA + SOLVER_BODY.inverseMass + index],
      );
      records[linear + LINEAR.invMassJtB + index] = roundFixed(
        part * solverBodies[bodyB + SOLVER_BODY.inverseMass + index],
      );
    }
  }

  /** J = ±r × direction, for these arms r, in metres. */
  writeAngular(angular: number, offsetA: Vector, offsetB: Vector, direction: Vector): void {
    this.writeAngularSide(angular + ANGULAR.jacobianA, this.bodyA, offsetA, direction, -1);
    this.writeAngularSide(angular + ANGULAR.jacobianB, this.bodyB, offsetB, direction, 1);
  }

  /** J = ±radius × direction: a pure torque, measured as a force at `radius`. */
  writeTorque(angular: number, direction: Vector, radius: number): void {
    const { records, solverBodies } = this;
    for (let side = 0; side < 2; side++) {
      const body = side === 0 ? this.bodyA : this.bodyB;
      const at = angular + (side === 0 ? ANGULAR.jacobianA : ANGULAR.jacobianB);
      const jacobian = shift(side === 0 ? -radius : radius, solverBodies[body + SOLVER_BODY.sizeScale]);
      records[at] = roundFixed(direction.x * jacobian);
      records[at + 1] = roundFixed(direction.y * jacobian);
      records[at + 2] = roundFixed(direction.z * jacobian);
      this.writeInvMassJt(at, body);
    }
  }

  private writeAngularSide(at: number, body: SolverBodyRow, offset: Vector, direction: Vector, sign: number): void {
    const { records } = this;
    const scale = sign * this.solverBodies[body + SOLVER_BODY.sizeScale];
    const x = shift(offset.x, scale);
    const y = shift(offset.y, scale);
    const z = shift(offset.z, scale);
    records[at] = roundFixed(y * direction.z - z * direction.y);
    records[at + 1] = roundFixed(z * direction.x - x * direction.z);
    records[at + 2] = roundFixed(x * direction.y - y * direction.x);
    this.writeInvMassJt(at, body);
  }

  private writeInvMassJt(at: number, body: SolverBodyRow): void {
    const { records, solverBodies } = this;
    const inertia = body + SOLVER_BODY.inverseInertia;
    const scale = solverBodies[body + SOLVER_BODY.inertiaScale];
    const x = records[at];
    const y = records[at + 1];
    const z = records[at + 2];
    const invMassJtX = shift(
      solverBodies[inertia] * x + solverBodies[inertia + 1] * y + solverBodies[inertia + 2] * z,
      scale,
    );
    const invMassJtY = shift(
      solverBodies[inertia + 3] * x + solverBodies[inertia + 4] * y + solverBodies[inertia + 5] * z,
      scale,
    );
    const invMassJtZ = shift(
      solverBodies[inertia + 6] * x + solverBodies[inertia + 7] * y + solverBodies[inertia + 8] * z,
      scale,
    );
    records[at + 3] = invMassJtX;
    records[at + 4] = invMassJtY;
    records[at + 5] = invMassJtZ;
    const largest = Math.max(Math.abs(invMassJtX), Math.abs(invMassJtY), Math.abs(invMassJtZ));
    if (body === this.bodyA) this.maxInvMassJtA = Math.max(this.maxInvMassJtA, largest);
    else this.maxInvMassJtB = Math.max(this.maxInvMassJtB, largest);
  }

  /** The angular term of the entry of K between two equations, with 20 fractional bits. */
  angularTermOfK(part: number, angular: number, other: number): number {
    const { records } = this;
    const jacobianA = angular + ANGULAR.jacobianA;
    const jacobianB = angular + ANGULAR.jacobianB;
    const invMassJtA = other + ANGULAR.invMassJtA;
    const invMassJtB = other + ANGULAR.invMassJtB;
    const ofA =
      records[jacobianA] * records[invMassJtA] +
      records[jacobianA + 1] * records[invMassJtA + 1] +
      records[jacobianA + 2] * records[invMassJtA + 2];
    const ofB =
      records[jacobianB] * records[invMassJtB] +
      records[jacobianB + 1] * records[invMassJtB + 1] +
      records[jacobianB + 2] * records[invMassJtB + 2];
    return shift(ofA, records[part + PART.scaleA] * TO_K) + shift(ofB, records[part + PART.scaleB] * TO_K);
  }

  /** Its linear term. The entry is the sum of the two. */
  linearTermOfK(part: number, linear: number, other: number): number {
    const { records } = this;
    let ofA = 0;
    let ofB = 0;
    for (let index = 0; index < 3; index++) {
      ofA -= records[linear + LINEAR.jacobian + index] * records[other + LINEAR.invMassJtA + index];
      ofB += records[linear + LINEAR.jacobian + index] * records[other + LINEAR.invMassJtB + index];
    }
    return shift(ofA, records[part + PART.scaleA] * TO_K) + shift(ofB, records[part + PART.scaleB] * TO_K);
  }
}

const TO_K = 1 / (TO_SUM * FIXED_ONE);

/**
 * 1 ÷ K.
 * @inline
 */
export function effectiveMassOf(k: number): number {
  return k < LOCKED_K ? 0 : divide(FIXED_ONE * MASS_ONE, Math.max(k, MIN_K));
}

/** J v of one of a constraint's equations, for the velocities `moved`. `linear` is 0 for a pure torque. */
export function speedOf(
  { records, solverBodies }: SolverMemory,
  constraint: number,
  linear: number,
  angular: number,
): number {
  const movedA = (records[constraint + CONTACT_CONSTRAINT.bodyA] | 0) + SOLVER_BODY.moved;
  const movedB = (records[constraint + CONTACT_CONSTRAINT.bodyB] | 0) + SOLVER_BODY.moved;
  let speed = 0;
  for (let index = 0; index < 3; index++) {
    if (linear !== 0)
      speed +=
        records[linear + LINEAR.jacobian + index] * (solverBodies[movedB + index] - solverBodies[movedA + index]);
    speed += records[angular + ANGULAR.jacobianA + index] * solverBodies[movedA + 3 + index];
    speed += records[angular + ANGULAR.jacobianB + index] * solverBodies[movedB + 3 + index];
  }
  return roundFixed(speed);
}

/** The same along the normal at a point; negative when it closes. */
export function normalSpeed(solver: SolverMemory, constraint: number, point: number): number {
  return speedOf(solver, constraint, constraint + CONTACT_CONSTRAINT.linear, point);
}
