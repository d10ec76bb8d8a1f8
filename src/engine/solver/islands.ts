// The islands of one solve: dynamic roots that touch, are about to, or are jointed. Each takes the sub-steps that its
// neediest body asks for, as far as a bound on its work allows. strain.ts measures that need.
//
// A batch sees what is asleep, or takes other sub-steps, as an obstacle. If it presses on one, the solve is rejected and
// the two are joined. So whatever is reached in a tick has its mass in that tick, and a near miss of what rests changes nothing.

import { bitLength, clamp, FIXED_ONE, shift } from '../../fixed/rounding.js';
import { dotUnit, load, subtract, taxicabLength, Vector } from '../../fixed/vector.js';
import { divide } from '../../fixed/wide.js';
import { islandOf, joinIslands, resetIslands } from '../bodies/islands.js';
import { TO_VELOCITY, totalCenterOf } from '../bodies/motion.js';
import { MANIFOLD } from '../collision/manifold/pool.js';
import { NEAR } from '../collision/near-contacts.js';
import { nearestManifold } from '../collision/touching.js';
import { MAX_ISLAND_WORK, MAX_SUBSTEP_LEVEL, MAX_SUBSTEP_TURN } from '../constants.js';
import { dropConstraints, wasPressed } from '../constraints/contact/lifecycle.js';
import { ISLAND, isInBatch, SPHERICAL } from '../constraints/solver-body.js';
import { FIRST_RECORD } from '../constraints/solver-memory.js';
import type { Engine } from '../engine.js';
import { JOINT } from '../joint-table.js';
import { AABB } from '../shapes/aabb.js';
import type { BodyRow, ContactRow } from '../tables.js';
import { BODY, DYNAMIC, GEOMETRY, WORLD, WORLD_ROW } from '../tables.js';
import { symmetryOf } from './bodies.js';
import { findStacked, heightOf, levelForColumn, levelForStack } from './buckling.js';
import { isTickOverBudget } from './budget.js';
import { revertRecollision } from './revert.js';

/** In the units of MAX_ISLAND_WORK. */
const JOINT_WORK = 2;
/** Keeps the sum exact. */
const MAX_ISLAND_MASS = 0x4_0000_0000_0000;
/** m: that of a cube of 8 cm. */
const SMALL_GYRATION_RADIUS = FIXED_ONE / 32;

const travel = new Vector();
const normal = new Vector();
const point = new Vector();
const bounds = new AABB();

/** Gives each awake root an island, and returns a bit for each level of sub-steps that one of them has. */
export function formIslands(engine: Engine): number {
  const { solver } = engine;
  const { data } = engine.bodies;
  const awake = engine.awakeBodies.current();
  resetIslands(engine);
  for (let index = 0; index < awake.length; index++) {
    data[awake.items[index] + BODY.solverIsland] = 0;
    data[awake.items[index] + BODY.solvedAt] = engine.typeOf(awake.items[index]) === DYNAMIC ? solver.stamp : 0;
    data[awake.items[index] + BODY.work] = 1;
    data[awake.items[index] + BODY.pileMaxLevel] = MAX_SUBSTEP_LEVEL;
  }
  const { data: near, end } = engine.near;
  for (let at = 0; at < end; at += NEAR.stride) {
    const count = near[at + NEAR.manifoldCount];
    if (count > 0 && joinsIslands(engine, near, at))
      connectRoots(
        engine,
        near[at + NEAR.bodyA],
        near[at + NEAR.bodyB],
        near[at + NEAR.rootA],
        near[at + NEAR.rootB],
        count,
      );
  }
  const joints = engine.activeJoints.current();
  for (let index = 0; index < joints.length; index++) {
    const joint = joints.items[index];
    connect(engine, engine.joints.link(joint, JOINT.bodyA), engine.joints.link(joint, JOINT.bodyB), JOINT_WORK);
  }
  const { items, length } = solver.pressedPairs;
  for (let index = 0; index < length; index += 2) connect(engine, items[index], items[index + 1], 1);

  const maxSpin = MAX_SUBSTEP_TURN * TO_VELOCITY * engine.substepRate;
  for (let index = 0; index < awake.length; index++) addToIsland(engine, awake.items[index], maxSpin);
  findTallIslands(engine);
  let levels = 0;
  for (let island = FIRST_RECORD; island < solver.recordsEnd; island += ISLAND.stride) {
    levels |= 1 << chooseLevel(engine, island);
  }
  return levels;
}

