// Colliding again within a tick. Contacts are found for the poses and velocities at its start. They are found afresh for
// a body that has left that path, with new pairs, and for one that has turned far, whose normals and inertia have changed.

import { Axes, Pose, rotate, setAxes } from '../../fixed/pose.js';
import { loadQuaternion, Quaternion } from '../../fixed/quaternion.js';
import { twoTo } from '../../fixed/rounding.js';
import {
  add,
  copy,
  dotUnit,
  load,
  scaleByRatio,
  splitLength,
  store,
  subtract,
  taxicabLength,
  Vector,
  ZERO,
} from '../../fixed/vector.js';
import { divide, multiplyFixed } from '../../fixed/wide.js';
import { heapSort } from '../../state/ordered-rows.js';
import { contactOfEdge, firstContactEdge, nextContactEdge } from '../bodies/contact-edges.js';
import { isIsotropic } from '../bodies/dynamics.js';
import { loadTwist, TO_VELOCITY, Twist } from '../bodies/motion.js';
import { fallOf, place, writePlacement } from '../bodies/placement.js';
import { pairAlong, pairCargo } from '../collision/broadphase/pairs.js';
import { isSensorContact, otherBody } from '../collision/contacts.js';
import { findManifolds } from '../collision/find-manifolds.js';
import { POINT_WIDTH } from '../collision/manifold/manifold.js';
import { MANIFOLD, NO_MANIFOLD } from '../collision/manifold/pool.js';
import { resizePatches } from '../collision/manifold/warm-start.js';
import { placeInReach } from '../collision/narrow-phase.js';
import { ShapePair } from '../collision/shape-pair.js';
import { manifoldCountOf, nearestManifold } from '../collision/touching.js';
import { MAX_SLOP, SPECULATIVE_SLOPS } from '../constants.js';
import { nearDistanceOf } from '../constraints/contact/impact.js';
import { normalSpeed } from '../constraints/contact/jacobians.js';
import { CONTACT_CONSTRAINT, firstPointOf, POINT } from '../constraints/contact/layout.js';
import {
  ensureFriction,
  firstContactOf,
  idleContact,
  nextContactOf,
  replaceContact,
  wasPressed,
} from '../constraints/contact/lifecycle.js';
import { prepareContactAgain } from '../constraints/contact/prepare.js';
import { storeContact } from '../constraints/contact/store.js';
import type { SolverBodyRow } from '../constraints/solver-body.js';
import {
  AXIAL,
  isSolvedInBatch,
  round18,
  SOLVER_BODY,
  taxicabAt,
  writeSolverInertia,
} from '../constraints/solver-body.js';
import type { SolverMemory } from '../constraints/solver-memory.js';
import { SUBSTEP } from '../constraints/solver-memory.js';
import type { Engine } from '../engine.js';
import { AABB } from '../shapes/aabb.js';
import type { BodyRow, ContactRow, GeometryRow } from '../tables.js';
import { BODY, CONTACT, DYNAMIC, GEOMETRY } from '../tables.js';
import { solverBodyInBatch } from './bodies.js';
import { countRecollision, isOverBudget, mayRecollide } from './budget.js';
import { noteIfOutside } from './islands.js';
import { applyTurn, RootPose, rimSpeedOf, travelAt } from './motion.js';
import { saveContact } from './revert.js';
import { measureContact } from './strain.js';

/** Two rows like those of the geometries' table, for their placements alone. The table's stay those of the tick's start. */
const placements = new Float64Array(2 * GEOMETRY.stride);
const rootPoses = [new RootPose(), new RootPose()];
const memberPose = new Pose();
const twist = new Twist();
const pair = new ShapePair();
const bounds = new AABB();
const rotation = new Quaternion();
const axes = new Axes();
const axis = new Vector();
const offset = new Vector();
const travel = new Vector();

/** Collides the bodies that `findDeviating` has listed. Returns where their new blocks start in the list. */
export function recollideDeviating(engine: Engine): number {
  const { solver } = engine;
  const { staleBodies } = solver;
  const first = solver.contactBlocks.length;
  for (let index = 0; index < staleBodies.length; index++) gatherNewPath(engine, staleBodies.items[index]);
  recollideGathered(engine, 0);
  return first;
}

