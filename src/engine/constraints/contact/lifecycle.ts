// A contact constraint's life within a solve: its place in its bodies' lists, and its replacement when it is collided again.

import { SCALAR } from '../../../fixed/lanes.js';
import { shift } from '../../../fixed/rounding.js';
import { dotUnit, load, Vector } from '../../../fixed/vector.js';
import { MANIFOLD } from '../../collision/manifold/pool.js';
import { manifoldCountOf } from '../../collision/touching.js';
import type { Engine } from '../../engine.js';
import type { ContactRow } from '../../tables.js';
import { CONTACT } from '../../tables.js';
import type { SolverBodyRow } from '../solver-body.js';
import { SOLVER_BODY } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import {
  blockOf,
  CONTACT_CONSTRAINT,
  FRICTION,
  firstPointOf,
  MAX_KEPT_SEPARATION,
  PART,
  POINT,
  rowsEndOf,
  TWIST,
} from './layout.js';
import { gatherPoints } from './points.js';
import { prepareFriction } from './prepare-friction.js';
import { constraintOf, loadTangent, worldImpulse } from './store.js';
import { removeWarmStart } from './warm-start.js';

const normal = new Vector();
const other = new Vector();

/** Puts a constraint in the list of one of its bodies. What does not move has none. */
export function linkContactConstraint(
  { records, solverBodies }: SolverMemory,
  constraint: number,
  side: number,
  body: SolverBodyRow,
): void {
  records[constraint + CONTACT_CONSTRAINT.next + side * SCALAR] = solverBodies[body + SOLVER_BODY.firstContact];
  if (body !== 0) solverBodies[body + SOLVER_BODY.firstContact] = constraint;
}

function linkOf(records: Float64Array, constraint: number, body: SolverBodyRow): number {
  return constraint + CONTACT_CONSTRAINT.next + (records[constraint + CONTACT_CONSTRAINT.bodyA] === body ? 0 : SCALAR);
}

function passReplaced(records: Float64Array, first: number, body: SolverBodyRow): number {
  let constraint = first;
  while (constraint !== 0 && records[constraint + CONTACT_CONSTRAINT.isLive] === 0)
    constraint = records[linkOf(records, constraint, body)] | 0;
  return constraint;
}

/** A body's newest contact constraint, or 0. */
export function firstContactOf(records: Float64Array, solverBodies: Float64Array, body: SolverBodyRow): number {
  const first = passReplaced(records, solverBodies[body + SOLVER_BODY.firstContact] | 0, body);
  solverBodies[body + SOLVER_BODY.firstContact] = first;
  return first;
}

export function nextContactOf(records: Float64Array, constraint: number, body: SolverBodyRow): number {
  const link = linkOf(records, constraint, body);
  const next = passReplaced(records, records[link] | 0, body);
  records[link] = next;
  return next;
}

/** Whether a contact has had an impulse in this solve. */
export function wasPressed(engine: Engine, contact: ContactRow): boolean {
  for (let index = 0; index < manifoldCountOf(engine, contact); index++) {
    const constraint = constraintOf(engine, contact, index);
    if (constraint !== 0 && engine.solver.records[constraint + CONTACT_CONSTRAINT.maxNormalImpulse] !== 0) return true;
  }
  return false;
}

/** Takes a contact's constraints out of the solve, once that has no further use for them. */
export function dropConstraints(engine: Engine, contact: ContactRow): void {
  const first = engine.contacts.link(contact, CONTACT.firstManifold);
  for (let index = 0; index < manifoldCountOf(engine, contact); index++) {
    const constraint = constraintOf(engine, contact, index);
    if (constraint !== 0) dropContact(engine.solver, constraint);
    engine.manifolds.data[first + index * MANIFOLD.stride + MANIFOLD.constraint] = 0;
  }
}

/** Its lane stays in its block, with no impulse and no room for any. */
function dropContact(solver: SolverMemory, constraint: number): void {
  const { records } = solver;
  clearImpulses(records, constraint);
  records[constraint + PART.limit] = records[constraint + CONTACT_CONSTRAINT.normalImpulse] = 0;
  records[constraint + CONTACT_CONSTRAINT.isLive] = 0;
  solver.hasDropped = true;
}

