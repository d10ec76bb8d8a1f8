// Turns each manifold into a contact constraint: J, M⁻¹Jᵀ and K⁻¹, which are fixed until it is collided again. solve.ts has the equations.
import { clamp, FIXED_ONE, shift, twoTo, UNIT_ONE } from '../../../fixed/rounding.js';
import { add, dotUnit, load, shiftBy, Vector } from '../../../fixed/vector.js';
import { divide, multiplyFixed } from '../../../fixed/wide.js';
import { POINT_WIDTH, SEPARATION } from '../../collision/manifold/manifold.js';
import { MANIFOLD } from '../../collision/manifold/pool.js';
import { MAX_SLOP, MIN_IMPACT_SPEED } from '../../constants.js';
import type { Engine } from '../../engine.js';
import type { ContactRow } from '../../tables.js';
import { CONTACT } from '../../tables.js';
import type { SolverBodyRow } from '../solver-body.js';
import { MASS_ONE, SOLVER_BODY } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { ContactContext, driftOf } from './context.js';
import { effectiveMassOf, normalSpeed } from './jacobian-writer.js';
import {
  CONTACT_CONSTRAINT,
  FRICTION,
  firstPointOf,
  LINEAR,
  MAX_KEPT_SEPARATION,
  POINT,
  TWIST,
  UNSCHEDULED,
} from './layout.js';
import { linkContactConstraint } from './lifecycle.js';
import { prepareFriction } from './prepare-friction.js';
import { MAX_SEPARATION, noteSeparation } from './solve.js';
import { steadyDeflection } from './store.js';
import { warmStartContact } from './warm-start.js';

/** The cosine of 173°. */
const OPPOSED = UNIT_ONE / 128 - UNIT_ONE;
/** The overlap that a jammed body keeps, so that friction holds it. */
const JAMMED_DEPTH = MAX_SLOP;

const MIN_SEEN_OVERLAP = 1 / 16;
/** m of overlap that no load explains. */
const WEDGED_DEPTH = FIXED_ONE / 8;
/** In place of 1 ÷ CONTACT_SPRING.softness, for all of a manifold's points together, at level 0. */
const WEDGED_STIFFNESS = 4;

const context = new ContactContext();
const direction = new Vector();
const point = new Vector();
const offsetA = new Vector();
const offsetB = new Vector();

/**
 * Prepares a constraint for each of a contact's manifolds, which were found for these centres of mass, at the time
 * `elapsed` after that of the separations in the solver.
 */
export function prepareContact(
  engine: Engine,
  contact: ContactRow,
  bodyA: SolverBodyRow,
  bodyB: SolverBodyRow,
  centerA: Vector,
  centerB: Vector,
  elapsed: number,
): void {
  const { contacts, manifolds, solver } = engine;
  const first = contacts.link(contact, CONTACT.firstManifold);
  const count = contacts.link(contact, CONTACT.manifoldCount);
  if (manifolds.data[first + MANIFOLD.patch] === 0) return;
  context.writer.bind(solver);
  context.set(engine, contact, bodyA, bodyB, centerA, centerB);
  const hasImpacts = context.restitution > 0 || isFast(engine, bodyA, bodyB, context);
  for (let manifold = first; manifold < first + count * MANIFOLD.stride; manifold += MANIFOLD.stride) {
    const constraint = prepareManifold(
      engine,
      context,
      manifold,
      count > 1 ? jamOf(engine, manifold, first, count) : 0,
    );
    manifolds.data[manifold + MANIFOLD.constraint] = constraint;
    noteSeparation(solver, constraint, manifolds.separation(manifold) * solver.substepRate);
    if (solver.level > 0 || manifolds.separation(manifold) < -WEDGED_DEPTH) easeOverlap(solver, constraint);
    if (elapsed !== 0) rewindSeparations(solver, constraint, elapsed);
    if (hasImpacts) admitImpacts(engine, constraint);
    linkContactConstraint(solver, constraint);
  }
  context.writer.unbind();
}

/** Whether a pair moves so far in one of the longest sub-steps that the order of its hits matters. A joint needs the ordinary solve. */
function isFast(
  { solver: { solverBodies }, substepRate }: Engine,
  bodyA: SolverBodyRow,
  bodyB: SolverBodyRow,
  { slop, speed, thickness, rollsOnSurface, isInCrowd }: ContactContext,
): boolean {
  if (solverBodies[bodyA + SOLVER_BODY.jointCount] + solverBodies[bodyB + SOLVER_BODY.jointCount] !== 0) return false;

  return speed > (isInCrowd ? thickness : rollsOnSurface ? 2 * slop : shift(thickness, 1 / 4)) * substepRate;
}

