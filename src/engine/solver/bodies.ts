// Makes a solver body of each awake root, and stores its motion once it is solved.
import { isKernel } from '../../fixed/lanes.js';
import { Axes, rotate, setAxes } from '../../fixed/pose.js';
import { loadQuaternion, Quaternion, storeQuaternion } from '../../fixed/quaternion.js';
import { clamp, FIXED_ONE, shift, twoTo } from '../../fixed/rounding.js';
import {
  add,
  capLength,
  copy,
  divideBy,
  isZero,
  largestComponent,
  load,
  scaleByRatio,
  set,
  shiftBy,
  store,
  subtract,
  taxicabLength,
  Vector,
} from '../../fixed/vector.js';
import { divide, multiplyDivide } from '../../fixed/wide.js';
import { isIsotropic } from '../bodies/dynamics.js';
import { addImpulse, loadForce, Wrench } from '../bodies/forces.js';
import {
  clampVelocity,
  clearLocked,
  loadTwist,
  maxAngularSpeedOf,
  storeTwist,
  TO_VELOCITY,
  Twist,
  totalCenterOf,
} from '../bodies/motion.js';
import {
  FIXED_BITS,
  MAX_MOVING_WIDTH,
  MAX_SLOP,
  MAX_SPEED,
  MAX_UNSEEN_TURN,
  VELOCITY_BITS,
  WORLD_LIMIT,
} from '../constants.js';
import type { SolverBodyRow } from '../constraints/solver-body.js';
import {
  ASYMMETRIC,
  AXIAL,
  ISLAND,
  isInBatch,
  round18,
  SOLVER_BODY,
  SPHERICAL,
  SUM_BITS,
  saturate,
  solverBodyOf,
  writeSolverInertia,
} from '../constraints/solver-body.js';
import type { Engine } from '../engine.js';
import { addEvent, OUT_OF_BOUNDS } from '../events.js';
import type { BodyRow, ForceRow } from '../tables.js';
import { BODY, DYNAMIC, FORCE, GEOMETRY, ROTATION_LOCKS } from '../tables.js';
import { advance, applyTurn, isTurnDue, maxSpinSumOf } from './motion.js';
import { putToSleep } from './sleep.js';
import { prepareUneven } from './uneven.js';

const EXTRA_BITS = SUM_BITS - VELOCITY_BITS;
export const DAMPING_ONE = 0x1_0000_0000;

/** All of a solver body but its velocity and spin. */
const CLEARED_WIDTH = SOLVER_BODY.stride - SOLVER_BODY.warmStart;

const twist = new Twist();
const gravity = new Vector();
const acceleration = new Vector();
const position = new Vector();
const offset = new Vector();
const rotation = new Quaternion();
const axes = new Axes();
const force = new Wrench();
const sqrtInverse = new Vector();

/** Less than any strain that is measured. */
const NO_STRAIN = -64;
/** m. A shape this near to the centre of mass is at it, but for rounding. */
const MAX_ROUNDED_OFFSET = 4;
/** Past any sum of spins. */
const NO_LIMIT = 0x10_0000_0000_0000;
/** The share by which a lag in a body's inertia may make an impulse's energy wrong: rad × (slenderness − 1). */
const MAX_INERTIA_LAG = FIXED_ONE / 16;
/** A body in a large island may turn this many times further. */
const LARGE_ISLAND_LEEWAY = 2;

/** Prepares the roots of the batch. */
export function prepareBodies(engine: Engine): void {
  divideBy(gravity, shiftBy(gravity, engine.gravity(gravity), SUM_BITS - FIXED_BITS), engine.solver.substepRate);
  const awake = engine.awakeBodies.current();
  engine.solver.hasAdaptable = false;
  for (let index = 0; index < awake.length; index++) {
    const root = awake.items[index];
    if (!isInBatch(engine, root)) continue;
    const body = prepareMotion(engine, root);
    engine.bodies.data[root + BODY.solverBody] = body;
    if (engine.typeOf(root) === DYNAMIC) {
      engine.bodies.data[root + BODY.solvedAt] = engine.solver.batchStamp;
      prepareDynamics(engine, root, body, gravity);
      engine.solver.hasAdaptable ||= engine.solver.solverBodies[body + SOLVER_BODY.isInLargeIsland] === 0;
    }
    prepareTolerances(engine, root, body);
    if (engine.bodies.data[root + BODY.unevenness] !== 0) prepareUneven(engine, root, body);
  }
  const pending = engine.pendingForces.current();
  for (let index = 0; index < pending.length; index++) addPendingForce(engine, pending.items[index]);
}