/** Collides the bodies that `integratePositions` has listed. */
export function recollideTurned(engine: Engine): void {
  const { solver } = engine;
  const { staleBodies, solverBodies, records } = solver;

  for (let index = 0; index < staleBodies.length; index++) {
    const body = staleBodies.items[index];
    restartTurn(engine, body);
    for (let at = firstContactOf(records, solverBodies, body); at !== 0; at = nextContactOf(records, at, body))
      solver.gathered.push(records[at + CONTACT_CONSTRAINT.contact] | 0);
  }
  // The relaxing pass is about to move every separation on by this sub-step.
  if (staleBodies.length > 0) recollideGathered(engine, SUBSTEP);
  solver.compactBlocks();
}

function restartTurn(engine: Engine, body: SolverBodyRow): void {
  const { solverBodies } = engine.solver;
  for (let at = 0; at < 3; at++) solverBodies[body + SOLVER_BODY.turned + at] = 0;
  if (solverBodies[body + SOLVER_BODY.symmetry] !== AXIAL) return;
  const geometry = engine.geometriesOfBody.first(solverBodies[body + SOLVER_BODY.root] | 0);
  setAxes(axes, loadQuaternion(rotation, engine.geometries.data, geometry + GEOMETRY.rotation));
  copy(axis, axes.y);
  setAxes(axes, loadQuaternion(rotation, solverBodies, body + SOLVER_BODY.rotation));
  store(solverBodies, body + SOLVER_BODY.axis, rotate(axis, axes, axis));
}

/** Takes a body's `moved` as its predicted path, pairs it with what lies there, and gathers all of its contacts. */
export function gatherNewPath(engine: Engine, body: SolverBodyRow): void {
  const { solver, childrenOfBody, geometriesOfBody } = engine;
  const { solverBodies } = solver;
  const root = solverBodies[body + SOLVER_BODY.root] | 0;
  const skipsDynamic = isOverBudget(engine, body);
  for (let at = body; at < body + 6; at++) {
    solverBodies[at + SOLVER_BODY.predicted] = solverBodies[at + SOLVER_BODY.moved];
    solverBodies[at + SOLVER_BODY.deviation] = 0;
  }
  if (childrenOfBody.first(root) !== 0) solverBodies[body + SOLVER_BODY.guardsCargo] = 1;
  rootPoses[0].set(engine, body, solverBodies[body + SOLVER_BODY.clock]);
  for (let geometry = geometriesOfBody.first(root); geometry !== 0; geometry = geometriesOfBody.next(geometry)) {
    placeOnPath(engine, 0, geometry, body, rootPoses[0]);
    pairAlong(engine, geometry, bounds.load(placements, GEOMETRY.sweptBounds), skipsDynamic);
  }
  if (childrenOfBody.first(root) !== 0) pairCargo(engine, root, cargoMarginOf(engine, body));

  gatherContacts(engine, root, skipsDynamic);
  for (let child = childrenOfBody.first(root); child !== 0; child = childrenOfBody.next(child))
    gatherContacts(engine, child, skipsDynamic);
}

/** How far any of a group can be, by the end of the tick, from where it began. */
function cargoMarginOf(engine: Engine, body: SolverBodyRow): number {
  const { solver, tickRate } = engine;
  const speed = taxicabAt(solver.solverBodies, body + SOLVER_BODY.moved) + rimSpeedOf(solver.solverBodies, body);
  return divide(speed, tickRate) + taxicabLength(travelAt(axis, solver, body, 0));
}

function gatherContacts(engine: Engine, member: BodyRow, skipsDynamic: boolean): void {
  for (let edge = firstContactEdge(engine, member); edge !== 0; edge = nextContactEdge(engine, edge)) {
    const contact = contactOfEdge(engine, edge);
    if (!engine.activeContacts.has(contact)) continue;
    if (isSensorContact(engine, contact)) engine.solver.changedContacts.push(contact);
    else if (!skipsDynamic || engine.typeOf(engine.rootOf(otherBody(engine, contact, member))) !== DYNAMIC)
      engine.solver.gathered.push(contact);
  }
}

/** Collides each gathered contact once, in id order. `elapsed` is how far the separations lag behind the bodies. */
export function recollideGathered(engine: Engine, elapsed: number): void {
  const { gathered } = engine.solver;
  heapSort(engine.contacts, gathered.items, gathered.length);
  for (let index = 0; index < gathered.length; index++) {
    const contact = gathered.items[index];
    if (index === 0 || contact !== gathered.items[index - 1]) recollide(engine, contact, 0, elapsed, false);
  }
  gathered.length = 0;
}

