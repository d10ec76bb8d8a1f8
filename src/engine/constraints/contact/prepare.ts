// Turns manifolds into blocks of contact constraints: J, M⁻¹Jᵀ and K⁻¹, which are fixed until they are collided again.
// solve.ts has the equations.
import { dotInterleaved, isKernel, LANES, loadInterleaved, SCALAR, XYZ } from '../../../fixed/lanes.js';
import { clamp, roundFixed, shift, twoTo } from '../../../fixed/rounding.js';
import { add, load, subtract, Vector, ZERO } from '../../../fixed/vector.js';
import { divide, multiplyFixed } from '../../../fixed/wide.js';
import { place } from '../../bodies/placement.js';
import { APART, MANIFOLD } from '../../collision/manifold/pool.js';
import { isLoaded } from '../../collision/manifold/warm-start.js';
import { sink } from '../../collision/prefetch.js';
import { CONTACT_SPRING } from '../../constants.js';
import type { Engine } from '../../engine.js';
import type { ContactRow, GeometryRow } from '../../tables.js';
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
  rowsEndOf,
  UNSCHEDULED,
} from './layout.js';
import { linkContactConstraint } from './lifecycle.js';
import { addSharingPoints, clusterOf, mayShareLoad } from './load-sharing.js';
import { easeOverlap } from './overlap.js';
import { jamOf, loadPairs, members, PENDING } from './pair.js';
import { GATHERED, gatheredPoints, gatherPoints } from './points.js';
import { prepareFriction } from './prepare-friction.js';
import { noteSinking } from './solve.js';
import { addWarmStarts, fromStored } from './warm-start.js';

const MAX_OWN_K = 0x100_0000_0000;
const MIN_MASS_SCALE = MASS_ONE / 1024;

/** Fewer manifolds than this stay in the processor's cache. More are read ahead, so many blocks at a time. */
const MIN_FETCHED_COUNT = 512;
const FETCHED_BLOCKS = 8;

const direction = new Vector();
const origin = new Vector();
const arm = new Vector();
const travelA = new Vector();
const travelB = new Vector();

/** Lists `count` manifolds of a contact, from `first` on, for `prepareContacts`. */
export function addContact(
  engine: Engine,
  contact: ContactRow,
  geometryA: GeometryRow,
  geometryB: GeometryRow,
  bodyA: SolverBodyRow,
  bodyB: SolverBodyRow,
  first: number,
  count: number,
): void {
  const { manifolds, solver } = engine;
  const { data } = manifolds;
  const end = first + count * MANIFOLD.stride;
  if (data[first + MANIFOLD.patch] === 0) return;
  const areLone =
    Math.min(solver.solverBodies[bodyA + SOLVER_BODY.loneK], solver.solverBodies[bodyB + SOLVER_BODY.loneK]) > 0;
  const sharesLoad = !areLone && (mayShareLoad(engine, geometryA) || mayShareLoad(engine, geometryB));
  for (let manifold = first; manifold < end; manifold += MANIFOLD.stride) {
    const patch = data[manifold + MANIFOLD.patch] | 0;
    if (data[manifold + MANIFOLD.verdict] === APART && !isLoaded(engine, patch)) continue;
    const at = solver.pendingContacts.extend(PENDING.stride);
    const { items } = solver.pendingContacts;
    items[at + PENDING.contact] = contact;
    items[at + PENDING.geometryA] = geometryA;
    items[at + PENDING.geometryB] = geometryB;
    items[at + PENDING.bodyA] = bodyA;
    items[at + PENDING.bodyB] = bodyB;
    items[at + PENDING.manifold] = manifold;
    items[at + PENDING.patch] = patch;
    items[at + PENDING.pointCount] = data[manifold + MANIFOLD.pointCount] | 0;
    items[at + PENDING.sharers] = sharesLoad ? clusterOf(engine, geometryA) : 0;
    items[at + PENDING.sharers + 1] = sharesLoad ? clusterOf(engine, geometryB) : 0;
    items[at + PENDING.jam] = count > 1 ? jamOf(engine, geometryA, geometryB, manifold, first, end) : 0;
  }
}

/** Patches are scattered. In a loop with no other work, the processor can fetch many of them at once. */
function noteLoads({ solver: { pendingContacts }, patches: { data } }: Engine): void {
  const { items, length } = pendingContacts;
  for (let at = 0; at < length; at += PENDING.stride) {
    const impulses = items[at + PENDING.patch] + PATCH.normalImpulses;
    const load = data[impulses] + data[impulses + 1] + data[impulses + 2] + data[impulses + 3];
    items[at + PENDING.isLoaded] = Math.min(load, 1);
  }
}

