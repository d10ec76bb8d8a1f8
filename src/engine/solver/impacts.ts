// Impacts, in the order of time, before each sub-step. They are the hits that bounce, the first hits of fast pairs, and
// blows on what is backed by something else.
//
// Those at one time spread in waves (generalised reflections; Smith, Kaufman, Vouga, Tamstorf and Grinspun, 2012): only
// the contacts that are closing are solved together, and what that sets closing makes the next wave. So Newton's cradle
// frees its last ball. Whatever is left when an island has had its share is stopped by the ordinary solve.

import { FIXED_ONE, roundFixed, shift } from '../../fixed/rounding.js';
import { store, Vector } from '../../fixed/vector.js';
import { divide, multiplyDivide } from '../../fixed/wide.js';
import { MANIFOLD } from '../collision/manifold/pool.js';
import { isNearAt, separationAt, TOUCH_DISTANCE } from '../constraints/contact/impact.js';
import { dotOfRows, normalSpeed } from '../constraints/contact/jacobians.js';
import { CONTACT_CONSTRAINT, firstPointOf, POINT, UNSCHEDULED } from '../constraints/contact/layout.js';
import { firstContactOf, nextContactOf } from '../constraints/contact/lifecycle.js';
import type { SolverBodyRow } from '../constraints/solver-body.js';
import {
  ISLAND,
  isInBatch,
  isInFreeFlight,
  lighterBody,
  round18,
  SOLVER_BODY,
  solverBodyOf,
} from '../constraints/solver-body.js';
import type { SolverMemory } from '../constraints/solver-memory.js';
import { SUBSTEP, WAYPOINT } from '../constraints/solver-memory.js';
import type { Engine } from '../engine.js';
import { CONTACT } from '../tables.js';
import { isOverBudget } from './budget.js';
import { isBacked, solveImpact } from './impact-solver.js';
import { travelAt } from './motion.js';
import { gatherNewPath, recollide, recollideGathered } from './recollide.js';
import { measureSpin } from './strain.js';

/** A key in the queue is time × WAVES + wave. */
const WAVES = 1024;

/**
 * An island's share of impacts in one of the longest sub-steps, whatever its level: so many for each of its first few
 * bodies, and one more for so many units of its work.
 */
const IMPACTS_PER_BODY = 32;
const MAX_COUNTED_BODIES = 8;
const WORK_PER_IMPACT = 16;

/** Of a quarter of a degree. */
const SAME_FACE_COSINE = FIXED_ONE - 10;

const travel = new Vector();

export function resolveImpacts(engine: Engine): void {
  const { solver } = engine;
  const { impactQueue, impactCandidates } = solver;
  if (impactCandidates.length === 0) return;
  let kept = 0;
  for (let index = 0; index < impactCandidates.length; index++) {
    const constraint = impactCandidates.items[index];
    if (solver.records[constraint + CONTACT_CONSTRAINT.isLive] === 0) continue;
    impactCandidates.items[kept++] = constraint;
    schedule(solver, constraint, 0, 0);
  }
  impactCandidates.length = kept;
  while (impactQueue.length > 0) {
    const key = impactQueue.minKey;
    const constraint = solver.contactConstraints.items[impactQueue.pop()];
    const isCurrent =
      solver.records[constraint + CONTACT_CONSTRAINT.impactKey] === key &&
      solver.records[constraint + CONTACT_CONSTRAINT.isLive] !== 0;
    if (isCurrent && takeShare(engine, constraint)) strike(engine, constraint, (key / WAVES) | 0, key % WAVES);
  }
  solver.compactBlocks();
}

function takeShare(engine: Engine, constraint: number): boolean {
  const { records, solverBodies, substep, level } = engine.solver;
  const bodyA = records[constraint + CONTACT_CONSTRAINT.bodyA] | 0;
  const bodyB = records[constraint + CONTACT_CONSTRAINT.bodyB] | 0;
  if (isOverBudget(engine, bodyA) || isOverBudget(engine, bodyB)) return false;
  const island = solverBodies[lighterBody(solverBodies, bodyA, bodyB) + SOLVER_BODY.island] | 0;
  const share = IMPACTS_PER_BODY * Math.min(records[island + ISLAND.bodyCount], MAX_COUNTED_BODIES);
  if (records[island + ISLAND.impactSubstep] !== substep >> level) records[island + ISLAND.impactCount] = 0;
  records[island + ISLAND.impactSubstep] = substep >> level;
  return (records[island + ISLAND.impactCount]++ - share) * WORK_PER_IMPACT < records[island + ISLAND.work];
}

/** A blow is slow enough for the ordinary solve to follow, so it needs no fresh manifolds, before or after. */
function isBlow({ records }: SolverMemory, constraint: number): boolean {
  return records[constraint + CONTACT_CONSTRAINT.isBlow] !== 0;
}

/** Sets `moved` of both bodies to their mean velocities in this sub-step, as far as those are known. */
function predictMotion({ records, solverBodies }: SolverMemory, constraint: number): void {
  predictBody(solverBodies, records[constraint + CONTACT_CONSTRAINT.bodyA] | 0);
  predictBody(solverBodies, records[constraint + CONTACT_CONSTRAINT.bodyB] | 0);
}