/** Prepares a constraint's friction if that is still to come, and says if it did. `solver.records` may then be a new array. */
export function ensureFriction(engine: Engine, constraint: number): boolean {
  const block = blockOf(constraint);
  if (engine.solver.records[block + CONTACT_CONSTRAINT.awaitsFriction] === 0) return false;
  gatherPoints(engine, block);
  prepareFriction(engine, block);
  return true;
}

export function clearImpulses(records: Float64Array, constraint: number): void {
  for (
    let point = firstPointOf(constraint);
    point < records[constraint + CONTACT_CONSTRAINT.pointsEnd];
    point += POINT.stride
  )
    records[point + POINT.impulse] = 0;
  const twist = records[constraint + CONTACT_CONSTRAINT.twist] | 0;
  if (twist !== 0) records[twist + TWIST.impulse] = 0;
  for (let kind = 0; kind < 2; kind++) {
    const part = records[constraint + (kind === 0 ? CONTACT_CONSTRAINT.friction : CONTACT_CONSTRAINT.rolling)] | 0;
    if (part !== 0) records[part + FRICTION.impulse1] = records[part + FRICTION.impulse2] = 0;
  }
}

/** Leaves a constraint with what it has borne so far, and too far apart to bear any more. */
export function idleContact(solver: SolverMemory, constraint: number): void {
  const { records } = solver;
  if (constraint === 0) return;
  removeWarmStart(solver, constraint);
  clearImpulses(records, constraint);
  for (let point = firstPointOf(constraint); point < rowsEndOf(records, constraint); point += POINT.stride)
    records[point + POINT.separation] = MAX_KEPT_SEPARATION;
}

/** Ends a constraint. Of the `count` new manifolds from `first`, the one that faces most as it did takes over its sums. */
export function replaceContact(engine: Engine, constraint: number, first: number, count: number): void {
  const { solver, manifolds } = engine;
  const { records } = solver;
  if (constraint === 0) return;
  removeWarmStart(solver, constraint);
  dropContact(solver, constraint);
  if (count === 0 || records[constraint + CONTACT_CONSTRAINT.maxNormalImpulse] === 0) return;
  load(normal, manifolds.data, (records[constraint + CONTACT_CONSTRAINT.manifold] | 0) + MANIFOLD.normal);
  let heir = first;
  for (
    let manifold = first + MANIFOLD.stride;
    manifold < first + count * MANIFOLD.stride;
    manifold += MANIFOLD.stride
  ) {
    const best = dotUnit(load(other, manifolds.data, heir + MANIFOLD.normal), normal);
    if (dotUnit(load(other, manifolds.data, manifold + MANIFOLD.normal), normal) > best) heir = manifold;
  }
  const normalSum = records[constraint + CONTACT_CONSTRAINT.normalImpulseSum] * records[constraint + PART.boost];
  worldImpulse(other, records, constraint, records[constraint + CONTACT_CONSTRAINT.friction] | 0, FRICTION.sums);
  ensureFriction(engine, manifolds.data[heir + MANIFOLD.constraint] | 0);
  addToSums(solver.records, manifolds.data[heir + MANIFOLD.constraint] | 0, normalSum, other);
}

/** Counts impulses, in the contact's own unit, as borne by a constraint in this tick. */
export function addToSums(records: Float64Array, constraint: number, normalSum: number, frictionSum: Vector): void {
  records[constraint + CONTACT_CONSTRAINT.maxNormalImpulse] ||= 1;
  records[constraint + CONTACT_CONSTRAINT.normalImpulseSum] += shift(normalSum, 1 / records[constraint + PART.boost]);
  const friction = records[constraint + CONTACT_CONSTRAINT.friction] | 0;
  for (let axis = 0; axis < 2 && friction !== 0; axis++) {
    const along = dotUnit(frictionSum, loadTangent(normal, records, constraint, axis));
    records[friction + FRICTION.sums + axis * SCALAR] += shift(along, 1 / records[friction + PART.boost]);
  }
}
