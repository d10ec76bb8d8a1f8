// Where a solver body is within a tick. Its travel and its turn are sums, which become a pose only when one is needed.

import { LANES, loadInterleaved, SCALAR, storeInterleaved, XYZ } from '../../fixed/lanes.js';
import { Axes, composePoses, loadPose, Pose, rotate, setAxes, unrotate } from '../../fixed/pose.js';
import {
  exponentialMap,
  integrateRotation,
  loadQuaternion,
  Quaternion,
  setQuaternion,
  storeQuaternion,
  turnBy,
} from '../../fixed/quaternion.js';
import { bitLength, clamp, roundUnit, shift, twoTo } from '../../fixed/rounding.js';
import {
  add,
  capLength,
  copy,
  crossUnit,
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
  ZERO,
} from '../../fixed/vector.js';
import { divide, multiplyDivide } from '../../fixed/wide.js';
import { principalAxesAt } from '../bodies/dynamics.js';
import { MAX_RUN } from '../constraints/schedule.js';
import type { SolverBodyRow } from '../constraints/solver-body.js';
import { AXIAL, addNonContactVelocity, SOLVER_BODY, SPHERICAL, taxicabAt } from '../constraints/solver-body.js';
import type { SolverMemory } from '../constraints/solver-memory.js';
import { SUBSTEP } from '../constraints/solver-memory.js';
import type { Engine } from '../engine.js';
import type { BodyRow } from '../tables.js';
import { BODY } from '../tables.js';

/** 1 rad in the format of `integrateRotation`. */
const RADIAN = 0x200_0000;
/** A rotation is brought up to date once it has fallen this far behind. */
const MAX_PENDING_TURN = RADIAN / 16;
/** Or sooner, if a large body's sum would otherwise lose bits. */
const MAX_SPIN_SUM = 0x4_0000_0000_0000;
/** Euler's equations are left out of a spin that turns by less than this in one of the longest sub-steps. */
const MIN_TUMBLING_TURN = RADIAN / 4096;
/** The same in a large island, whose contacts change a spin far more: 3.75 rad/s. */
const MIN_TUMBLING_TURN_IN_HEAP = RADIAN / 64;
const MAX_MIDPOINT_ROUNDS = 24;

const angle = new Vector();
const piece = new Vector();
const term = new Vector();
const firstSpin = new Vector();
const spin = new Vector();
const localSpin = new Vector();
const middle = new Vector();
const change = new Vector();
const previousChange = new Vector();
const factors = new Vector();
const rotation = new Quaternion();
const turn = new Quaternion();
const turns = new Float64Array(MAX_RUN * (XYZ + SCALAR));
const axes = new Axes();
const firstAxes = new Axes();
const localPose = new Pose();

/** Moves a body through one sub-step at its present velocity. */
export function advance({ solverBodies, travelScale }: SolverMemory, body: SolverBodyRow): void {
  for (let axis = 0; axis < 3; axis++) {
    const at = body + axis;
    solverBodies[at + SOLVER_BODY.velocitySum] += shift(solverBodies[at], travelScale);
    solverBodies[at + SOLVER_BODY.spinSum] += solverBodies[at + SOLVER_BODY.spin];
    solverBodies[at + SOLVER_BODY.turned] += solverBodies[at + SOLVER_BODY.moved + 3];
  }
  for (let lane = 0; lane < 6; lane++)
    solverBodies[body + lane + SOLVER_BODY.deviation] = deviationAt(solverBodies, body + lane);
  solverBodies[body + SOLVER_BODY.spinTime] += SUBSTEP;
  if (solverBodies[body + SOLVER_BODY.clock] === 0) return;
  solverBodies[body + SOLVER_BODY.clock] = 0;
  store(solverBodies, body + SOLVER_BODY.lag, ZERO);
}

/** Dividing a sum of spins by this gives the angle in the format of `integrateRotation`. */
function angleDivisorOf({ solverBodies, substepRate }: SolverMemory, body: SolverBodyRow): number {
  return (substepRate * 0x2000) / solverBodies[body + SOLVER_BODY.sizeScale];
}

export function maxSpinSumOf(solver: SolverMemory, body: SolverBodyRow): number {
  return Math.min(angleDivisorOf(solver, body) * MAX_PENDING_TURN, MAX_SPIN_SUM);
}

export function isTurnDue({ solverBodies }: SolverMemory, body: SolverBodyRow): boolean {
  return taxicabAt(solverBodies, body + SOLVER_BODY.spinSum) > solverBodies[body + SOLVER_BODY.maxSpinSum];
}