/** Prepares the contacts that have been added, whose manifolds are those of the tick's start. */
export function prepareContacts(engine: Engine): void {
  const { solver } = engine;
  const { schedule, pendingContacts, solverBodies } = solver;
  const { items } = pendingContacts;
  noteLoads(engine);
  schedule.clear();
  for (let at = 0; at < pendingContacts.length; at += PENDING.stride) {
    // The dearest come first, so that it is the cheapest which is left alone in a block.
    const kind = (2 - items[at + PENDING.isLoaded]) * MAX_POINTS - items[at + PENDING.pointCount];
    schedule.add(solverBodies, SOLVER_BODY.contactDepth, items[at + PENDING.bodyA], items[at + PENDING.bodyB], kind);
    if (items[at + PENDING.sharers] === 0 || items[at + PENDING.isLoaded] === 0) continue;
    for (let side = 0; side < 2; side++)
      addSharingPoints(engine, items[at + PENDING.sharers + side], items[at + PENDING.pointCount]);
  }
  schedule.sort();
  for (let body = solver.firstBody; body < solver.solverBodiesEnd; body += SOLVER_BODY.stride)
    if (solverBodies[body + SOLVER_BODY.contactDepth] !== 0) solver.contactBodies.push(body);
  const firstSerial = solver.contactConstraints.extend(schedule.length);
  // The normal parts lie together, since the biased pass reads nothing else.
  let width = 0;
  for (let index = 0; index < schedule.blockCount; index++) width += blockWidth(rowCountOf(solver, index));
  let block = solver.claimBlock(width);
  solver.pairs = solver.claimBlock(CONTACT_PAIR.stride);
  for (let index = 0, run = 0; index < schedule.blockCount; index++) {
    if (isKernel() && index % FETCHED_BLOCKS === 0 && schedule.length > MIN_FETCHED_COUNT) fetchBlocks(engine, index);
    const first = schedule.firstOf(index);
    const size = schedule.firstOf(index + 1) - first;
    const rowCount = rowCountOf(solver, index);
    for (let member = 0; member < size; member++) members[member] = schedule.order[first + member] * PENDING.stride;
    prepareBlock(engine, block, rowCount, size, firstSerial, ZERO, ZERO);
    if (!schedule.extendsRun(run, index)) run = index;
    solver.records[block + CONTACT_CONSTRAINT.run] = solver.contactBlocks.items[run];
    block += blockWidth(rowCount);
  }
  pendingContacts.length = 0;
}

/** Reads the manifolds and patches of the next few blocks, for the same reason. */
function fetchBlocks({ solver: { schedule, pendingContacts }, manifolds, patches }: Engine, first: number): void {
  const end = schedule.firstOf(Math.min(first + FETCHED_BLOCKS, schedule.blockCount));
  let sum = 0;
  for (let slot = schedule.firstOf(first); slot < end; slot++) {
    const at = schedule.order[slot] * PENDING.stride;
    const manifold = pendingContacts.items[at + PENDING.manifold];
    const patch = pendingContacts.items[at + PENDING.patch];
    for (let line = 0; line < 4; line++) sum += manifolds.data[manifold + Math.min(9 * line + 2, MANIFOLD.stride - 1)];
    sum += patches.data[patch + PATCH.massExponent] + patches.data[patch + PATCH.twistImpulse];
  }
  sink[0] = sum;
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
  const { contacts, solver } = engine;
  const { pendingContacts } = solver;
  const geometryA = contacts.link(contact, CONTACT.geometryA);
  const geometryB = contacts.link(contact, CONTACT.geometryB);
  const first = contacts.link(contact, CONTACT.firstManifold);
  place(engine, geometryA);
  place(engine, geometryB);
  addContact(engine, contact, geometryA, geometryB, bodyA, bodyB, first, contacts.link(contact, CONTACT.manifoldCount));
  noteLoads(engine);
  for (let side = 0; side < 2; side++) {
    const body = side === 0 ? bodyA : bodyB;
    const depth = body + SOLVER_BODY.contactDepth;
    if (solver.solverBodies[body + SOLVER_BODY.isDynamic] !== 0 && solver.solverBodies[depth]++ === 0)
      solver.contactBodies.push(body);
  }
  const firstSerial = solver.contactConstraints.extend((pendingContacts.length / PENDING.stride) | 0);
  subtract(travelA, movedCenterA, load(travelA, solver.solverBodies, bodyA + SOLVER_BODY.center));
  subtract(travelB, movedCenterB, load(travelB, solver.solverBodies, bodyB + SOLVER_BODY.center));
  for (let at = 0; at < pendingContacts.length; at += PENDING.stride) {
    const rowCount = pendingContacts.items[at + PENDING.pointCount];
    const block = solver.claimBlock(blockWidth(rowCount));
    members[0] = at;
    prepareBlock(engine, block, rowCount, 1, firstSerial, travelA, travelB);
    // C ← C − elapsed × J v.
    for (let row = firstPointOf(block); row < block + blockWidth(rowCount) && elapsed !== 0; row += POINT.stride)
      solver.records[row + POINT.separation] -= multiplyFixed(normalSpeed(solver, block, row), elapsed);
  }
  pendingContacts.length = 0;
}