/**
 * The solver body by which the batch knows a root: 0 if that does not move. One of another batch gets a kinematic copy, which
 * keeps the velocity that it began the tick with. `solverBodies` may be a new array afterwards.
 */
export function solverBodyInBatch(engine: Engine, root: BodyRow): SolverBodyRow {
  const { data } = engine.bodies;
  const isSolved = data[root + BODY.solvedAt] === engine.solver.batchStamp;
  return isSolved ? data[root + BODY.solverBody] | 0 : obstacleBodyOf(engine, root);
}

function obstacleBodyOf(engine: Engine, root: BodyRow): SolverBodyRow {
  const { solver } = engine;
  const { data } = engine.bodies;
  if (data[root + BODY.isAwake] === 0) return 0;
  if (isInBatch(engine, root)) return data[root + BODY.solverBody] | 0;
  const known = data[root + BODY.kinematicCopy] | 0;
  const isCurrent = known >= solver.firstBody && known < solver.solverBodiesEnd;
  if (isCurrent && solver.solverBodies[known + SOLVER_BODY.root] === root) return known;
  const body = prepareMotion(engine, root);
  data[root + BODY.kinematicCopy] = body;
  solver.solverBodies[body + SOLVER_BODY.isKinematicCopy] = 1;
  prepareTolerances(engine, root, body);
  for (let substep = 0; substep < solver.substep; substep++) {
    advance(solver, body);
    if (isTurnDue(solver, body)) applyTurn(engine, body);
  }
  return body;
}

function prepareMotion(engine: Engine, root: BodyRow): SolverBodyRow {
  const body = engine.solver.addBody();
  const { solverBodies } = engine.solver;
  const { data } = engine.bodies;
  const sizeExponent = data[root + BODY.sizeExponent] | 0;
  if (isKernel())
    for (let lane = 0; lane < CLEARED_WIDTH; lane++) solverBodies[body + lane + SOLVER_BODY.warmStart] = 0;
  else solverBodies.fill(0, body, body + SOLVER_BODY.stride);
  solverBodies[body + SOLVER_BODY.root] = root;
  solverBodies[body + SOLVER_BODY.island] = data[root + BODY.solverIsland];
  solverBodies[body + SOLVER_BODY.isInLargeIsland] =
    engine.solver.records[(data[root + BODY.solverIsland] | 0) + ISLAND.maxLevel] === 0 ? 1 : 0;
  solverBodies[body + SOLVER_BODY.strain] = NO_STRAIN;
  solverBodies[body + SOLVER_BODY.sizeScale] = twoTo(-sizeExponent);
  solverBodies[body + SOLVER_BODY.gyrationRadius] = twoTo(sizeExponent + FIXED_BITS);
  solverBodies[body + SOLVER_BODY.topSpin] =
    maxAngularSpeedOf(engine, root) * twoTo(SUM_BITS - FIXED_BITS + sizeExponent);
  store(solverBodies, body + SOLVER_BODY.center, totalCenterOf(position, engine, root));
  store(solverBodies, body + SOLVER_BODY.velocitySum, load(offset, data, root + BODY.travelRemainder));
  storeQuaternion(solverBodies, body + SOLVER_BODY.rotation, loadQuaternion(rotation, data, root + BODY.rotation));
  solverBodies[body + SOLVER_BODY.maxSpinSum] = maxSpinSumOf(engine.solver, body);
  for (let lane = 0; lane < 6; lane++) {
    const at = body + lane;
    solverBodies[at] = shift(
      data[root + lane + BODY.velocity],
      lane < 3 ? twoTo(EXTRA_BITS) : twoTo(EXTRA_BITS + sizeExponent),
    );
    solverBodies[at + SOLVER_BODY.moved] = solverBodies[at + SOLVER_BODY.predicted] = round18(solverBodies[at]);
  }
  return body;
}

/** Only a root that is one round shape, about its centre of mass, has any. Its geometry must be placed. */
export function symmetryOf(engine: Engine, root: BodyRow): number {
  const { geometries, geometriesOfBody } = engine;
  const geometry = geometriesOfBody.first(root);
  if (geometry === 0 || geometriesOfBody.next(geometry) !== 0 || engine.childrenOfBody.first(root) !== 0)
    return ASYMMETRIC;
  const { rollingRadius, halfHeight } = geometries.attachment(geometry);
  if (rollingRadius === 0) return ASYMMETRIC;
  subtract(offset, load(offset, geometries.data, geometry + GEOMETRY.center), totalCenterOf(position, engine, root));
  if (taxicabLength(offset) > MAX_ROUNDED_OFFSET) return ASYMMETRIC;
  return halfHeight === 0 ? SPHERICAL : AXIAL;
}