/** `integrateRotation` takes about a radian at a time. */
function piecesOf(size: number): number {
  return 1 + Math.floor(size / RADIAN);
}

/** Sets `angle` to the whole units of a body's summed spin, and leaves it the rest. */
function takeAngle(solver: SolverMemory, body: SolverBodyRow): void {
  const { solverBodies } = solver;
  const divisor = angleDivisorOf(solver, body);
  divideBy(angle, load(term, solverBodies, body + SOLVER_BODY.spinSum), divisor);
  set(term, term.x - angle.x * divisor, term.y - angle.y * divisor, term.z - angle.z * divisor);
  store(solverBodies, body + SOLVER_BODY.spinSum, term);
  solverBodies[body + SOLVER_BODY.spinTime] = 0;
  solverBodies[body + SOLVER_BODY.isInertiaStale] = 1;
}

/** Whether a body's turn needs the gyroscopic term of Euler's equations. */
function tumbles(solver: SolverMemory, body: SolverBodyRow): boolean {
  const { solverBodies } = solver;
  const minTurn =
    solverBodies[body + SOLVER_BODY.isInLargeIsland] === 0 ? MIN_TUMBLING_TURN : MIN_TUMBLING_TURN_IN_HEAP;
  return (
    solverBodies[body + SOLVER_BODY.mayTumble] !== 0 &&
    solverBodies[body + SOLVER_BODY.spinTime] > 0 &&
    taxicabAt(solverBodies, body + SOLVER_BODY.spin) > minTurn * angleDivisorOf(solver, body) * solver.travelScale
  );
}

/** Applies the summed spin to the rotation. */
export function applyTurn(engine: Engine, body: SolverBodyRow): void {
  const { solverBodies } = engine.solver;
  const tumblingTime = tumbles(engine.solver, body) ? solverBodies[body + SOLVER_BODY.spinTime] : 0;
  takeAngle(engine.solver, body);
  if (isZero(angle)) return;
  loadQuaternion(rotation, solverBodies, body + SOLVER_BODY.rotation);
  if (tumblingTime > 0) tumble(engine, body, tumblingTime);
  else turnInPieces(rotation, angle);
  storeQuaternion(solverBodies, body + SOLVER_BODY.rotation, rotation);
}

/** The same; but a plain turn of up to half a radian waits for `applyQueuedTurns`. */
export function queueTurn(engine: Engine, body: SolverBodyRow): void {
  const { solverBodies } = engine.solver;
  const isShort =
    taxicabAt(solverBodies, body + SOLVER_BODY.spinSum) <= 8 * solverBodies[body + SOLVER_BODY.maxSpinSum];
  if (isShort && !tumbles(engine.solver, body)) engine.solver.turningBodies.push(body);
  else applyTurn(engine, body);
}

export function applyQueuedTurns(engine: Engine): void {
  const { solver } = engine;
  const { solverBodies, turningBodies } = solver;
  while (turningBodies.length % LANES !== 0) applyTurn(engine, turningBodies.pop());
  const { items, length } = turningBodies;
  // In stages, as in schedule.ts.
  for (let run = 0; run < length; run += MAX_RUN * LANES) {
    const end = Math.min(run + MAX_RUN * LANES, length);
    for (let first = run, at = 0; first < end; first += LANES, at += XYZ + SCALAR) {
      for (let lane = 0; lane < LANES; lane++) {
        takeAngle(solver, items[first + lane]);
        storeInterleaved(turns, at + lane, angle);
      }
    }
    for (let first = run, at = 0; first < end; first += LANES, at += XYZ + SCALAR) {
      for (let lane = 0; lane < LANES; lane++) {
        exponentialMap(turn, loadInterleaved(angle, turns, at + lane));
        storeInterleaved(turns, at + lane, set(term, turn.x, turn.y, turn.z));
        turns[at + lane + XYZ] = turn.w;
      }
    }
    for (let first = run, at = 0; first < end; first += LANES, at += XYZ + SCALAR) {
      for (let lane = 0; lane < LANES; lane++) {
        const body = items[first + lane];
        const { x, y, z } = loadInterleaved(term, turns, at + lane);
        loadQuaternion(rotation, solverBodies, body + SOLVER_BODY.rotation);
        if (taxicabLength(term) > 0) turnBy(rotation, setQuaternion(turn, x, y, z, turns[at + lane + XYZ]));
        storeQuaternion(solverBodies, body + SOLVER_BODY.rotation, rotation);
      }
    }
  }
}

