// Semi-implicit Euler integration of each solver body over one sub-step: its velocity first, and its pose once that is solved.
import { Axes, rotate, unrotate } from '../../fixed/pose.js';
import { integrateRotation, loadQuaternion, Quaternion, storeQuaternion } from '../../fixed/quaternion.js';
import { roundUnit, shift } from '../../fixed/rounding.js';
import {
  add,
  capLength,
  copy,
  divideBy,
  equals,
  isZero,
  load,
  scaleByRatio,
  set,
  shiftBy,
  store,
  subtract,
  taxicabLength,
  Vector,
} from '../../fixed/vector.js';
import { isIsotropic, principalAxesAt } from '../bodies/dynamics.js';
import { MAX_SPEED } from '../constants.js';
import type { SolverBodyRow } from '../constraints/solver-body.js';
import { round18, SOLVER_BODY, saturate } from '../constraints/solver-body.js';
import type { SolverMemory } from '../constraints/solver-memory.js';
import type { Engine } from '../engine.js';
import type { BodyRow } from '../tables.js';
import { BODY, ROTATION_LOCKS } from '../tables.js';
import { DAMPING_ONE } from './bodies.js';
import { swingBody, swingJacobians } from './slender.js';
import { accelerateUneven } from './uneven.js';

const MAX_LINEAR_VELOCITY = MAX_SPEED * 0x4_0000;
/** 1 rad in the format of `integrateRotation`. */
const RADIAN = 0x200_0000;
/** A rotation is brought up to date once it has fallen this far behind, and at the end of the step. */
const MAX_PENDING_TURN = RADIAN / 16;
const MAX_MIDPOINT_ROUNDS = 24;

const before = new Vector();
const after = new Vector();

/** @inline */
function taxicabAt(solverBodies: Float64Array, at: number): number {
  return Math.abs(solverBodies[at]) + Math.abs(solverBodies[at + 1]) + Math.abs(solverBodies[at + 2]);
}

/** Changes a body's velocity or spin by something other than a contact, which the warm start must not repeat. */
function addNonContactVelocity(solverBodies: Float64Array, at: number, change: Vector): void {
  store(solverBodies, at, add(before, load(before, solverBodies, at), change));
  store(
    solverBodies,
    at + SOLVER_BODY.withoutContacts,
    add(before, load(before, solverBodies, at + SOLVER_BODY.withoutContacts), change),
  );
}

function cap(solverBodies: Float64Array, at: number, limit: number): void {
  saturate(solverBodies, at);
  addNonContactVelocity(
    solverBodies,
    at,
    subtract(after, capLength(load(after, solverBodies, at), limit), load(before, solverBodies, at)),
  );
}

/**
 * Applies gravity, forces, damping and the contacts' warm start. Their Jacobians are fixed for a step, so the impulses of
 * the last sub-step do again just what they did: the warm start costs a sum for each body, not a pass over contacts.
 */
export function integrateVelocities(solver: SolverMemory, isFirstSubstep: boolean): void {
  const { solverBodies, solverBodiesEnd } = solver;
  for (let body = SOLVER_BODY.stride; body < solverBodiesEnd; body += SOLVER_BODY.stride) {
    if (solverBodies[body + SOLVER_BODY.isDynamic] === 0) continue;
    for (let at = body; at < body + 6; at++) {
      const pushed = solverBodies[at] - solverBodies[at + SOLVER_BODY.withoutContacts];
      const withoutContacts =
        (isFirstSubstep ? solverBodies[at + SOLVER_BODY.withoutContacts] : solverBodies[at]) +
        solverBodies[at + SOLVER_BODY.acceleration];
      solverBodies[at + SOLVER_BODY.withoutContacts] = withoutContacts;
      solverBodies[at] = withoutContacts + pushed;
    }
    for (let at = body; at < body + 6; at += 3) {
      saturate(solverBodies, at);
      saturate(solverBodies, at + SOLVER_BODY.withoutContacts);
    }
    if (solverBodies[body + SOLVER_BODY.uneven] !== 0) accelerateUneven(solver, body);
    for (let kind = 0; kind < 2; kind++) {
      const at = body + 3 * kind;
      const damping = solverBodies[body + SOLVER_BODY.damping + kind];
      if (damping !== 0)
        addNonContactVelocity(
          solverBodies,
          at,
          scaleByRatio(after, load(after, solverBodies, at + SOLVER_BODY.withoutContacts), -damping, DAMPING_ONE),
        );
    }
  }
}