/** Sets how far a body may turn, or leave its predicted path, before it is collided again. See recollide.ts. */
function prepareTolerances(engine: Engine, root: BodyRow, body: SolverBodyRow): void {
  const { geometries, geometriesOfBody } = engine;
  const { solverBodies, substepRate } = engine.solver;
  // Of two bodies that each keep within half of their own half width, neither can pass the other's middle unseen.
  let thickness = engine.childrenOfBody.first(root) === 0 ? MAX_MOVING_WIDTH : 4 * MAX_SLOP;
  for (let geometry = geometriesOfBody.first(root); geometry !== 0; geometry = geometriesOfBody.next(geometry))
    thickness = Math.min(thickness, geometries.attachment(geometry).thickness);
  solverBodies[body + SOLVER_BODY.thickness] = thickness;

  solverBodies[body + SOLVER_BODY.maxDeviation] = shift(thickness * substepRate, 1 / 2);

  const first = geometriesOfBody.first(root);
  if (first !== 0 && geometriesOfBody.next(first) === 0 && engine.childrenOfBody.first(root) === 0)
    solverBodies[body + SOLVER_BODY.loneK] =
      solverBodies[body + SOLVER_BODY.isDynamic] *
      engine.bodies.get(root, BODY.inverseMass) *
      geometries.attachment(first).leverage;
  const symmetry = symmetryOf(engine, root);
  const at = first + GEOMETRY.axes + 3;
  solverBodies[body + SOLVER_BODY.symmetry] = symmetry;
  if (symmetry === AXIAL) store(solverBodies, body + SOLVER_BODY.axis, load(offset, geometries.data, at));
  const { x, y, z } = load(sqrtInverse, solverBodies, body + SOLVER_BODY.sqrtInverseInertia);
  const min = Math.min(x, y, z);
  const spread = Math.max(x, y, z) - min;
  const angle =
    spread * MAX_UNSEEN_TURN <= min * MAX_INERTIA_LAG ? MAX_UNSEEN_TURN : divide(min * MAX_INERTIA_LAG, spread);
  const leeway = solverBodies[body + SOLVER_BODY.isInLargeIsland] === 0 ? 1 : LARGE_ISLAND_LEEWAY;
  const turn = shift(leeway * angle * substepRate, 1 / solverBodies[body + SOLVER_BODY.sizeScale]);
  solverBodies[body + SOLVER_BODY.maxTurned] = symmetry === SPHERICAL ? NO_LIMIT : turn;
}

function prepareDynamics(
  { bodies: { data }, solver: { solverBodies, substepRate } }: Engine,
  root: BodyRow,
  body: SolverBodyRow,
  gravity: Vector,
): void {
  const locks = data[root + BODY.locks] | 0;
  const inverseMass = data[root + BODY.inverseMass];
  const gravityScale = data[root + BODY.totalGravityScale];
  solverBodies[body + SOLVER_BODY.isDynamic] = 1;
  solverBodies[body + SOLVER_BODY.locks] = locks;
  if ((locks & ROTATION_LOCKS) === 0 && !isIsotropic(data, root)) solverBodies[body + SOLVER_BODY.mayTumble] = 1;
  solverBodies[body + SOLVER_BODY.massExponent] = data[root + BODY.massExponent];
  solverBodies[body + SOLVER_BODY.gyrationRadius] = data[root + BODY.smallestGyrationRadius];
  solverBodies[body + SOLVER_BODY.inertiaScale] = twoTo(data[root + BODY.inertiaExponent] | 0);
  store(
    solverBodies,
    body + SOLVER_BODY.inverseMass,
    clearLocked(set(acceleration, inverseMass, inverseMass, inverseMass), locks),
  );
  store(solverBodies, body + SOLVER_BODY.sqrtInverseInertia, load(sqrtInverse, data, root + BODY.sqrtInverseInertia));
  writeSolverInertia(solverBodies, body, data);
  if (gravityScale === FIXED_ONE) copy(acceleration, gravity);
  else scaleByRatio(acceleration, gravity, gravityScale, FIXED_ONE);
  store(solverBodies, body + SOLVER_BODY.acceleration, clearLocked(acceleration, locks));
  for (let kind = 0; kind < 2; kind++) {
    // Implicit Euler: v ← v ÷ (1 + h c), which is stable for any c.
    const damping = data[root + BODY.totalLinearDamping + kind];
    if (damping === 0) continue;
    solverBodies[body + SOLVER_BODY.isDamped] = 1;
    solverBodies[body + SOLVER_BODY.damping + kind] = multiplyDivide(
      damping,
      DAMPING_ONE,
      substepRate * FIXED_ONE + damping,
    );
  }
}