function blockWidth(rowCount: number): number {
  return CONTACT_CONSTRAINT.stride + rowCount * POINT.stride;
}

function rowCountOf({ schedule, pendingContacts }: SolverMemory, index: number): number {
  let count = 0;
  for (let slot = schedule.firstOf(index); slot < schedule.firstOf(index + 1); slot++)
    count = Math.max(count, pendingContacts.items[schedule.order[slot] * PENDING.stride + PENDING.pointCount]);
  return count;
}

function beginBlock(solver: SolverMemory, block: number, rowCount: number): void {
  const { records, pairs } = solver;
  solver.contactBlocks.push(block);
  for (let lane = 0; lane < LANES; lane++) {
    const constraint = block + lane;
    records[constraint + PART.boost] = records[constraint + CONTACT_CONSTRAINT.awaitsFriction] = 1;
    records[constraint + CONTACT_CONSTRAINT.rowCount] = rowCount;
    records[constraint + CONTACT_CONSTRAINT.run] = block;
    records[constraint + CONTACT_CONSTRAINT.birth] = 2 * solver.substep;
    records[constraint + CONTACT_CONSTRAINT.toStored] = twoTo(solver.level);
    records[constraint + CONTACT_CONSTRAINT.impactKey] = records[constraint + CONTACT_CONSTRAINT.struckAt] =
      UNSCHEDULED;
    records[constraint + CONTACT_CONSTRAINT.friction] = records[constraint + CONTACT_CONSTRAINT.twist] = 0;
    records[constraint + CONTACT_CONSTRAINT.rolling] = records[constraint + CONTACT_CONSTRAINT.minImpactSpeed] = 0;
    records[constraint + CONTACT_CONSTRAINT.normalImpulse] = records[constraint + CONTACT_CONSTRAINT.normalImpulseSum] =
      0;
    records[constraint + CONTACT_CONSTRAINT.maxNormalImpulse] = records[constraint + CONTACT_CONSTRAINT.isWedged] = 0;
    records[constraint + CONTACT_CONSTRAINT.joinedAt] = records[constraint + CONTACT_CONSTRAINT.initialDepth] = 0;
  }
  for (let member = 0; member < LANES; member++) records[block + member + CONTACT_CONSTRAINT.pair] = pairs + member;
}

/** An empty lane gets the first one's manifold, with no points, between two bodies that do not move. */
function fillLanes({ pendingContacts }: SolverMemory, size: number): void {
  const at = pendingContacts.extend(PENDING.stride);
  const { items } = pendingContacts;
  pendingContacts.length = at;
  for (let field = 0; field < PENDING.stride; field++)
    items[at + field] = field < PENDING.bodyA ? items[members[0] + field] : 0;
  for (let member = size; member < LANES; member++) members[member] = at;
}

/** Lets a constraint be found from its manifold, its bodies, and its place among the pending contacts. */
function listConstraint({ solver, manifolds }: Engine, constraint: number, firstSerial: number, at: number): void {
  const { items } = solver.pendingContacts;
  const serial = firstSerial + ((at / PENDING.stride) | 0);
  solver.contactConstraints.items[serial] = constraint;
  solver.records[constraint + CONTACT_CONSTRAINT.serial] = serial;
  manifolds.data[items[at + PENDING.manifold] + MANIFOLD.constraint] = constraint;
  for (let side = 0; side < 2; side++)
    linkContactConstraint(solver, constraint, side, items[at + PENDING.bodyA + side]);
}

