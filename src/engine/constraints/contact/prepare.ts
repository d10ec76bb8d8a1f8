// Turns manifolds into blocks of contact constraints: J, M⁻¹Jᵀ and K⁻¹, which are fixed until they are collided again.
// solve.ts has the equations.
import { dotInterleaved, LANES, loadInterleaved, SCALAR, XYZ } from '../../../fixed/lanes.js';
import { clamp, FIXED_ONE, roundFixed, shift, twoTo } from '../../../fixed/rounding.js';
import { add, load, Vector } from '../../../fixed/vector.js';
import { divide, multiplyFixed } from '../../../fixed/wide.js';
import { layout } from '../../../state/schema.js';
import { SEPARATION } from '../../collision/manifold/manifold.js';
import { MANIFOLD } from '../../collision/manifold/pool.js';
import { isLoaded } from '../../collision/manifold/warm-start.js';
import { CONTACT_SPRING } from '../../constants.js';
import type { Engine } from '../../engine.js';
import type { ContactRow } from '../../tables.js';
import { CONTACT, MAX_POINTS, PATCH } from '../../tables.js';
import type { SolverBodyRow } from '../solver-body.js';
import { MASS_ONE, SOLVER_BODY } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import {
  angularTermOfK,
  armScaleOf,
  bodyOn,
  effectiveMassOf,
  finishPart,
  linearTermOfK,
  manifoldPointOf,
  normalSpeed,
  scaleBy,
  writeAngular,
  writeLinear,
} from './jacobians.js';
import {
  CONTACT_CONSTRAINT,
  CONTACT_PAIR,
  firstPointOf,
  LINEAR,
  MAX_KEPT_SEPARATION,
  MAX_SEPARATION,
  PART,
  POINT,
  pairOf,
  pointsEndOf,
  UNSCHEDULED,
} from './layout.js';
import { linkContactConstraint } from './lifecycle.js';
import { loadPair } from './pair.js';
import { prepareFriction } from './prepare-friction.js';
import { noteSinking } from './solve.js';
import { steadyDeflection } from './store.js';
import { addWarmStarts, fromStored } from './warm-start.js';

/** An entry of `solver.pendingContacts`. */
const PENDING = layout({ contact: 1, manifold: 1, bodyA: 1, bodyB: 1, pointCount: 1 });

const MAX_OWN_K = 0x100_0000_0000;
const MIN_MASS_SCALE = MASS_ONE / 1024;

const MIN_SEEN_OVERLAP = 1 / 16;
/** m of overlap that no load explains. */
const WEDGED_DEPTH = FIXED_ONE / 8;
/** In place of 1 ÷ CONTACT_SPRING.softness, for all of a manifold's points together, at level 0. */
const WEDGED_STIFFNESS = 4;

const direction = new Vector();
const point = new Vector();
const arm = new Vector();
const centerA = new Vector();
const centerB = new Vector();

/** Lists a contact's manifolds for `prepareContacts`. */
export function addContact(engine: Engine, contact: ContactRow, bodyA: SolverBodyRow, bodyB: SolverBodyRow): void {
  const { contacts, manifolds, solver } = engine;
  const { data } = manifolds;
  const first = contacts.link(contact, CONTACT.firstManifold);
  const end = first + contacts.link(contact, CONTACT.manifoldCount) * MANIFOLD.stride;
  if (data[first + MANIFOLD.patch] === 0) return;
  for (let manifold = first; manifold < end; manifold += MANIFOLD.stride) {
    const pointCount = data[manifold + MANIFOLD.pointCount] | 0;
    const kind = (isLoaded(engine, data[manifold + MANIFOLD.patch] | 0) ? 0 : MAX_POINTS) + MAX_POINTS - pointCount;
    solver.schedule.add(solver.solverBodies, SOLVER_BODY.contactDepth, bodyA, bodyB, kind);
    const at = solver.pendingContacts.extend(PENDING.stride);
    const { items } = solver.pendingContacts;
    items[at + PENDING.contact] = contact;
    items[at + PENDING.manifold] = manifold;
    items[at + PENDING.bodyA] = bodyA;
    items[at + PENDING.bodyB] = bodyB;
    items[at + PENDING.pointCount] = pointCount;
  }
}