function addPendingForce(engine: Engine, row: ForceRow): void {
  const member = engine.bodies.find(engine.forces.get(row, FORCE.bodyId));
  const root = engine.rootOf(member);
  if (engine.typeOf(root) !== DYNAMIC || !isInBatch(engine, root)) return;
  const body = solverBodyOf(engine, root);
  const { solverBodies, substepRate } = engine.solver;
  solverBodies[body + SOLVER_BODY.isPushed] = 1;
  const sizeExponent = engine.bodies.link(root, BODY.sizeExponent);
  set(twist.linear, 0, 0, 0);
  set(twist.angular, 0, 0, 0);
  addImpulse(twist, engine, member, loadForce(force, engine, row), substepRate);
  capLength(twist.linear, MAX_SPEED * TO_VELOCITY);
  capLength(twist.angular, maxAngularSpeedOf(engine, root) * TO_VELOCITY);
  addAcceleration(solverBodies, body + SOLVER_BODY.acceleration, shiftBy(twist.linear, twist.linear, EXTRA_BITS));
  addAcceleration(
    solverBodies,
    body + SOLVER_BODY.acceleration + 3,
    shiftBy(twist.angular, twist.angular, EXTRA_BITS + sizeExponent),
  );
}

function addAcceleration(solverBodies: Float64Array, at: number, more: Vector): void {
  store(
    solverBodies,
    at,
    capLength(
      add(acceleration, load(acceleration, solverBodies, at), more),
      2 * MAX_SPEED * twoTo(SUM_BITS - FIXED_BITS),
    ),
  );
}

/** The motion that the last solve gave a solver body, in the form in which bodies store it. */
export function solvedTwist(out: Twist, engine: Engine, body: SolverBodyRow): Twist {
  const { solverBodies } = engine.solver;
  const root: BodyRow = solverBodies[body + SOLVER_BODY.root] | 0;
  if (solverBodies[body + SOLVER_BODY.isDynamic] === 0) return loadTwist(out, engine.bodies.data, root + BODY.velocity);
  saturate(solverBodies, body + SOLVER_BODY.velocity);
  saturate(solverBodies, body + SOLVER_BODY.spin);
  loadTwist(out, solverBodies, body);
  shiftBy(out.linear, out.linear, -EXTRA_BITS);
  shiftBy(out.angular, out.angular, -EXTRA_BITS - engine.bodies.link(root, BODY.sizeExponent));
  return clampVelocity(out, engine, root);
}

export function storeBody(engine: Engine, body: SolverBodyRow): void {
  const { solverBodies, travelDivisor } = engine.solver;
  const root: BodyRow = solverBodies[body + SOLVER_BODY.root] | 0;
  const data = engine.bodies.editRest(root);
  for (let lane = 0; lane < 6; lane++) data[root + lane + BODY.previousPosition] = data[root + lane + BODY.position];
  data[root + BODY.previousRotation + 3] = data[root + BODY.rotation + 3];
  storeTwist(data, root + BODY.velocity, solvedTwist(twist, engine, body));
  storeQuaternion(data, root + BODY.rotation, loadQuaternion(rotation, solverBodies, body + SOLVER_BODY.rotation));
  const { x, y, z } = divideBy(position, load(offset, solverBodies, body + SOLVER_BODY.velocitySum), travelDivisor);
  set(offset, offset.x - x * travelDivisor, offset.y - y * travelDivisor, offset.z - z * travelDivisor);
  store(data, root + BODY.travelRemainder, offset);
  add(position, position, load(offset, solverBodies, body + SOLVER_BODY.center));
  if (!isZero(load(offset, data, root + BODY.totalCenter)))
    subtract(position, position, rotate(offset, setAxes(axes, rotation), offset));
  store(data, root + BODY.position, position);
  if (largestComponent(position) > WORLD_LIMIT) stopAtEdge(engine, root);
}

function stopAtEdge(engine: Engine, root: BodyRow): void {
  const { data } = engine.bodies;
  for (let at = root + BODY.position; at < root + BODY.position + 3; at++)
    data[at] = clamp(data[at], -WORLD_LIMIT, WORLD_LIMIT);
  addEvent(engine, OUT_OF_BOUNDS, root, 0);
  putToSleep(engine, root);
}