function turnInPieces(out: Quaternion, by: Vector): void {
  if (taxicabLength(by) < RADIAN) {
    integrateRotation(out, by);
    return;
  }
  const pieces = piecesOf(taxicabLength(by));
  divideBy(by, by, pieces);
  for (let index = 0; index < pieces; index++) integrateRotation(out, by);
}

/** Turns `rotation` by `angle`, while the spin changes as that of a free body does over `spinTime`. */
function tumble({ solver, bodies: { data } }: Engine, body: SolverBodyRow, spinTime: number): void {
  const { solverBodies } = solver;
  const root = solverBodies[body + SOLVER_BODY.root] | 0;
  load(spin, solverBodies, body + SOLVER_BODY.spin);
  // time ÷ period is in s. Whole sub-steps keep its products short.
  const unit = spinTime % SUBSTEP === 0 ? SUBSTEP : 1;
  const time = spinTime / unit;
  const period = (solver.substepRate * SUBSTEP) / unit;
  const toAngle = solverBodies[body + SOLVER_BODY.sizeScale] / 0x2000;
  const spinAngle = shift(multiplyDivide(taxicabLength(spin), time, period), toAngle);
  const pieces = piecesOf(2 * Math.max(spinAngle, taxicabLength(angle)));
  // The spin is taken as its angle in one piece × 2^bits, so that a slow one keeps its digits.
  const bits = clamp(24 - bitLength(divide(spinAngle, pieces)), 0, 20) | 0;
  const exponent = bits - 13 - (data[root + BODY.sizeExponent] | 0);
  copy(firstSpin, shiftBy(spin, scaleByRatio(spin, spin, time, period * pieces), exponent));
  divideBy(angle, angle, pieces);
  load(factors, data, root + BODY.eulerFactors);
  principalAxesAt(axes, data, root, rotation);
  const hasTorque = taxicabAt(solverBodies, body + SOLVER_BODY.acceleration + 3) !== 0;
  if (hasTorque) principalAxesAt(firstAxes, data, root, rotation);
  unrotate(localSpin, axes, spin);
  for (let index = 0; index < pieces; index++) {
    solveEuler(change, localSpin, factors, twoTo(-bits) / RADIAN);
    rotate(middle, axes, add(middle, localSpin, shiftBy(middle, change, -1)));
    integrateRotation(rotation, add(piece, angle, shiftBy(piece, subtract(piece, middle, firstSpin), -bits)));
    principalAxesAt(axes, data, root, rotation);
    add(localSpin, localSpin, change);
  }
  subtract(spin, rotate(spin, axes, localSpin), firstSpin);
  addNonContactVelocity(
    solverBodies,
    body + SOLVER_BODY.spin,
    scaleByRatio(spin, shiftBy(spin, spin, -exponent), period * pieces, time),
  );
  if (hasTorque) keepTorque(solverBodies, body, firstAxes, axes);
}

/** Sets `change` by the implicit midpoint rule on Euler's equations, which keeps both energy and |momentum|. */
function solveEuler(change: Vector, localSpin: Vector, { x, y, z }: Vector, scale: number): void {
  set(change, 0, 0, 0);
  for (let round = 0; round < MAX_MIDPOINT_ROUNDS; round++) {
    add(middle, localSpin, shiftBy(middle, copy(previousChange, change), -1));
    change.x = roundUnit(x * shift(middle.y * middle.z, scale));
    change.y = roundUnit(y * shift(middle.z * middle.x, scale));
    change.z = roundUnit(z * shift(middle.x * middle.y, scale));
    if (equals(change, previousChange)) return;
  }
}

/**
 * A caller's torque keeps its direction, so the acceleration that it gives follows the inertia: α ← W′ W⁻¹ α.
 * @cold
 */
function keepTorque(solverBodies: Float64Array, body: SolverBodyRow, from: Axes, to: Axes): void {
  const at = body + SOLVER_BODY.acceleration + 3;
  const { x, y, z } = load(factors, solverBodies, body + SOLVER_BODY.sqrtInverseInertia);
  const min = Math.min(x, y, z);
  unrotate(term, from, load(term, solverBodies, at));
  for (let power = 0; power < 2; power++)
    set(term, multiplyDivide(term.x, min, x), multiplyDivide(term.y, min, y), multiplyDivide(term.z, min, z));
  unrotate(term, to, rotate(term, from, term));
  const limit = solverBodies[body + SOLVER_BODY.topSpin];
  for (let power = 0; power < 2; power++) {
    capLength(term, multiplyDivide(limit, min, Math.max(x, y, z)));
    set(term, multiplyDivide(term.x, x, min), multiplyDivide(term.y, y, min), multiplyDivide(term.z, z, min));
  }
  store(solverBodies, at, rotate(term, to, term));
}