/** Prepares the contacts that have been added, whose manifolds are those of the tick's start. */
export function prepareContacts(engine: Engine): void {
  const { solver } = engine;
  const { schedule, pendingContacts } = solver;
  schedule.sort();
  const firstSerial = solver.contactConstraints.extend(schedule.length);
  // The normal parts lie together, since the biased pass reads nothing else.
  let width = 0;
  for (let place = 0; place < schedule.length; place += schedule.blockSizeAt(place))
    width += blockWidth(maxPointCount(solver, place, schedule.blockSizeAt(place)));
  let block = solver.claimBlock(width);
  for (let place = 0; place < schedule.length; ) {
    const size = schedule.blockSizeAt(place);
    const blockEnd = block + blockWidth(maxPointCount(solver, place, size));
    beginBlock(
      solver,
      block,
      blockEnd,
      pendingContacts.items[schedule.order[place] * PENDING.stride + PENDING.manifold],
    );
    for (let constraint = block; constraint < block + size; constraint++) {
      const index = schedule.order[place++];
      const at = index * PENDING.stride;
      const { items } = pendingContacts;
      const bodyA = items[at + PENDING.bodyA];
      const bodyB = items[at + PENDING.bodyB];
      beginConstraint(
        engine,
        constraint,
        firstSerial + index,
        items[at + PENDING.contact],
        items[at + PENDING.manifold],
        bodyA,
        bodyB,
      );
      load(centerA, solver.solverBodies, bodyA + SOLVER_BODY.center);
      loadPair(engine, constraint, centerA, load(centerB, solver.solverBodies, bodyB + SOLVER_BODY.center));
    }
    finishBlock(engine, block, size);
    block = blockEnd;
  }
  pendingContacts.length = 0;
  schedule.clear();
}

/**
 * Prepares a contact that has been collided again, a block for each manifold. They were found for these centres of mass,
 * at the time `elapsed` after that of the separations in the solver.
 */
export function prepareContactAgain(
  engine: Engine,
  contact: ContactRow,
  bodyA: SolverBodyRow,
  bodyB: SolverBodyRow,
  movedCenterA: Vector,
  movedCenterB: Vector,
  elapsed: number,
): void {
  const { contacts, manifolds, solver } = engine;
  const first = contacts.link(contact, CONTACT.firstManifold);
  const end = first + contacts.link(contact, CONTACT.manifoldCount) * MANIFOLD.stride;
  for (let manifold = first; manifold < end; manifold += MANIFOLD.stride) {
    const width = blockWidth(manifolds.data[manifold + MANIFOLD.pointCount] | 0);
    const block = solver.claimBlock(width);
    beginBlock(solver, block, block + width, manifold);
    beginConstraint(engine, block, solver.contactConstraints.extend(1), contact, manifold, bodyA, bodyB);
    loadPair(engine, block, movedCenterA, movedCenterB);
    finishBlock(engine, block, 1);
    // C ← C − elapsed × J v.
    for (let at = firstPointOf(block); at < block + width && elapsed !== 0; at += POINT.stride)
      solver.records[at + POINT.separation] -= multiplyFixed(normalSpeed(solver, block, at), elapsed);
  }
}

/** @inline */
function blockWidth(pointCount: number): number {
  return CONTACT_CONSTRAINT.stride + pointCount * POINT.stride;
}

function maxPointCount({ schedule, pendingContacts }: SolverMemory, place: number, size: number): number {
  let count = 0;
  for (let index = place; index < place + size; index++)
    count = Math.max(count, pendingContacts.items[schedule.order[index] * PENDING.stride + PENDING.pointCount]);
  return count;
}