function predictBody(solverBodies: Float64Array, body: SolverBodyRow): void {
  if (solverBodies[body + SOLVER_BODY.isDynamic] === 0) return;
  const share = isInFreeFlight(solverBodies, body) ? 1 / 2 : 0;
  for (let at = body; at < body + 6; at++)
    solverBodies[at + SOLVER_BODY.moved] = round18(
      solverBodies[at] + shift(solverBodies[at + SOLVER_BODY.acceleration], share),
    );
}

/** Queues the time at which a constraint's first point hits, if that is within this sub-step. */
function schedule(solver: SolverMemory, constraint: number, now: number, wave: number): void {
  const { records, solverBodies } = solver;
  const minSpeed = records[constraint + CONTACT_CONSTRAINT.minImpactSpeed];
  if (minSpeed === 0) return;
  const start = Math.max(
    now,
    solverBodies[(records[constraint + CONTACT_CONSTRAINT.bodyA] | 0) + SOLVER_BODY.clock],
    solverBodies[(records[constraint + CONTACT_CONSTRAINT.bodyB] | 0) + SOLVER_BODY.clock],
  );
  const takesNear =
    isBlow(solver, constraint) ||
    records[constraint + CONTACT_CONSTRAINT.restitution] + records[constraint + CONTACT_CONSTRAINT.hasSurface] > 0;
  const pointsEnd = records[constraint + CONTACT_CONSTRAINT.pointsEnd] | 0;
  let time = SUBSTEP;
  predictMotion(solver, constraint);
  for (let point = firstPointOf(constraint); point < pointsEnd; point += POINT.stride) {
    const closing = -normalSpeed(solver, constraint, point);
    const separation = records[point + POINT.separation];
    if (closing <= minSpeed || separation >= closing) continue;
    // What is near already is an ordinary contact, unless it is a blow, bounces or leads on to other facets.
    if (!takesNear && isNearAt(solver, constraint, point, closing, start)) continue;
    const touches = separationAt(records, point, closing, start) <= TOUCH_DISTANCE * solver.substepRate;
    time = Math.min(time, touches ? start : multiplyDivide(separation, SUBSTEP, closing), SUBSTEP - 1);
  }
  if (time < SUBSTEP && isBlow(solver, constraint) && !isBacked(solver, constraint)) time = SUBSTEP;
  const key = time < SUBSTEP ? (Math.max(time, start) * WAVES + Math.min(wave, WAVES - 1)) | 0 : UNSCHEDULED;
  records[constraint + CONTACT_CONSTRAINT.impactKey] = key;
  if (key !== UNSCHEDULED) solver.impactQueue.push(key, records[constraint + CONTACT_CONSTRAINT.serial] | 0);
}

/** Whether a closing point of a constraint touches at this time; or is near, on a face that is struck elsewhere. */
function isStruck(solver: SolverMemory, constraint: number, time: number): boolean {
  const { records } = solver;
  const minSpeed = records[constraint + CONTACT_CONSTRAINT.minImpactSpeed];
  const pointsEnd = records[constraint + CONTACT_CONSTRAINT.pointsEnd] | 0;
  if (minSpeed === 0) return false;
  predictMotion(solver, constraint);
  for (let point = firstPointOf(constraint); point < pointsEnd; point += POINT.stride) {
    const closing = -normalSpeed(solver, constraint, point);
    if (closing <= minSpeed || !isNearAt(solver, constraint, point, closing, time)) continue;
    if (separationAt(records, point, closing, time) <= TOUCH_DISTANCE * solver.substepRate) return true;
    if (facesAsStruck(solver, constraint)) return true;
  }
  return false;
}

function facesAsStruck({ records, impact: { struck } }: SolverMemory, constraint: number): boolean {
  if (struck.length === 0) return false;
  const cosine = dotOfRows(
    records,
    constraint + CONTACT_CONSTRAINT.linear,
    struck.items[0] + CONTACT_CONSTRAINT.linear,
  );
  return Math.abs(roundFixed(cosine)) >= SAME_FACE_COSINE;
}