/** How far a body's centre of mass has gone in this tick, at a time within the present sub-step. */
export function travelAt(
  out: Vector,
  { solverBodies, travelScale, travelDivisor }: SolverMemory,
  body: SolverBodyRow,
  time: number,
): Vector {
  load(out, solverBodies, body + SOLVER_BODY.velocitySum);
  if (time !== 0) {
    const scale = travelScale / 4;
    load(term, solverBodies, body + SOLVER_BODY.moved);
    set(
      out,
      out.x + shift(term.x * time, scale),
      out.y + shift(term.y * time, scale),
      out.z + shift(term.z * time, scale),
    );
  }
  return divideBy(out, out, travelDivisor);
}

/** A root's pose, and its centre of mass. */
export class RootPose {
  readonly pose = new Pose();
  readonly center = new Vector();

  /** For a time within the present sub-step, if the body keeps `moved`. The body itself is left as it is. */
  set({ solver, bodies: { data } }: Engine, body: SolverBodyRow, time: number): this {
    const { solverBodies } = solver;
    const { pose, center } = this;
    travelAt(center, solver, body, time);
    add(center, center, load(term, solverBodies, body + SOLVER_BODY.center));
    scaleByRatio(angle, load(angle, solverBodies, body + SOLVER_BODY.moved + 3), time, 4);
    add(angle, angle, load(term, solverBodies, body + SOLVER_BODY.spinSum));
    loadQuaternion(pose.rotation, solverBodies, body + SOLVER_BODY.rotation);
    if (!isZero(divideBy(angle, angle, angleDivisorOf(solver, body)))) turnInPieces(pose.rotation, angle);
    setAxes(pose.axes, pose.rotation);
    load(term, data, (solverBodies[body + SOLVER_BODY.root] | 0) + BODY.totalCenter);
    subtract(pose.position, center, isZero(term) ? term : rotate(term, pose.axes, term));
    return this;
  }

  /** The pose of the root, or of a body that it carries. The result may be the root's own. */
  poseOf(out: Pose, engine: Engine, member: BodyRow): Pose {
    if (engine.rootOf(member) === member) return this.pose;
    return composePoses(out, this.pose, loadPose(localPose, engine.bodies.data, member + BODY.localPosition));
  }
}

/** How far a sum of spins moves a body's surface: a ball's not at all, and a wheel's only as its axis tips. */
function sweptBy(solverBodies: Float64Array, body: SolverBodyRow, spins: Vector): number {
  const symmetry = solverBodies[body + SOLVER_BODY.symmetry];
  if (symmetry === SPHERICAL) return 0;
  if (symmetry === AXIAL) crossUnit(spins, spins, load(middle, solverBodies, body + SOLVER_BODY.axis));
  return taxicabLength(spins);
}

/** The fastest that a body's surface moves, beyond the velocity of its centre. */
export function rimSpeedOf(solverBodies: Float64Array, body: SolverBodyRow): number {
  return sweptBy(solverBodies, body, load(term, solverBodies, body + SOLVER_BODY.moved + 3));
}

export function hasTurnedFar(solverBodies: Float64Array, body: SolverBodyRow): boolean {
  const limit = solverBodies[body + SOLVER_BODY.maxTurned];
  if (taxicabAt(solverBodies, body + SOLVER_BODY.turned) <= limit) return false;
  return sweptBy(solverBodies, body, load(term, solverBodies, body + SOLVER_BODY.turned)) > limit;
}

/** Whether, by the end of this sub-step, `moved` takes a body too far from the path for which its contacts were found. */
export function isDeviating(solverBodies: Float64Array, body: SolverBodyRow): boolean {
  let room = solverBodies[body + SOLVER_BODY.maxDeviation];
  let turn = 0;
  for (let at = body; at < body + 3; at++) {
    room -= Math.abs(deviationAt(solverBodies, at));
    turn += Math.abs(deviationAt(solverBodies, at + 3));
  }
  if (turn <= room) return false;
  set(
    term,
    deviationAt(solverBodies, body + 3),
    deviationAt(solverBodies, body + 4),
    deviationAt(solverBodies, body + 5),
  );
  return sweptBy(solverBodies, body, term) > room;
}

/** @inline */
export function deviationAt(solverBodies: Float64Array, at: number): number {
  return (
    solverBodies[at + SOLVER_BODY.deviation] +
    solverBodies[at + SOLVER_BODY.moved] -
    solverBodies[at + SOLVER_BODY.predicted]
  );
}