function admitImpacts(engine: Engine, constraint: number): void {
  const { solver } = engine;
  const fall = divide(2 * Math.abs(dotUnit(engine.gravity(point), context.normal)), engine.substepRate);
  solver.records[constraint + CONTACT_CONSTRAINT.minImpactSpeed] = MIN_IMPACT_SPEED + fall;
  solver.records[constraint + CONTACT_CONSTRAINT.hasSurface] = context.hasSurface ? 1 : 0;
  solver.impactCandidates.push(constraint);
}

/**
 * A finer level has a stiffer spring, and would fling what a coarser one had let sink. So of the overlap that its load does
 * not explain, a contact sees only the share that pushes as hard as at level 0, and at least MIN_SEEN_OVERLAP.
 * One that is wedged gets a weak spring instead. Two such can act as a lever, and a strong one would wind that up.
 */
function easeOverlap({ records, level, substepRate }: SolverMemory, constraint: number): void {
  const pointsEnd = records[constraint + CONTACT_CONSTRAINT.pointsEnd] | 0;
  let depth = 0;
  for (let at = firstPointOf(constraint); at < pointsEnd; at += POINT.stride)
    depth = Math.max(depth, -records[at + POINT.separation]);
  const excess = depth - steadyDeflection(records, constraint);
  if (excess > WEDGED_DEPTH * substepRate && 2 * excess > depth) {
    records[constraint + CONTACT_CONSTRAINT.isWedged] = 1;
    const count = (pointsEnd - firstPointOf(constraint)) / POINT.stride;
    const massScale = divide(WEDGED_STIFFNESS * MASS_ONE, WEDGED_STIFFNESS + count * twoTo(level));
    for (let at = firstPointOf(constraint); at < pointsEnd; at += POINT.stride)
      records[at + POINT.massScale] = Math.min(records[at + POINT.massScale], massScale);
    return;
  }
  if (excess <= 0) return;
  const unseen = excess - shift(excess, Math.max(twoTo(-2 * level), MIN_SEEN_OVERLAP));
  for (let at = firstPointOf(constraint); at < pointsEnd; at += POINT.stride) records[at + POINT.separation] += unseen;
}

/** C ← C − elapsed × J v. */
function rewindSeparations(solver: SolverMemory, constraint: number, elapsed: number): void {
  const { records } = solver;
  for (let at = firstPointOf(constraint); at < records[constraint + CONTACT_CONSTRAINT.pointsEnd]; at += POINT.stride)
    records[at + POINT.separation] -= multiplyFixed(normalSpeed(solver, constraint, at), elapsed);
}

/** m. See `isNearAt`. */
export function nearDistanceOf(slop: number): number {
  return Math.max(slop >> 4, 16);
}

/**
 * How much of a manifold's overlap cannot be pushed out, because another of the same contact pushes straight back: a body
 * lies through a two-sided mesh, or in too narrow a gap. To fight over it would load a spring that can fling the body.
 */
function jamOf({ manifolds }: Engine, manifold: number, first: number, count: number): number {
  const depth = -manifolds.separation(manifold);
  if (depth <= JAMMED_DEPTH) return 0;
  load(direction, manifolds.data, manifold + MANIFOLD.normal);
  let shared = 0;
  for (let other = first; other < first + count * MANIFOLD.stride; other += MANIFOLD.stride) {
    if (dotUnit(load(point, manifolds.data, other + MANIFOLD.normal), direction) < OPPOSED)
      shared = Math.max(shared, Math.min(depth, -manifolds.separation(other)));
  }
  return Math.max(shared - JAMMED_DEPTH, 0);
}