/** The twist that would go as far in a whole tick as the body does in the rest of this one, and a little further. */
function remainingTwist(out: Twist, solver: SolverMemory, body: SolverBodyRow): Twist {
  const { solverBodies, substeps } = solver;
  const remaining = Math.min(substeps - solver.substep + twoTo(solver.level), substeps);
  loadTwist(out, solverBodies, body + SOLVER_BODY.moved);
  scaleByRatio(out.linear, out.linear, remaining * TO_VELOCITY, substeps);
  const toSpin = remaining * TO_VELOCITY * solverBodies[body + SOLVER_BODY.sizeScale];
  scaleByRatio(out.angular, out.angular, toSpin * 0x4000, substeps * 0x4000);
  return out;
}

function placeOnPath(engine: Engine, at: number, geometry: GeometryRow, body: SolverBodyRow, rootPose: RootPose): void {
  const pose = rootPose.poseOf(memberPose, engine, engine.bodyOf(geometry));
  writePlacement(placements, at, engine, geometry, pose, rootPose.center, remainingTwist(twist, engine.solver, body));
}

function placeSide(engine: Engine, side: number, geometry: GeometryRow, body: SolverBodyRow, time: number): void {
  const at = side * GEOMETRY.stride;
  if (body !== 0) {
    placeOnPath(engine, at, geometry, body, rootPoses[side].set(engine, body, time));
    return;
  }
  place(engine, geometry);
  copy(rootPoses[side].center, ZERO);
  for (let column = GEOMETRY.center; column < GEOMETRY.stride; column++)
    placements[at + column] = engine.geometries.data[geometry + column];
}

/**
 * Replaces a contact's constraints by those for a time within this sub-step; or later, if either body has had an impact
 * since. With `isImpact`, bodies that are found to touch are first turned to that time, so that their inertia is exact.
 */
export function recollide(
  engine: Engine,
  contact: ContactRow,
  earliest: number,
  elapsed: number,
  isImpact: boolean,
): void {
  const { contacts, solver, manifolds } = engine;
  const rootA = engine.rootOf(engine.bodyA(contact));
  const rootB = engine.rootOf(engine.bodyB(contact));
  if (rootA === rootB || !isSolvedInBatch(engine, rootA, rootB)) return;
  const bodyA = solverBodyInBatch(engine, rootA);
  const bodyB = solverBodyInBatch(engine, rootB);
  const { solverBodies } = solver;
  if (!mayRecollide(engine, bodyA, bodyB)) return;
  const time = Math.max(earliest, solverBodies[bodyA + SOLVER_BODY.clock], solverBodies[bodyB + SOLVER_BODY.clock]);
  const geometryA = contacts.link(contact, CONTACT.geometryA);
  const geometryB = contacts.link(contact, CONTACT.geometryB);
  const oldCount = manifoldCountOf(engine, contact);
  if (oldCount === 0 && passApart(engine, bodyA, bodyB, time)) return;
  placeSide(engine, 0, geometryA, bodyA, time);
  placeSide(engine, 1, geometryB, bodyB, time);
  const isInReach = placeInReach(pair, engine, contact, placements, 0, GEOMETRY.stride);
  if (!isInReach && oldCount === 0) return;

  countRecollision(engine, bodyA, bodyB);
  saveContact(engine, contact);
  const oldFirst = contacts.link(contact, CONTACT.firstManifold);
  const oldEnd = oldFirst + oldCount * MANIFOLD.stride;
  for (let manifold = oldFirst; manifold < oldEnd; manifold += MANIFOLD.stride)
    storeForHeirs(engine, contact, manifold);
  const first = manifolds.next;
  pair.isAtImpact = isImpact;
  const count = isInReach ? findManifolds(engine, contact, pair) : 0;
  if (count === 0 && wasPressed(engine, contact)) {
    // It has touched in this tick, so it keeps the manifolds that say where.
    for (let manifold = oldFirst; manifold < oldEnd; manifold += MANIFOLD.stride)
      idleContact(solver, manifolds.data[manifold + MANIFOLD.constraint] | 0);
    return;
  }
  contacts.data[contact + CONTACT.firstManifold] = first;
  contacts.data[contact + CONTACT.manifoldCount] = count;
  if (count === 0) resizePatches(engine, contact, 0);
  else {
    const touches = isImpact && manifolds.separation(nearestManifold(engine, contact)) <= nearDistanceOf(pair.slop);
    updateInertia(engine, bodyA, touches ? time : 0);
    updateInertia(engine, bodyB, touches ? time : 0);
    noteIfOutside(engine, contact, rootA, rootB);
    prepareContactAgain(engine, contact, bodyA, bodyB, rootPoses[0].center, rootPoses[1].center, time + elapsed);
    noteClosingSpeeds(engine, first, count);
  }
  for (let manifold = oldFirst; manifold < oldEnd; manifold += MANIFOLD.stride)
    replaceContact(engine, manifolds.data[manifold + MANIFOLD.constraint] | 0, first, count);
}