/**
 * Whether a near contact touched, or will in this tick if its shapes keep their velocities. Two that both move, as in a heap
 * that lands, seldom keep them, and a wrong guess costs a solve. So each may also stray as far as the slower one goes.
 */
function joinsIslands(engine: Engine, near: Int32Array, at: number): boolean {
  if (near[at + NEAR.wasTouching] !== 0 || isTickOverBudget(engine)) return true;
  const { manifolds } = engine;
  const { data } = engine.geometries;
  const geometryA = near[at + NEAR.geometryA];
  const geometryB = near[at + NEAR.geometryB];
  const manifold = nearestManifold(engine, near[at + NEAR.contact]);
  const stray = Math.min(
    taxicabLength(load(point, data, geometryA + GEOMETRY.travel)) + data[geometryA + GEOMETRY.swing],
    taxicabLength(load(travel, data, geometryB + GEOMETRY.travel)) + data[geometryB + GEOMETRY.swing],
  );
  const closing = -dotUnit(subtract(travel, travel, point), load(normal, manifolds.data, manifold + MANIFOLD.normal));
  return manifolds.separation(manifold) <= Math.max(closing, 0) + 2 * stray;
}

function connect(engine: Engine, bodyA: BodyRow, bodyB: BodyRow, work: number): void {
  connectRoots(engine, bodyA, bodyB, engine.rootOf(bodyA), engine.rootOf(bodyB), work);
}

function connectRoots(
  { bodies: { data }, solver }: Engine,
  bodyA: BodyRow,
  bodyB: BodyRow,
  rootA: BodyRow,
  rootB: BodyRow,
  work: number,
): void {
  const movesA = data[rootA + BODY.solvedAt] === solver.stamp;
  const movesB = data[rootB + BODY.solvedAt] === solver.stamp;
  if (movesA && movesB) joinIslands(data, rootA, rootB);
  if (movesA || movesB) data[(movesA ? rootA : rootB) + BODY.work] += work;
  // The free part of a pile keeps the sub-steps that the whole had, or each merge would jolt it.
  if (movesA && bodyB !== rootB) lower(data, rootA + BODY.pileMaxLevel, data[bodyB + BODY.maxLevel]);
  if (movesB && bodyA !== rootA) lower(data, rootB + BODY.pileMaxLevel, data[bodyA + BODY.maxLevel]);
}

function lower(data: Float64Array, at: number, level: number): void {
  data[at] = Math.min(data[at], level);
}

function addToIsland(engine: Engine, root: BodyRow, maxSpin: number): void {
  const { solver } = engine;
  const { data } = engine.bodies;
  const head = islandOf(data, root);
  if (data[head + BODY.solverIsland] === 0) {
    const made = solver.claim(ISLAND.stride);
    for (let at = 0; at < ISLAND.stride; at++) solver.records[made + at] = 0;
    solver.records[made + ISLAND.previousMaxLevel] = solver.records[made + ISLAND.pileMaxLevel] = MAX_SUBSTEP_LEVEL;
    bounds.setEmpty().store(solver.records, made + ISLAND.bounds);
    data[head + BODY.solverIsland] = made;
  }
  const { records } = solver;
  const island = data[head + BODY.solverIsland] | 0;
  data[root + BODY.solverIsland] = island;
  records[island + ISLAND.work] += data[root + BODY.work];
  if (engine.typeOf(root) !== DYNAMIC) return;
  records[island + ISLAND.bodyCount]++;
  records[island + ISLAND.minSubsteps] = Math.max(records[island + ISLAND.minSubsteps], data[root + BODY.minSubsteps]);
  records[island + ISLAND.mass] = Math.min(
    records[island + ISLAND.mass] + data[root + BODY.totalMass],
    MAX_ISLAND_MASS,
  );
  records[island + ISLAND.gyrationRadii] += data[root + BODY.smallestGyrationRadius];
  records[island + ISLAND.sizeLevels] += levelForSize(data[root + BODY.smallestGyrationRadius]);
  lower(records, island + ISLAND.previousMaxLevel, data[root + BODY.maxLevel]);
  lower(records, island + ISLAND.pileMaxLevel, data[root + BODY.pileMaxLevel]);
  const level = Math.max(data[root + BODY.substepLevel], levelForSpin(engine, root, maxSpin));
  records[island + ISLAND.level] = Math.max(records[island + ISLAND.level], level);
  bounds.load(records, island + ISLAND.bounds).includePoint(totalCenterOf(point, engine, root));
  bounds.store(records, island + ISLAND.bounds);
}