function prepareManifold(engine: Engine, context: ContactContext, manifold: number, jam: number): number {
  const { solver } = engine;
  const { data } = engine.manifolds;
  const { writer } = context;
  const pointCount = data[manifold + MANIFOLD.pointCount] | 0;
  // Room for every part that may follow is made now, so that the array stays the same while it is written.
  const constraint = solver.claim(
    CONTACT_CONSTRAINT.stride + pointCount * POINT.stride + 2 * FRICTION.stride + TWIST.stride,
  );
  const pointsEnd = firstPointOf(constraint) + pointCount * POINT.stride;
  const { records } = solver;
  writer.records = records;
  context.setManifold(engine, manifold);
  solver.contactConstraints.push(constraint);

  records[constraint + CONTACT_CONSTRAINT.bodyA] = writer.bodyA;
  records[constraint + CONTACT_CONSTRAINT.bodyB] = writer.bodyB;
  records[constraint + CONTACT_CONSTRAINT.pointsEnd] = pointsEnd;
  records[constraint + CONTACT_CONSTRAINT.birth] = 2 * solver.substep;
  records[constraint + CONTACT_CONSTRAINT.minImpactSpeed] = 0;
  records[constraint + CONTACT_CONSTRAINT.minSeparation] = 0;
  records[constraint + CONTACT_CONSTRAINT.storedScale] = twoTo(solver.level);
  records[constraint + CONTACT_CONSTRAINT.isReplaced] = 0;
  records[constraint + CONTACT_CONSTRAINT.isWedged] = 0;
  records[constraint + CONTACT_CONSTRAINT.nearSeparation] = nearDistanceOf(context.slop) * solver.substepRate;
  records[constraint + CONTACT_CONSTRAINT.impactKey] = UNSCHEDULED;
  records[constraint + CONTACT_CONSTRAINT.struckAt] = UNSCHEDULED;
  records[constraint + CONTACT_CONSTRAINT.joinedAt] = 0;
  records[constraint + CONTACT_CONSTRAINT.normalImpulse] = 0;
  records[constraint + CONTACT_CONSTRAINT.normalImpulseSum] = 0;
  records[constraint + CONTACT_CONSTRAINT.wasPressed] = 0;
  records[constraint + CONTACT_CONSTRAINT.restitution] = context.restitution;
  records[constraint + CONTACT_CONSTRAINT.contact] = context.contact;
  records[constraint + CONTACT_CONSTRAINT.manifold] = manifold;
  records[constraint + CONTACT_CONSTRAINT.massExponent] = writer.massExponent;

  const linear = constraint + CONTACT_CONSTRAINT.linear;
  writer.beginPart(constraint);
  writer.writeLinear(linear, shiftBy(direction, context.normal, -4));
  records[linear + LINEAR.drift] = driftOf(context, context.normal);
  let source = manifold + MANIFOLD.points;
  for (let at = firstPointOf(constraint); at < pointsEnd; at += POINT.stride, source += POINT_WIDTH) {
    load(point, data, source);
    writer.writeAngular(
      at,
      add(offsetA, context.fromCenterA, point),
      add(offsetB, context.fromCenterB, point),
      direction,
    );
    records[at + POINT.separation] = clamp(
      (data[source + SEPARATION] + jam) * solver.substepRate,
      -MAX_SEPARATION,
      MAX_KEPT_SEPARATION,
    );
  }
  if (writer.hasLocks) boostPoints(context, constraint, pointsEnd);
  writer.endPart(constraint);
  writePointMasses(context, constraint, pointsEnd);
  solver.recordsEnd = prepareFriction(engine, context, constraint);
  records[constraint + CONTACT_CONSTRAINT.end] = solver.recordsEnd;
  warmStartContact(engine, context, constraint);
  return constraint;
}

function boostPoints({ writer }: ContactContext, constraint: number, pointsEnd: number): void {
  const linear = constraint + CONTACT_CONSTRAINT.linear;
  let maxK = 0;
  for (let at = firstPointOf(constraint); at < pointsEnd; at += POINT.stride) {
    maxK = Math.max(maxK, writer.angularTermOfK(constraint, at, at));
  }
  writer.boostPart(constraint, maxK + writer.linearTermOfK(constraint, linear, linear));
}

/** Writes each point's 1 ÷ K and mass scale, and the lower triangle of the manifold's K. */
function writePointMasses(context: ContactContext, constraint: number, pointsEnd: number): void {
  const { writer } = context;
  const { records } = writer;
  const firstPoint = firstPointOf(constraint);
  const linear = constraint + CONTACT_CONSTRAINT.linear;
  const linearTerm = writer.linearTermOfK(constraint, linear, linear);
  for (let at = firstPoint; at < pointsEnd; at += POINT.stride) {
    const k = linearTerm + writer.angularTermOfK(constraint, at, at);
    records[at + POINT.effectiveMass] = effectiveMassOf(k);
    records[at + POINT.massScale] = context.massScale(constraint, k);

    for (let back = 0; back < 3; back++) {
      const earlier = at - (back + 1) * POINT.stride;
      records[at + POINT.offDiagonalK + back] =
        earlier < firstPoint ? 0 : linearTerm + writer.angularTermOfK(constraint, at, earlier);
    }
  }
}