/**
 * Whether the bounding spheres of two roots stay apart for a tick from this time, however they turn. It spares placing them.
 * @cold
 */
function passApart(engine: Engine, bodyA: SolverBodyRow, bodyB: SolverBodyRow, time: number): boolean {
  const { solver, tickRate } = engine;
  const { solverBodies } = solver;
  if (bodyA === 0 || bodyB === 0) return false;
  let reach = SPECULATIVE_SLOPS * MAX_SLOP;
  copy(offset, ZERO);
  for (let side = 0; side < 2; side++) {
    const body = side === 0 ? bodyA : bodyB;
    const root: BodyRow = solverBodies[body + SOLVER_BODY.root] | 0;
    reach += engine.bodies.get(root, BODY.reach) + fallOf(engine, root);
    subtract(offset, travelAt(axis, solver, body, time), offset);
    add(offset, offset, load(axis, solverBodies, body + SOLVER_BODY.center));
  }
  subtract(
    travel,
    load(travel, solverBodies, bodyB + SOLVER_BODY.moved),
    load(axis, solverBodies, bodyA + SOLVER_BODY.moved),
  );
  const distance = splitLength(offset, offset);
  return distance > reach + divide(Math.max(-dotUnit(travel, offset), 0), tickRate);
}

function storeForHeirs(engine: Engine, contact: ContactRow, manifold: number): void {
  const constraint = engine.manifolds.data[manifold + MANIFOLD.constraint] | 0;
  const { data } = engine.contacts;
  if (constraint === 0) return;
  measureContact(engine, constraint);
  storeContact(engine, constraint);
  const isPressed = engine.solver.records[constraint + CONTACT_CONSTRAINT.maxNormalImpulse] !== 0;
  if (isPressed && data[contact + CONTACT.firstPressed] === NO_MANIFOLD)
    data[contact + CONTACT.firstPressed] = manifold;
}

/** Gives a body the inverse inertia of its rotation, after turning it to a time within this sub-step. */
function updateInertia(engine: Engine, body: SolverBodyRow, time: number): void {
  const { solver } = engine;
  const { solverBodies } = solver;
  const { data } = engine.bodies;
  const root = solverBodies[body + SOLVER_BODY.root] | 0;
  if (solverBodies[body + SOLVER_BODY.isDynamic] === 0 || isIsotropic(data, root)) return;
  if (time === 0 && solverBodies[body + SOLVER_BODY.isInertiaStale] === 0) return;
  // A jointed body turns only between sub-steps, but its joints have not yet caught up with the last turn.
  if (solverBodies[body + SOLVER_BODY.jointedBody] !== 0) {
    writeSolverInertia(solverBodies, body, data);
    return;
  }
  // Each constraint's rows must all be for one inertia, whenever its friction comes to be needed.
  let constraint = firstContactOf(solver.records, solverBodies, body);
  for (; constraint !== 0; constraint = nextContactOf(solver.records, constraint, body))
    ensureFriction(engine, constraint);
  if (time !== 0) {
    addTurnTime(solverBodies, body, time);
    applyTurn(engine, body);
    addTurnTime(solverBodies, body, -time);
    for (let at = body + SOLVER_BODY.spin; at < body + 6; at++)
      solverBodies[at + SOLVER_BODY.moved] = round18(solverBodies[at]);
  }
  writeSolverInertia(solverBodies, body, data);
}

function addTurnTime(solverBodies: Float64Array, body: SolverBodyRow, time: number): void {
  for (let at = body; at < body + 3; at++)
    solverBodies[at + SOLVER_BODY.spinSum] += multiplyFixed(solverBodies[at + SOLVER_BODY.spin], time);
  solverBodies[body + SOLVER_BODY.spinTime] += time;
}

/** For the event of a contact that starts. */
function noteClosingSpeeds({ manifolds: { data }, solver }: Engine, first: number, count: number): void {
  for (let manifold = first; manifold < first + count * MANIFOLD.stride; manifold += MANIFOLD.stride) {
    const constraint = data[manifold + MANIFOLD.constraint] | 0;
    const index = ((data[manifold + MANIFOLD.deepestPoint] - MANIFOLD.points) / POINT_WIDTH) | 0;
    const point = firstPointOf(constraint) + index * POINT.stride;
    data[manifold + MANIFOLD.closingSpeed] = Math.max(-normalSpeed(solver, constraint, point), 0);
  }
}