/** Writes a block from the first `size` of `members`. */
function prepareBlock(
  engine: Engine,
  block: number,
  rowCount: number,
  size: number,
  firstSerial: number,
  travelA: Vector,
  travelB: Vector,
): void {
  const { solver } = engine;
  if (size < LANES) fillLanes(solver, size);
  beginBlock(solver, block, rowCount);
  loadPairs(engine, block, travelA, travelB);
  const { records, solverBodies } = solver;
  const blockEnd = rowsEndOf(records, block);
  gatherPoints(engine, block);
  writeNormals(engine, block, blockEnd);
  finishPart(solver, block, block, block + CONTACT_CONSTRAINT.linear, firstPointOf(block), blockEnd, POINT.stride);
  writePointMasses(engine, block, blockEnd);
  let bearsLoad = false;
  let isJointed = false;
  for (let constraint = block; constraint < block + size; constraint++) {
    listConstraint(engine, constraint, firstSerial, members[constraint - block]);
    const separation = records[constraint + CONTACT_CONSTRAINT.minSeparation];
    if (separation < records[constraint + CONTACT_CONSTRAINT.sinkingSeparation]) noteSinking(solver, constraint);
    if (solver.level > 0 || separation < -records[constraint + CONTACT_CONSTRAINT.slop] * solver.substepRate)
      easeOverlap(engine, constraint);
    bearsLoad ||= records[pairOf(records, constraint) + CONTACT_PAIR.fromStored] !== 0;
    for (let side = 0; side < 2; side++)
      isJointed ||= solverBodies[bodyOn(records, constraint, side) + SOLVER_BODY.jointCount] !== 0;
  }
  // A jointed body's inertia changes at every sub-step, so its friction cannot wait.
  if (bearsLoad || isJointed) prepareFriction(engine, block);
  else keepPairs(solver, block);
  if (bearsLoad) addWarmStarts(solver, block);
}

/** Gives a block its own copy of `solver.pairs`. */
function keepPairs(solver: SolverMemory, block: number): void {
  const copy = solver.claimBlock(CONTACT_PAIR.stride);
  const { records, pairs } = solver;
  for (let lane = 0; lane < CONTACT_PAIR.stride; lane++) records[copy + lane] = records[pairs + lane];
  for (let lane = 0; lane < LANES; lane++) records[block + lane + CONTACT_CONSTRAINT.pair] = copy + lane;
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
    for (let side = 0; side < 2; side++) {
      const scale = armScaleOf(records, constraint, solverBodies, side);
      loadInterleaved(origin, records, pair + CONTACT_PAIR.fromCenterA + side * XYZ);
      for (
        let at = firstPointOf(constraint), source = lane;
        at < blockEnd + lane;
        at += POINT.stride, source += GATHERED.stride
      ) {
        add(arm, origin, loadInterleaved(arm, gatheredPoints, source));
        writeAngular(records, at, side, scaleBy(arm, arm, scale), direction);
        if (side === 0) continue;
        const separation =
          (gatheredPoints[source + GATHERED.separation] + records[pair + CONTACT_PAIR.jam]) * substepRate;
        records[at + POINT.separation] = clamp(separation, -MAX_SEPARATION, MAX_KEPT_SEPARATION);
      }
    }
  }
}

/**
 * Writes the lower triangle of each manifold's K, and each point's 1 ÷ K, stored impulse and mass scale. That is
 * K ÷ (K + s K₀): the spring goes by the original bodies, so that it bears the same load at the same depth when they merge
 * or split, and nothing is jolted.
 */
function writePointMasses({ solver: { records }, patches }: Engine, block: number, blockEnd: number): void {
  const pairs = pairOf(records, block);
  for (let lane = 0; lane < LANES; lane++) {
    const constraint = block + lane;
    const pair = pairs + lane;
    const firstPoint = firstPointOf(constraint);
    const linear = constraint + CONTACT_CONSTRAINT.linear;
    const linearTerm = linearTermOfK(records, constraint, linear, linear);
    const ownK = Math.min(records[pair + CONTACT_PAIR.ownK] * records[constraint + PART.boost], MAX_OWN_K);
    let source = (records[constraint + CONTACT_CONSTRAINT.patch] | 0) + PATCH.normalImpulses;
    for (let at = firstPoint; at < blockEnd + lane; at += POINT.stride, source++) {
      const k = linearTerm + angularTermOfK(records, constraint, at, at);
      const kWithSpring = Math.max(k + shift(Math.max(ownK, k), CONTACT_SPRING.softness), 1);
      const anyMass = effectiveMassOf(k);
      const mass = at < records[constraint + CONTACT_CONSTRAINT.pointsEnd] ? anyMass : 0;
      const impulse = fromStored(records, constraint, pair, patches.data[source]);
      records[at + POINT.effectiveMass] = mass;
      records[at + POINT.massScale] = Math.max(divide(k * MASS_ONE, kWithSpring), MIN_MASS_SCALE);
      records[at + POINT.impulse] = mass === 0 ? 0 : impulse;
      for (let back = 0; back < 3; back++) records[at + POINT.couplings + back * SCALAR] = 0;
      let entry = at + POINT.couplings;
      for (let earlier = at - POINT.stride; earlier >= firstPoint; earlier -= POINT.stride, entry += SCALAR)
        records[entry] = roundFixed(mass * (linearTerm + angularTermOfK(records, constraint, at, earlier)));
    }
  }
}
