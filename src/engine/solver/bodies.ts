// Makes a solver body of each awake root, and stores its motion once it is solved.
import { Axes, rotate, setAxes } from '../../fixed/pose.js';
import { loadQuaternion, Quaternion, storeQuaternion } from '../../fixed/quaternion.js';
import { clamp, FIXED_ONE, twoTo } from '../../fixed/rounding.js';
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
  Vector,
} from '../../fixed/vector.js';
import { multiplyDivide } from '../../fixed/wide.js';
import { writeInverseInertia } from '../bodies/dynamics.js';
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
import { FIXED_BITS, MAX_SPEED, VELOCITY_BITS, WORLD_LIMIT } from '../constants.js';
import type { SolverBodyRow } from '../constraints/solver-body.js';
import { round18, SOLVER_BODY, SUM_BITS, saturate, solverBodyOf } from '../constraints/solver-body.js';
import type { Engine } from '../engine.js';
import { addEvent, OUT_OF_BOUNDS } from '../events.js';
import type { BodyRow, ForceRow } from '../tables.js';
import { BODY, DYNAMIC, FORCE } from '../tables.js';
import { putToSleep } from './sleep.js';
import { prepareSlender } from './slender.js';
import { prepareUneven } from './uneven.js';

const EXTRA_BITS = SUM_BITS - VELOCITY_BITS;
export const DAMPING_ONE = 0x1_0000_0000;

const twist = new Twist();
const gravity = new Vector();
const acceleration = new Vector();
const position = new Vector();
const offset = new Vector();
const rotation = new Quaternion();
const axes = new Axes();
const force = new Wrench();

export function prepareBodies(engine: Engine): void {
  engine.solver.clear(engine.substepRate);
  divideBy(gravity, shiftBy(gravity, engine.gravity(gravity), SUM_BITS - FIXED_BITS), engine.solver.substepRate);
  const awake = engine.awakeBodies.current();
  for (let index = 0; index < awake.length; index++) prepareBody(engine, awake.items[index], gravity);
  const pending = engine.pendingForces.current();
  for (let index = 0; index < pending.length; index++) addPendingForce(engine, pending.items[index]);
}

function prepareBody(engine: Engine, root: BodyRow, gravity: Vector): void {
  const body = engine.solver.addBody();
  const { solverBodies } = engine.solver;
  const { data } = engine.bodies;
  const sizeExponent = data[root + BODY.sizeExponent] | 0;
  data[root + BODY.solverBody] = body;
  for (let at = SOLVER_BODY.acceleration; at < SOLVER_BODY.stride; at++) solverBodies[body + at] = 0;
  solverBodies[body + SOLVER_BODY.root] = root;
  solverBodies[body + SOLVER_BODY.sizeScale] = twoTo(-sizeExponent);
  solverBodies[body + SOLVER_BODY.gyrationRadius] = twoTo(sizeExponent + FIXED_BITS);
  solverBodies[body + SOLVER_BODY.topSpin] =
    maxAngularSpeedOf(engine, root) * twoTo(SUM_BITS - FIXED_BITS + sizeExponent);
  store(solverBodies, body + SOLVER_BODY.center, totalCenterOf(position, engine, root));
  storeQuaternion(solverBodies, body + SOLVER_BODY.rotation, loadQuaternion(rotation, data, root + BODY.rotation));
  loadTwist(twist, data, root + BODY.velocity);
  store(solverBodies, body + SOLVER_BODY.velocity, shiftBy(twist.linear, twist.linear, EXTRA_BITS));
  store(solverBodies, body + SOLVER_BODY.spin, shiftBy(twist.angular, twist.angular, EXTRA_BITS + sizeExponent));
  for (let at = 0; at < 6; at++) {
    solverBodies[body + SOLVER_BODY.withoutContacts + at] = solverBodies[body + at];
    solverBodies[body + SOLVER_BODY.moved + at] = round18(solverBodies[body + at]);
  }
  if (engine.typeOf(root) === DYNAMIC) {
    prepareDynamics(engine, root, body, gravity);
    prepareSlender(engine, root, body);
  }
  if (data[root + BODY.unevenness] !== 0) prepareUneven(engine, root, body);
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
  solverBodies[body + SOLVER_BODY.massExponent] = data[root + BODY.massExponent];
  solverBodies[body + SOLVER_BODY.gyrationRadius] = data[root + BODY.smallestGyrationRadius];
  solverBodies[body + SOLVER_BODY.inertiaScale] = twoTo(data[root + BODY.inertiaExponent] | 0);
  store(
    solverBodies,
    body + SOLVER_BODY.inverseMass,
    clearLocked(set(acceleration, inverseMass, inverseMass, inverseMass), locks),
  );
  writeInverseInertia(
    solverBodies,
    body + SOLVER_BODY.inverseInertia,
    data,
    root,
    loadQuaternion(rotation, data, root + BODY.rotation),
  );
  if (gravityScale === FIXED_ONE) copy(acceleration, gravity);
  else scaleByRatio(acceleration, gravity, gravityScale, FIXED_ONE);
  store(solverBodies, body + SOLVER_BODY.acceleration, clearLocked(acceleration, locks));
  for (let kind = 0; kind < 2; kind++) {
    // Implicit Euler: v ← v ÷ (1 + h c), which is stable for any c.
    const damping = data[root + BODY.totalLinearDamping + kind];
    if (damping !== 0)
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
  const body = solverBodyOf(engine, root);
  const { solverBodies, substepRate } = engine.solver;
  if (solverBodies[body + SOLVER_BODY.isDynamic] === 0) return;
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

export function storeBodies(engine: Engine): void {
  for (let body = SOLVER_BODY.stride; body < engine.solver.solverBodiesEnd; body += SOLVER_BODY.stride)
    storeBody(engine, body);
}

function storeBody(engine: Engine, body: SolverBodyRow): void {
  const { solverBodies, substepRate } = engine.solver;
  const root: BodyRow = solverBodies[body + SOLVER_BODY.root] | 0;
  const data = engine.bodies.edit(root);
  for (let at = 0; at < 7; at++) data[root + BODY.previousPosition + at] = data[root + BODY.position + at];
  storeTwist(data, root + BODY.velocity, solvedTwist(twist, engine, body));
  storeQuaternion(data, root + BODY.rotation, loadQuaternion(rotation, solverBodies, body + SOLVER_BODY.rotation));
  divideBy(position, load(position, solverBodies, body + SOLVER_BODY.velocitySum), substepRate * 0x4_0000);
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
