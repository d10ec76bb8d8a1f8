// Turns each manifold into a contact constraint: J, M⁻¹Jᵀ and K⁻¹, which are then fixed for the step. solve.ts has the equations.
import { clamp, UNIT_ONE } from '../../../fixed/rounding.js';
import { add, dotUnit, load, shiftBy, Vector } from '../../../fixed/vector.js';
import { POINT_WIDTH, SEPARATION } from '../../collision/manifold/manifold.js';
import { MANIFOLD } from '../../collision/manifold/pool.js';
import { NEAR } from '../../collision/near-contacts.js';
import { startsBatch } from '../../collision/prefetch.js';
import { MAX_SLOP } from '../../constants.js';
import type { Engine } from '../../engine.js';
import type { BodyRow, ContactRow } from '../../tables.js';
import { CONTACT } from '../../tables.js';
import { fetchForPreparing } from '../prefetch.js';
import { SOLVER_BODY, solverBodyOf } from '../solver-body.js';
import { ContactContext, driftOf } from './context.js';
import { effectiveMassOf } from './jacobian-writer.js';
import { CONTACT_CONSTRAINT, FRICTION, firstPointOf, LINEAR, POINT, TWIST } from './layout.js';
import { prepareFriction } from './prepare-friction.js';
import { MAX_SEPARATION } from './solve.js';
import { warmStartContact } from './warm-start.js';

/** The cosine of 173°. */
const OPPOSED = UNIT_ONE / 128 - UNIT_ONE;
/** The overlap that a jammed body keeps, so that friction holds it. */
const JAMMED_DEPTH = MAX_SLOP;

const context = new ContactContext();
const direction = new Vector();
const point = new Vector();
const offsetA = new Vector();
const offsetB = new Vector();

export function prepareContacts(engine: Engine): void {
  const { contacts, manifolds, solver } = engine;
  const { data: near, end } = engine.near;
  context.writer.bind(solver);
  for (let index = 0, at = 0; at < end; index++, at += NEAR.stride) {
    if (startsBatch(index)) fetchForPreparing(engine, index);
    const contact: ContactRow = near[at + NEAR.contact];
    const count = near[at + NEAR.manifoldCount];
    if (count === 0) continue;
    const first = contacts.link(contact, CONTACT.firstManifold);
    const rootA: BodyRow = near[at + NEAR.rootA];
    const rootB: BodyRow = near[at + NEAR.rootB];
    const bodyA = solverBodyOf(engine, rootA);
    const bodyB = solverBodyOf(engine, rootB);
    const canYield =
      solver.solverBodies[bodyA + SOLVER_BODY.isDynamic] + solver.solverBodies[bodyB + SOLVER_BODY.isDynamic] > 0;
    const isSolved = canYield && rootA !== rootB && manifolds.data[first + MANIFOLD.patch] !== 0;
    if (isSolved) context.set(engine, contact, bodyA, bodyB);
    for (let manifold = first; manifold < first + count * MANIFOLD.stride; manifold += MANIFOLD.stride) {
      manifolds.data[manifold + MANIFOLD.constraint] = isSolved
        ? prepareContact(engine, context, manifold, count > 1 ? jamOf(engine, manifold, first, count) : 0)
        : 0;
    }
  }
  context.writer.unbind();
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

function prepareContact(engine: Engine, context: ContactContext, manifold: number, jam: number): number {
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
  if (context.restitution > 0) solver.bouncing.push(constraint);
  records[constraint + CONTACT_CONSTRAINT.bodyA] = writer.bodyA;
  records[constraint + CONTACT_CONSTRAINT.bodyB] = writer.bodyB;
  records[constraint + CONTACT_CONSTRAINT.pointsEnd] = pointsEnd;
  records[constraint + CONTACT_CONSTRAINT.biasRate] = context.spring.biasRate;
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
      MAX_SEPARATION,
    );
    if (context.restitution > 0) records[at + POINT.initialSpeed] = writer.movedSpeed(linear, at);
  }
  if (writer.hasLocks) boostPoints(context, constraint, pointsEnd);
  writer.endPart(constraint);
  writePointMasses(context, constraint, pointsEnd);
  solver.recordsEnd = prepareFriction(engine, context, constraint);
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