/** Resolves the impact that a constraint foretells, with all of its wave that shares a body with it. */
function strike(engine: Engine, foretelling: number, time: number, wave: number): void {
  const { solver } = engine;
  const { impact, impactCandidates } = solver;
  const firstNew = impactCandidates.length;
  let needsPaths = false;
  impact.begin();
  addIfStruck(engine, foretelling, time);
  for (let index = 0; index < impact.struck.length; index++) {
    const constraint = impact.struck.items[index];
    needsPaths ||= !isBlow(solver, constraint);
    addWaveAround(engine, solver.records[constraint + CONTACT_CONSTRAINT.bodyA] | 0, time, wave);
    addWaveAround(engine, solver.records[constraint + CONTACT_CONSTRAINT.bodyB] | 0, time, wave);
  }
  if (impact.struck.length > 0) solveImpact(engine, time);

  for (let index = 0; index < impact.bodies.length; index++) {
    const body = impact.bodies.items[index];
    predictBody(solver.solverBodies, body);
    measureSpin(engine, body);
    addWaypoint(solver, body, time);
  }
  // However little a struck body's path has changed, what it now leads to must be struck in its turn, and not just stopped.
  for (let index = 0; index < impact.bodies.length && needsPaths; index++) {
    const body = impact.bodies.items[index];
    if (index < impact.struckBodyCount || willLeavePath(solver, body)) gatherNewPath(engine, body);
  }
  predictGathered(engine);
  recollideGathered(engine, 0);

  const { records, solverBodies } = solver;
  for (let index = firstNew; index < impactCandidates.length; index++)
    schedule(solver, impactCandidates.items[index], time, wave + 1);
  for (let index = 0; index < impact.bodies.length; index++) {
    const body = impact.bodies.items[index];
    for (let at = firstContactOf(records, solverBodies, body); at !== 0; at = nextContactOf(records, at, body))
      schedule(solver, at, time, wave + 1);
  }
}

/** Whether its `moved` takes a body off its predicted path, by the tick's end, by over 1/16 of its half width. */
function willLeavePath({ solverBodies, substeps, substep }: SolverMemory, body: SolverBodyRow): boolean {
  let speed = 0;
  for (let at = body; at < body + 6; at++)
    speed += Math.abs(solverBodies[at + SOLVER_BODY.moved] - solverBodies[at + SOLVER_BODY.predicted]);
  return 8 * speed * (substeps - substep) > solverBodies[body + SOLVER_BODY.maxDeviation];
}

function predictGathered(engine: Engine): void {
  const { gathered } = engine.solver;
  for (let index = 0; index < gathered.length; index++) {
    for (let side = 0; side < 2; side++) {
      const contact = gathered.items[index];
      const root = engine.rootOf(side === 0 ? engine.bodyA(contact) : engine.bodyB(contact));
      if (isInBatch(engine, root)) predictBody(engine.solver.solverBodies, solverBodyOf(engine, root));
    }
  }
}

function addWaveAround(engine: Engine, body: SolverBodyRow, time: number, wave: number): void {
  const { solver } = engine;
  if (solver.solverBodies[body + SOLVER_BODY.isDynamic] === 0) return;
  if (solver.solverBodies[body + SOLVER_BODY.searchedAt] === solver.impact.stamp) return;
  solver.solverBodies[body + SOLVER_BODY.searchedAt] = solver.impact.stamp;
  let constraint = firstContactOf(solver.records, solver.solverBodies, body);
  for (; constraint !== 0; constraint = nextContactOf(solver.records, constraint, body)) {
    const key = solver.records[constraint + CONTACT_CONSTRAINT.impactKey];
    const isInWave = key !== UNSCHEDULED && (key % WAVES <= wave || key >= (time + 1) * WAVES);
    if (isInWave && !solver.impact.has(solver.records, constraint) && isStruck(solver, constraint, time))
      addIfStruck(engine, constraint, time);
  }
}

/** A manifold that was found earlier only foretells an impact. Those that are found at its time tell how it goes. */
function addIfStruck(engine: Engine, constraint: number, time: number): void {
  const { solver, contacts, manifolds } = engine;
  const contact = solver.records[constraint + CONTACT_CONSTRAINT.contact] | 0;
  const instant = solver.substep * SUBSTEP + time;
  const isFresh = isBlow(solver, constraint) || solver.records[constraint + CONTACT_CONSTRAINT.struckAt] === instant;
  predictMotion(solver, constraint);
  if (!isFresh) recollide(engine, contact, time, 0, true);
  const first = contacts.link(contact, CONTACT.firstManifold);
  const end = first + contacts.link(contact, CONTACT.manifoldCount) * MANIFOLD.stride;
  for (let manifold = first; manifold < end; manifold += MANIFOLD.stride) {
    const found = manifolds.data[manifold + MANIFOLD.constraint] | 0;
    if (found === 0) continue;
    solver.records[found + CONTACT_CONSTRAINT.struckAt] = instant;
    solver.records[found + CONTACT_CONSTRAINT.impactKey] = UNSCHEDULED;
    if (solver.impact.has(solver.records, found)) continue;
    if (isStruck(solver, found, time)) solver.impact.add(solver.records, found);
    else if (isFresh) schedule(solver, found, time + 1, 0);
  }
}

/** Notes the corner that an impact puts in a body's path, for the sensors that it passes. */
function addWaypoint(solver: SolverMemory, body: SolverBodyRow, time: number): void {
  const waypoint = solver.claim(WAYPOINT.stride);
  const { records, solverBodies } = solver;
  records[waypoint + WAYPOINT.previous] = solverBodies[body + SOLVER_BODY.lastWaypoint];
  records[waypoint + WAYPOINT.share] = divide(solver.substep * SUBSTEP + time, solver.substeps);
  store(records, waypoint + WAYPOINT.travel, travelAt(travel, solver, body, time));
  solverBodies[body + SOLVER_BODY.lastWaypoint] = waypoint;
}
