// Newton's restitution, after the sub-steps have brought each impact to a stop: J v ≥ e × the speed at which a point closed.
// It is solved by Gauss-Seidel, and its impulses are not kept for the next step.
import { Axes, rotate, setAxes } from '../../fixed/pose.js';
import { conjugate, loadQuaternion, multiplyQuaternions, Quaternion } from '../../fixed/quaternion.js';
import { clamp } from '../../fixed/rounding.js';
import { add, dotUnit, load, store, subtract, Vector } from '../../fixed/vector.js';
import { multiplyDivide, multiplyFixed } from '../../fixed/wide.js';
import { isIsotropic } from '../bodies/dynamics.js';
import { POINT_WIDTH, SEPARATION } from '../collision/manifold/manifold.js';
import { MANIFOLD } from '../collision/manifold/pool.js';
import { BOUNCE_TICKS, MIN_BOUNCE_SPEED } from '../constants.js';
import { JacobianWriter } from '../constraints/contact/jacobian-writer.js';
import { CONTACT_CONSTRAINT, firstPointOf, PART, POINT } from '../constraints/contact/layout.js';
import { EQUATION, equationAt, equationsEnd, JOINT_CONSTRAINT, POINT_CONSTRAINT } from '../constraints/joint/layout.js';
import { solveJoint } from '../constraints/joint/solve.js';
import type { SolverBodyRow } from '../constraints/solver-body.js';
import { round18, SOLVER_BODY } from '../constraints/solver-body.js';
import type { SolverMemory } from '../constraints/solver-memory.js';
import type { Engine } from '../engine.js';
import type { BodyRow } from '../tables.js';
import { BODY, ROTATION_LOCKS } from '../tables.js';

/** Several, so that the points of a face share an impact evenly and it bounces without spin. */
const ITERATIONS = 8;

const writer = new JacobianWriter();
const normal = new Vector();
const gravity = new Vector();
const spin = new Vector();
const change = new Vector();
const rotation = new Quaternion();
const turn = new Quaternion();
const axes = new Axes();

// The sub-steps are over, so two fields of each point, and one of each solver body, are put to new use.
const TARGET = POINT.initialSpeed;
const BOUNCE = POINT.separation;
const UNBOUNCED_SPIN = SOLVER_BODY.withoutContacts + SOLVER_BODY.spin;

export function applyRestitution(engine: Engine): void {
  const { bouncing, records } = engine.solver;
  if (bouncing.length === 0) return;
  writer.bind(engine.solver);
  for (let iteration = 0; iteration <= ITERATIONS; iteration++) {
    for (let index = 0; index < bouncing.length; index++) {
      const constraint = bouncing.items[index];
      if (records[constraint + CONTACT_CONSTRAINT.wasPressed] === 0) continue;
      writer.setPair(
        records[constraint + CONTACT_CONSTRAINT.bodyA] | 0,
        records[constraint + CONTACT_CONSTRAINT.bodyB] | 0,
      );
      if (iteration === 0) setTargets(engine, constraint);
      else solveBounce(constraint);
    }
    if (iteration === 0) beginRebound(engine.solver);
    else passOnRebound(engine.solver);
  }
  endRebound(engine.solver);
  writer.unbind();
  for (let index = 0; index < bouncing.length; index++) {
    const constraint = bouncing.items[index];
    if (records[constraint + CONTACT_CONSTRAINT.wasPressed] === 0) continue;
    turnBounce(engine, records[constraint + CONTACT_CONSTRAINT.bodyA] | 0);
    turnBounce(engine, records[constraint + CONTACT_CONSTRAINT.bodyB] | 0);
  }
}

/**
 * A bounce is worked out for the pose at the start of the step. Its change of spin turns with the body since then, or
 * spin about a long axis would become spin about a short one, which has more energy.
 */
function turnBounce({ solver: { solverBodies }, bodies: { data } }: Engine, body: SolverBodyRow): void {
  const root: BodyRow = solverBodies[body + SOLVER_BODY.root] | 0;
  if (
    solverBodies[body + SOLVER_BODY.isDynamic] === 0 ||
    solverBodies[body + SOLVER_BODY.slender] !== 0 ||
    isIsotropic(data, root)
  )
    return;
  if (
    (solverBodies[body + SOLVER_BODY.locks] & ROTATION_LOCKS) !== 0 ||
    solverBodies[body + SOLVER_BODY.isJointed] !== 0
  )
    return;
  subtract(
    change,
    load(change, solverBodies, body + SOLVER_BODY.spin),
    load(spin, solverBodies, body + UNBOUNCED_SPIN),
  );
  conjugate(turn, loadQuaternion(turn, data, root + BODY.rotation));
  setAxes(axes, multiplyQuaternions(turn, loadQuaternion(rotation, solverBodies, body + SOLVER_BODY.rotation), turn));
  add(spin, spin, rotate(change, axes, change));
  store(solverBodies, body + SOLVER_BODY.spin, spin);
  store(solverBodies, body + UNBOUNCED_SPIN, spin);
}