/** Makes each lane an empty one: a constraint on `manifold` between two bodies that do not move. */
function beginBlock(solver: SolverMemory, block: number, blockEnd: number, manifold: number): void {
  const pairs = solver.claimBlock(CONTACT_PAIR.stride);
  const { records } = solver;
  solver.contactBlocks.push(block);
  for (let lane = 0; lane < LANES; lane++) {
    const constraint = block + lane;
    const pair = pairs + lane;
    for (let at = CONTACT_CONSTRAINT.bodyA; at < CONTACT_CONSTRAINT.stride; at += 2 * SCALAR)
      records[constraint + at] = records[constraint + at + SCALAR] = 0;
    for (let at = 0; at < CONTACT_PAIR.stride; at += XYZ)
      records[pair + at] = records[pair + at + SCALAR] = records[pair + at + 2 * SCALAR] = 0;
    records[constraint + PART.scaleA] = records[constraint + PART.scaleB] = 0;
    records[constraint + PART.boost] = 1;
    records[constraint + CONTACT_CONSTRAINT.pointsEnd] = firstPointOf(constraint);
    records[constraint + CONTACT_CONSTRAINT.blockEnd] = blockEnd;
    records[constraint + CONTACT_CONSTRAINT.birth] = 2 * solver.substep;
    records[constraint + CONTACT_CONSTRAINT.sinkingSeparation] = -MAX_KEPT_SEPARATION;
    records[constraint + CONTACT_CONSTRAINT.awaitsFriction] = 1;
    records[constraint + CONTACT_CONSTRAINT.pair] = pair;
    records[constraint + CONTACT_CONSTRAINT.manifold] = manifold;
    records[constraint + CONTACT_CONSTRAINT.impactKey] = records[constraint + CONTACT_CONSTRAINT.struckAt] =
      UNSCHEDULED;
    records[pair + CONTACT_PAIR.slop] = 1;
    records[pair + CONTACT_PAIR.toStored] = twoTo(solver.level);
  }
}

function beginConstraint(
  { solver, manifolds }: Engine,
  constraint: number,
  serial: number,
  contact: ContactRow,
  manifold: number,
  bodyA: SolverBodyRow,
  bodyB: SolverBodyRow,
): void {
  const { records } = solver;
  const pointCount = manifolds.data[manifold + MANIFOLD.pointCount];
  solver.contactConstraints.items[serial] = constraint;
  manifolds.data[manifold + MANIFOLD.constraint] = constraint;
  records[constraint + CONTACT_CONSTRAINT.bodyA] = bodyA;
  records[constraint + CONTACT_CONSTRAINT.bodyB] = bodyB;
  records[constraint + CONTACT_CONSTRAINT.isLive] = 1;
  records[constraint + CONTACT_CONSTRAINT.pointsEnd] = firstPointOf(constraint) + pointCount * POINT.stride;
  records[constraint + CONTACT_CONSTRAINT.minSeparation] =
    Math.min(manifolds.separation(manifold), 0) * solver.substepRate;
  records[constraint + CONTACT_CONSTRAINT.contact] = contact;
  records[constraint + CONTACT_CONSTRAINT.manifold] = manifold;
  records[constraint + CONTACT_CONSTRAINT.serial] = serial;
  linkContactConstraint(solver, constraint);
}

/** Writes the rows of a block whose first `size` lanes have been begun. */
function finishBlock(engine: Engine, block: number, size: number): void {
  const { solver } = engine;
  const { records, solverBodies } = solver;
  const blockEnd = records[block + CONTACT_CONSTRAINT.blockEnd] | 0;
  writeNormals(engine, block, blockEnd);
  finishPart(solver, block, block, block + CONTACT_CONSTRAINT.linear, firstPointOf(block), blockEnd, POINT.stride);
  writePointMasses(engine, block, blockEnd);
  let bearsLoad = false;
  let isJointed = false;
  for (let constraint = block; constraint < block + size; constraint++) {
    const separation = records[constraint + CONTACT_CONSTRAINT.minSeparation];
    if (separation < records[constraint + CONTACT_CONSTRAINT.sinkingSeparation])
      noteSinking(records, constraint, solverBodies);
    if (solver.level > 0 || separation < -WEDGED_DEPTH * solver.substepRate) easeOverlap(solver, constraint);
    bearsLoad ||= records[pairOf(records, constraint) + CONTACT_PAIR.fromStored] !== 0;
    for (let side = 0; side < 2; side++)
      isJointed ||= solverBodies[bodyOn(records, constraint, side) + SOLVER_BODY.jointCount] !== 0;
  }
  // A jointed body's inertia changes at every sub-step, so its friction cannot wait.
  if (bearsLoad || isJointed) prepareFriction(engine, block);
  if (bearsLoad) addWarmStarts(solver, block);
}

