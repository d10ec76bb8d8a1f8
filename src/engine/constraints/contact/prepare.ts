// Turns manifolds into constraints, and applies the impulses that they had at the end of the last step.

import { clamp, UNIT_ONE } from '../../../fixed/rounding.js';
import { add, dotUnit, load, shiftBy, Vector } from '../../../fixed/vector.js';
import { POINT_WIDTH, SEPARATION } from '../../collision/manifold/manifold.js';
import { MANIFOLD } from '../../collision/manifold/pool.js';
import { NEAR } from '../../collision/near-contacts.js';
import { startsBatch } from '../../collision/prefetch.js';
import { MAX_SLOP } from '../../constants.js';
import type { Engine } from '../../engine.js';
import { CONTACT, PATCH } from '../../tables.js';
import { fetchForSetUp } from '../prefetch.js';
import { SLOT, slotOf } from '../solver-body.js';
import { ContactSite, driftOf } from './context.js';
import { massOf } from './jacobian-writer.js';
import { AXIS, CONSTRAINT, DISC, POINT, TWIST } from './layout.js';
import { setUpFriction } from './prepare-friction.js';
import { MAX_GAP } from './solve.js';

/** The cosine of 173°. */
const OPPOSED = UNIT_ONE / 128 - UNIT_ONE;
/** The overlap that a jammed body keeps, so that friction holds it. */
const GRIPPING_DEPTH = MAX_SLOP;

const site = new ContactSite();
const direction = new Vector();
const point = new Vector();
const offsetA = new Vector();
const offsetB = new Vector();

export function setUpContacts(engine: Engine): void {
  const { contacts, manifolds, solver } = engine;
  const { data: near, end } = engine.near;
  site.writer.bind(solver);
  for (let index = 0, at = 0; at < end; index++, at += NEAR.stride) {
    if (startsBatch(index)) fetchForSetUp(engine, index);
    const contact = near[at + NEAR.contact];
    const count = near[at + NEAR.manifoldCount];
    if (count === 0) continue;
    const first = contacts.link(contact, CONTACT.firstManifold);
    const rootA = near[at + NEAR.rootA];
    const rootB = near[at + NEAR.rootB];
    const slotA = slotOf(engine, rootA);
    const slotB = slotOf(engine, rootB);
    const canYield = solver.slots[slotA + SLOT.isDynamic] + solver.slots[slotB + SLOT.isDynamic] > 0;
    const isSolved = canYield && rootA !== rootB && manifolds.data[first + MANIFOLD.patch] !== 0;
    if (isSolved) site.set(engine, contact, slotA, slotB);
    for (let manifold = first; manifold < first + count * MANIFOLD.stride; manifold += MANIFOLD.stride) {
      manifolds.data[manifold + MANIFOLD.constraint] = isSolved
        ? setUpManifold(engine, manifold, count > 1 ? jamOf(engine, manifold, first, count) : 0)
        : 0;
    }
  }
  site.writer.unbind();
}

/**
 * How much of a manifold's overlap cannot be pushed out, because another of the same contact pushes straight back: a body
 * lies through a two-sided mesh, or in too narrow a slot. To fight over it would load a spring that can fling the body.
 */
function jamOf({ manifolds }: Engine, manifold: number, first: number, count: number): number {
  const depth = -manifolds.separation(manifold);
  if (depth <= GRIPPING_DEPTH) return 0;
  load(direction, manifolds.data, manifold + MANIFOLD.normal);
  let shared = 0;
  for (let other = first; other < first + count * MANIFOLD.stride; other += MANIFOLD.stride) {
    if (dotUnit(load(point, manifolds.data, other + MANIFOLD.normal), direction) < OPPOSED)
      shared = Math.max(shared, Math.min(depth, -manifolds.separation(other)));
  }
  return Math.max(shared - GRIPPING_DEPTH, 0);
}