function setTargets(engine: Engine, constraint: number): void {
  const { records, solverBodies, bodyA, bodyB } = writer;
  const { substepRate } = engine.solver;
  store(solverBodies, bodyA + UNBOUNCED_SPIN, load(spin, solverBodies, bodyA + SOLVER_BODY.spin));
  store(solverBodies, bodyB + UNBOUNCED_SPIN, load(spin, solverBodies, bodyB + SOLVER_BODY.spin));
  const manifold = records[constraint + CONTACT_CONSTRAINT.manifold] | 0;
  load(normal, engine.manifolds.data, manifold + MANIFOLD.normal);
  const normalGravity = Math.abs(dotUnit(engine.gravity(gravity), normal));
  const slowest = MIN_BOUNCE_SPEED + multiplyDivide(normalGravity, BOUNCE_TICKS, engine.tickRate);
  const closingGain = closingGainOf(solverBodies, bodyA) - closingGainOf(solverBodies, bodyB);
  let source = manifold + MANIFOLD.points;
  for (
    let point = firstPointOf(constraint);
    point < records[constraint + CONTACT_CONSTRAINT.pointsEnd];
    point += POINT.stride, source += POINT_WIDTH
  ) {
    let closing = -records[point + POINT.initialSpeed];
    const gap = Math.max(records[point + POINT.separation], 0);
    // A point that is being slowed short of the surface must bounce now: the next step would not know its speed.
    const hasHit = closing > slowest && (4 * gap < closing || records[point + POINT.impulse] > 0);
    const crossed = Math.max(engine.manifolds.data[source + SEPARATION] * substepRate - gap, 0);
    // It went on falling across the gap that it had at the start of the step.
    if (hasHit) closing += multiplyDivide(closingGain, Math.min(crossed, closing * engine.substeps), closing);
    records[point + TARGET] = hasHit
      ? multiplyFixed(Math.max(closing, 0), records[constraint + CONTACT_CONSTRAINT.restitution])
      : 0;
    records[point + BOUNCE] = 0;
    if (records[point + TARGET] === 0) continue;
    strike(solverBodies, bodyA);
    strike(solverBodies, bodyB);
  }
}

/** What a body gains along the normal in a sub-step. */
function closingGainOf(solverBodies: Float64Array, body: SolverBodyRow): number {
  return round18(dotUnit(load(gravity, solverBodies, body + SOLVER_BODY.acceleration), normal));
}

function solveBounce(constraint: number): void {
  const { records, solverBodies, bodyA, bodyB } = writer;
  const linear = constraint + CONTACT_CONSTRAINT.linear;
  for (
    let point = firstPointOf(constraint);
    point < records[constraint + CONTACT_CONSTRAINT.pointsEnd];
    point += POINT.stride
  ) {
    if (records[point + TARGET] === 0) continue;
    for (let at = 0; at < 6; at++) {
      solverBodies[bodyA + SOLVER_BODY.moved + at] = round18(solverBodies[bodyA + at]);
      solverBodies[bodyB + SOLVER_BODY.moved + at] = round18(solverBodies[bodyB + at]);
    }
    const shortfall = records[point + TARGET] - writer.movedSpeed(linear, point);
    const impulse = clamp(
      records[point + BOUNCE] + round18(records[point + POINT.effectiveMass] * shortfall),
      0,
      records[constraint + PART.limit],
    );
    writer.applyImpulse(constraint, linear, point, impulse - records[point + BOUNCE]);
    records[point + BOUNCE] = impulse;
  }
}

// A bounce passes through joints, so that a ball feels the hinge behind a paddle. Those impulses are not kept.

/** Notes that a body is about to bounce. */
function strike(solverBodies: Float64Array, body: SolverBodyRow): void {
  if (solverBodies[body + SOLVER_BODY.jointCount] !== 0)
    solverBodies[(solverBodies[body + SOLVER_BODY.jointIsland] | 0) + SOLVER_BODY.isStruck] = 1;
}

function isStruck(records: Float64Array, constraint: number, solverBodies: Float64Array): boolean {
  return solverBodies[(records[constraint + JOINT_CONSTRAINT.jointIsland] | 0) + SOLVER_BODY.isStruck] !== 0;
}

function beginRebound(solver: SolverMemory): void {
  copyImpulses(solver, true);
}

/** One iteration over the joints of all that is struck. */
function passOnRebound({ jointConstraints, records, solverBodies }: SolverMemory): void {
  for (let index = 0; index < jointConstraints.length; index++)
    if (isStruck(records, jointConstraints.items[index], solverBodies))
      solveJoint(records, jointConstraints.items[index], solverBodies, false);
}

function endRebound(solver: SolverMemory): void {
  copyImpulses(solver, false);
}

function copyImpulses({ jointConstraints, records, solverBodies }: SolverMemory, isKeeping: boolean): void {
  for (let index = 0; index < jointConstraints.length; index++) {
    const constraint = jointConstraints.items[index];
    if (!isStruck(records, constraint, solverBodies)) continue;
    for (
      let at = constraint;
      at < constraint + 3 && records[constraint + JOINT_CONSTRAINT.isPointConstraint] !== 0;
      at++
    )
      copyImpulse(records, at + POINT_CONSTRAINT.impulse, at + POINT_CONSTRAINT.keptImpulse, isKeeping);
    const end = equationsEnd(records, constraint);
    for (let equation = equationAt(constraint, 0); equation < end; equation += EQUATION.stride)
      copyImpulse(records, equation + EQUATION.impulse, equation + EQUATION.keptImpulse, isKeeping);
  }
}

function copyImpulse(records: Float64Array, impulse: number, kept: number, isKeeping: boolean): void {
  if (isKeeping) records[kept] = records[impulse];
  else records[impulse] = records[kept];
}