function writeNormals({ solver, manifolds: { data } }: Engine, block: number, blockEnd: number): void {
  const { records, solverBodies, substepRate } = solver;
  const pairs = pairOf(records, block);
  for (let lane = 0; lane < LANES; lane++) {
    const constraint = block + lane;
    const pair = pairs + lane;
    const manifold = records[constraint + CONTACT_CONSTRAINT.manifold] | 0;
    const linear = constraint + CONTACT_CONSTRAINT.linear;
    const { x, y, z } = scaleBy(direction, load(direction, data, manifold + MANIFOLD.normal), 1 / 16);
    writeLinear(solver, constraint, linear, direction);
    records[linear + LINEAR.drift] = roundFixed(dotInterleaved(records, pair + CONTACT_PAIR.drift, x, y, z));
    const scaleA = armScaleOf(records, constraint, solverBodies, 0);
    const scaleB = armScaleOf(records, constraint, solverBodies, 1);
    for (let at = firstPointOf(constraint), index = 0; at < blockEnd + lane; at += POINT.stride, index++) {
      const source = manifoldPointOf(data, manifold, index);
      const separation = (data[source + SEPARATION] + records[pair + CONTACT_PAIR.jam]) * substepRate;
      records[at + POINT.separation] = clamp(separation, -MAX_SEPARATION, MAX_KEPT_SEPARATION);
      load(point, data, source);
      add(arm, loadInterleaved(arm, records, pair + CONTACT_PAIR.fromCenterA), point);
      writeAngular(records, at, 0, scaleBy(arm, arm, scaleA), direction);
      add(arm, loadInterleaved(arm, records, pair + CONTACT_PAIR.fromCenterB), point);
      writeAngular(records, at, 1, scaleBy(arm, arm, scaleB), direction);
    }
  }
}

/**
 * Writes the lower triangle of each manifold's K, and each point's 1 ÷ K, stored impulse and mass scale. That is
 * K ÷ (K + s K₀): the spring goes by the original bodies, so that it bears the same load at the same depth when they merge
 * or split, and nothing is jolted.
 */
function writePointMasses({ solver: { records }, manifolds, patches }: Engine, block: number, blockEnd: number): void {
  const pairs = pairOf(records, block);
  for (let lane = 0; lane < LANES; lane++) {
    const constraint = block + lane;
    const pair = pairs + lane;
    const firstPoint = firstPointOf(constraint);
    const linear = constraint + CONTACT_CONSTRAINT.linear;
    const linearTerm = linearTermOfK(records, constraint, linear, linear);
    const ownK = Math.min(records[pair + CONTACT_PAIR.ownK] * records[constraint + PART.boost], MAX_OWN_K);
    const manifold = records[constraint + CONTACT_CONSTRAINT.manifold] | 0;
    let source = (manifolds.data[manifold + MANIFOLD.patch] | 0) + PATCH.normalImpulses;
    for (let at = firstPoint; at < blockEnd + lane; at += POINT.stride, source++) {
      const k = linearTerm + angularTermOfK(records, constraint, at, at);
      const kWithSpring = Math.max(k + shift(Math.max(ownK, k), CONTACT_SPRING.softness), 1);
      const anyMass = effectiveMassOf(k);
      const mass = at < records[constraint + CONTACT_CONSTRAINT.pointsEnd] ? anyMass : 0;
      const impulse = fromStored(records, constraint, pair, patches.data[source]);
      records[at + POINT.effectiveMass] = mass;
      records[at + POINT.massScale] = Math.max(divide(k * MASS_ONE, kWithSpring), MIN_MASS_SCALE);
      records[at + POINT.impulse] = mass === 0 ? 0 : impulse;
      for (let back = 0; back < 3; back++) records[at + POINT.offDiagonalK + back * SCALAR] = 0;
      let entry = at + POINT.offDiagonalK;
      for (let earlier = at - POINT.stride; earlier >= firstPoint; earlier -= POINT.stride, entry += SCALAR)
        records[entry] = linearTerm + angularTermOfK(records, constraint, at, earlier);
    }
  }
}

/**
 * A finer level has a stiffer spring, and would fling what a coarser one had let sink. So of the overlap that its load does
 * not explain, a contact sees only the share that pushes as hard as at level 0, and at least MIN_SEEN_OVERLAP.
 * One that is wedged gets a weak spring instead. Two such can act as a lever, and a strong one would wind that up.
 */
function easeOverlap({ records, level, substepRate }: SolverMemory, constraint: number): void {
  const pointsEnd = pointsEndOf(records, constraint);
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
  for (let at = firstPointOf(constraint); at < records[constraint + CONTACT_CONSTRAINT.blockEnd]; at += POINT.stride)
    records[at + POINT.separation] += unseen;
}