function setUpManifold(engine: Engine, manifold: number, jam: number): number {
  const { solver } = engine;
  const { data } = engine.manifolds;
  const { writer } = site;
  const pointCount = data[manifold + MANIFOLD.pointCount] | 0;
  // Room for every block that may follow is made now, so that the array stays the same while it is written.
  const constraint = solver.claim(CONSTRAINT.stride + pointCount * POINT.stride + 2 * DISC.stride + TWIST.stride);
  const pointsEnd = constraint + CONSTRAINT.stride + pointCount * POINT.stride;
  const { rows } = solver;
  writer.rows = rows;
  site.setManifold(engine, manifold);
  solver.constraints.push(constraint);
  if (site.restitution > 0) solver.bouncing.push(constraint);
  rows[constraint + CONSTRAINT.slotA] = writer.slotA;
  rows[constraint + CONSTRAINT.slotB] = writer.slotB;
  rows[constraint + CONSTRAINT.pointsEnd] = pointsEnd;
  rows[constraint + CONSTRAINT.bias] = site.spring.bias;
  rows[constraint + CONSTRAINT.loadSum] = 0;
  rows[constraint + CONSTRAINT.wasPressed] = 0;
  rows[constraint + CONSTRAINT.restitution] = site.restitution;
  rows[constraint + CONSTRAINT.contact] = site.contact;
  rows[constraint + CONSTRAINT.manifold] = manifold;
  rows[constraint + CONSTRAINT.massExponent] = writer.massExponent;

  const axis = constraint + CONSTRAINT.axis;
  writer.beginBlock(constraint);
  writer.writeAxis(axis, shiftBy(direction, site.normal, -4));
  rows[axis + AXIS.drift] = driftOf(site, site.normal);
  let source = manifold + MANIFOLD.points;
  for (let at = constraint + CONSTRAINT.stride; at < pointsEnd; at += POINT.stride, source += POINT_WIDTH) {
    load(point, data, source);
    writer.writeLever(at, add(offsetA, site.fromCenterA, point), add(offsetB, site.fromCenterB, point), direction);
    rows[at + POINT.gap] = clamp((data[source + SEPARATION] + jam) * solver.substepRate, -MAX_GAP, MAX_GAP);
    if (site.restitution > 0) rows[at + POINT.firstSpeed] = writer.movedSpeed(axis, at);
  }
  if (writer.hasLocks) boostPoints(constraint, pointsEnd);
  writer.endBlock(constraint);
  couplePoints(constraint, pointsEnd);
  warmStartPoints(engine, constraint, pointsEnd);
  solver.rowsEnd = setUpFriction(engine, site, constraint);
  return constraint;
}

function boostPoints(constraint: number, pointsEnd: number): void {
  const { writer } = site;
  const axis = constraint + CONSTRAINT.axis;
  let strongest = 0;
  for (let at = constraint + CONSTRAINT.stride; at < pointsEnd; at += POINT.stride) {
    strongest = Math.max(strongest, writer.leverCoupling(constraint, at, at));
  }
  writer.boostBlock(constraint, strongest + writer.axisCoupling(constraint, axis, axis));
}

function couplePoints(constraint: number, pointsEnd: number): void {
  const { writer } = site;
  const { rows } = writer;
  const firstPoint = constraint + CONSTRAINT.stride;
  const linear = writer.axisCoupling(constraint, constraint + CONSTRAINT.axis, constraint + CONSTRAINT.axis);
  for (let at = firstPoint; at < pointsEnd; at += POINT.stride) {
    const coupling = linear + writer.leverCoupling(constraint, at, at);
    rows[at + POINT.mass] = massOf(coupling);
    rows[at + POINT.firmness] = site.firmness(constraint, coupling);
    for (let back = 0; back < 3; back++) {
      const earlier = at - (back + 1) * POINT.stride;
      rows[at + POINT.coupling + back] =
        earlier < firstPoint ? 0 : linear + writer.leverCoupling(constraint, at, earlier);
    }
  }
}

function warmStartPoints({ patches: { data } }: Engine, constraint: number, pointsEnd: number): void {
  const { writer } = site;
  const { rows } = writer;
  let stored = site.patch + PATCH.normalImpulses;
  for (let at = constraint + CONSTRAINT.stride; at < pointsEnd; at += POINT.stride, stored++) {
    const impulse = rows[at + POINT.mass] === 0 ? 0 : site.fromStored(constraint, data[stored]);
    rows[at + POINT.impulse] = impulse;
    writer.push(constraint, constraint + CONSTRAINT.axis, at, impulse);
  }
}