/** The level at which a root's spin is within `maxSpin`, which is that of level 0. A ball may have any. */
function levelForSpin(engine: Engine, root: BodyRow, maxSpin: number): number {
  const spin = taxicabLength(load(point, engine.bodies.data, root + BODY.angularVelocity));
  return spin <= maxSpin || symmetryOf(engine, root) === SPHERICAL ? 0 : bitLength(Math.ceil(spin / maxSpin) - 1);
}

/** The finest level that keeps this much work within its bound. */
function affordableLevel(work: number): number {
  return clamp(bitLength(MAX_ISLAND_WORK - 1) - bitLength(work - 1), 0, MAX_SUBSTEP_LEVEL);
}

/** The level at which a pile of such bodies sinks by no more of their size than a pile of larger ones does at level 0. */
function levelForSize(gyrationRadius: number): number {
  const bits = bitLength(SMALL_GYRATION_RADIUS) - bitLength(gyrationRadius);
  return bits <= 0 ? 0 : Math.min((bits + 2) >> 1, MAX_SUBSTEP_LEVEL);
}

function findTallIslands(engine: Engine): void {
  const { records, recordsEnd } = engine.solver;
  let isAnyTall = false;
  for (let island = FIRST_RECORD; island < recordsEnd; island += ISLAND.stride) {
    const affordable = affordableLevel(2 * records[island + ISLAND.work]);
    if (affordable === MAX_SUBSTEP_LEVEL || levelForColumn(engine, island, heightOf(engine, island)) <= affordable)
      continue;
    records[island + ISLAND.isTall] = 1;
    isAnyTall = true;
  }
  if (isAnyTall) findStacked(engine);
}

/**
 * A level is given up as soon as it is too dear, and taken again once there is a third to spare. An island may always have
 * what the mean size of its bodies takes, which one marble among many crates does not change, and a stack
 * what keeps it from buckling.
 */
function chooseLevel(engine: Engine, island: number): number {
  const { world, substeps } = engine;
  const { records } = engine.solver;
  const work = records[island + ISLAND.work];
  const own = clamp(
    records[island + ISLAND.previousMaxLevel],
    affordableLevel(work + shift(work, 1 / 2)),
    affordableLevel(work),
  );
  const bySize = divide(records[island + ISLAND.sizeLevels], Math.max(records[island + ISLAND.bodyCount], 1));
  const asked = Math.max(records[island + ISLAND.minSubsteps], world.get(WORLD_ROW, WORLD.minSubsteps));
  const minLevel = asked <= substeps ? 0 : Math.min(bitLength(Math.ceil(asked / substeps) - 1), MAX_SUBSTEP_LEVEL);
  const maxLevel = Math.max(
    Math.min(own, records[island + ISLAND.pileMaxLevel]),
    bySize,
    levelForStack(engine, island),
    minLevel,
  );
  records[island + ISLAND.maxLevel] = maxLevel;
  records[island + ISLAND.level] = clamp(records[island + ISLAND.level], minLevel, maxLevel);
  return records[island + ISLAND.level] | 0;
}

/** Notes a contact with a dynamic root that the batch takes as an obstacle. */
export function noteIfOutside(engine: Engine, contact: ContactRow, rootA: BodyRow, rootB: BodyRow): void {
  if (isOutsider(engine, rootA) || isOutsider(engine, rootB)) engine.solver.outsideContacts.push(contact);
}

function isOutsider(engine: Engine, root: BodyRow): boolean {
  return engine.typeOf(root) === DYNAMIC && !isInBatch(engine, root);
}

/** Ends a batch: rejects the solve if it pressed on an outsider, and leaves the contacts of awake ones as it found them. */
export function joinPressedOutsiders(engine: Engine): void {
  const { solver, awakeBodies } = engine;
  const { outsideContacts } = solver;
  for (let index = 0; index < outsideContacts.length; index++) {
    const contact = outsideContacts.items[index];
    const bodyA = engine.bodyA(contact);
    const bodyB = engine.bodyB(contact);
    const hasSleeper = !awakeBodies.has(engine.rootOf(bodyA)) || !awakeBodies.has(engine.rootOf(bodyB));
    const isPressed = wasPressed(engine, contact);
    if (isPressed || (!hasSleeper && isTickOverBudget(engine))) {
      solver.pressedPairs.push(bodyA);
      solver.pressedPairs.push(bodyB);
    }
    solver.isRejected ||= isPressed;
    solver.hasPressedSleeper ||= isPressed && hasSleeper;
    if (hasSleeper) continue;
    dropConstraints(engine, contact);
    revertRecollision(engine, contact);
  }
  solver.endBatch();
}