/** x ← x + h v, and the rotation turns by h ω. Both are summed, and applied when they are needed. */
export function integratePositions(engine: Engine, isLastSubstep: boolean, age: number): void {
  const { solverBodies, solverBodiesEnd, substepRate } = engine.solver;
  let hasSwung = false;
  for (let body = SOLVER_BODY.stride; body < solverBodiesEnd; body += SOLVER_BODY.stride) {
    if (taxicabAt(solverBodies, body + SOLVER_BODY.velocity) > MAX_LINEAR_VELOCITY)
      cap(solverBodies, body + SOLVER_BODY.velocity, MAX_LINEAR_VELOCITY);
    if (taxicabAt(solverBodies, body + SOLVER_BODY.spin) > solverBodies[body + SOLVER_BODY.topSpin])
      cap(solverBodies, body + SOLVER_BODY.spin, solverBodies[body + SOLVER_BODY.topSpin]);
    for (let at = body; at < body + 6; at++) {
      solverBodies[at + SOLVER_BODY.moved] = round18(solverBodies[at]);
      solverBodies[at + SOLVER_BODY.velocitySum] += solverBodies[at];
    }
    solverBodies[body + SOLVER_BODY.spinSumSubsteps]++;
    // Dividing a sum of spins by this gives the angle in the format of `integrateRotation`.
    const angleDivisor = (substepRate * 0x2000) / solverBodies[body + SOLVER_BODY.sizeScale];
    const isDue =
      isLastSubstep ||
      solverBodies[body + SOLVER_BODY.isJointed] !== 0 ||
      solverBodies[body + SOLVER_BODY.uneven] !== 0;
    if (!isDue && taxicabAt(solverBodies, body + SOLVER_BODY.spinSum) <= MAX_PENDING_TURN * angleDivisor) continue;
    turn(engine, body, angleDivisor);
    if (solverBodies[body + SOLVER_BODY.slender] !== 0 && swingBody(engine, body, age)) hasSwung = true;
  }
  if (hasSwung) swingJacobians(engine.solver, age);
}

const rotation = new Quaternion();
const angle = new Vector();
const axes = new Axes();
const factors = new Vector();
const spinAngle = new Vector();
const localSpin = new Vector();
const middle = new Vector();
const change = new Vector();
const previousChange = new Vector();

/** Applies the summed spin to the rotation, with the gyroscopic term of Euler's equations. */
function turn({ solver: { solverBodies }, bodies: { data } }: Engine, body: SolverBodyRow, angleDivisor: number): void {
  const root: BodyRow = solverBodies[body + SOLVER_BODY.root] | 0;
  let substeps = solverBodies[body + SOLVER_BODY.spinSumSubsteps];
  divideBy(angle, load(angle, solverBodies, body + SOLVER_BODY.spinSum), angleDivisor);
  for (let at = 0; at < 4; at++) solverBodies[body + SOLVER_BODY.spinSum + at] = 0;
  if (isZero(angle)) return;
  loadQuaternion(rotation, solverBodies, body + SOLVER_BODY.rotation);
  let tumbles = !isIsotropic(data, root) && (solverBodies[body + SOLVER_BODY.locks] & ROTATION_LOCKS) === 0;
  if (tumbles) {
    // A body that was hit late in the interval has had its spin for less of it.
    if (taxicabAt(solverBodies, body + SOLVER_BODY.spin) * substeps > RADIAN * angleDivisor) substeps = 1;
    scaleByRatio(spinAngle, load(spinAngle, solverBodies, body + SOLVER_BODY.spin), substeps, angleDivisor);
    tumbles = taxicabLength(spinAngle) > RADIAN / 4096;
  }
  if (tumbles) {
    unrotate(localSpin, principalAxesAt(axes, data, root, rotation), spinAngle);
    solveEuler(change, localSpin, load(factors, data, root + BODY.eulerFactors));
    add(angle, angle, rotate(middle, axes, shiftBy(middle, change, -1)));
  }
  storeQuaternion(solverBodies, body + SOLVER_BODY.rotation, integrateRotation(rotation, angle));
  if (!tumbles) return;
  rotate(after, principalAxesAt(axes, data, root, rotation), add(after, localSpin, change));
  addNonContactVelocity(
    solverBodies,
    body + SOLVER_BODY.spin,
    scaleByRatio(after, subtract(after, after, spinAngle), angleDivisor, substeps),
  );
}

/** Sets `change` by the implicit midpoint rule on Euler's equations, which keeps both energy and |momentum|. */
function solveEuler(change: Vector, localSpin: Vector, { x, y, z }: Vector): void {
  set(change, 0, 0, 0);
  for (let round = 0; round < MAX_MIDPOINT_ROUNDS; round++) {
    add(middle, localSpin, shiftBy(middle, copy(previousChange, change), -1));
    change.x = roundUnit(x * shift(middle.y * middle.z, 1 / RADIAN));
    change.y = roundUnit(y * shift(middle.z * middle.x, 1 / RADIAN));
    change.z = roundUnit(z * shift(middle.x * middle.y, 1 / RADIAN));
    if (equals(change, previousChange)) return;
  }
}
