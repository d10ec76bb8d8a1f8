// Overlaps that no load has made. A contact's spring holds energy, and the more the finer its sub-steps are. These keep it
// from flinging a body with energy that nothing put in.
import { clamp, FIXED_ONE, shift, twoTo } from '../../../fixed/rounding.js';
import { taxicabLength, Vector } from '../../../fixed/vector.js';
import { divide, multiplyDivide } from '../../../fixed/wide.js';
import { isTouching } from '../../collision/contacts.js';
import { CONTACT_SPRING, MAX_CONTACT_BIAS } from '../../constants.js';
import type { Engine } from '../../engine.js';
import { PATCH } from '../../tables.js';
import { ISLAND, lighterBody, MASS_ONE, SOLVER_BODY } from '../solver-body.js';
import { bodyOn } from './jacobians.js';
import { CONTACT_CONSTRAINT, firstPointOf, POINT, pointsEndOf, rowsEndOf } from './layout.js';
import { steadyDeflection } from './store.js';

const MIN_SEEN_OVERLAP = 1 / 16;
/** m of overlap that no load explains. */
const WEDGED_DEPTH = FIXED_ONE / 8;
/** In place of 1 ÷ CONTACT_SPRING.softness, for all of a manifold's points together, at level 0. */
const DEEP_STIFFNESS = 4;
/** An overlap that a contact was made with pushes with so many times the weight of its island. */
const LIFT_PER_WEIGHT = 4;

const gravity = new Vector();

/**
 * Two contacts that push against each other load each other, and act as a lever that a strong spring would wind up. So one
 * that is wedged gets a weak spring, and asks for no sub-steps: it is in the overlap that it was made with, or far deeper than
 * its load explains. Any other sees, of the overlap that its load does not explain, the share that pushes as hard as at
 * level 0, and at least MIN_SEEN_OVERLAP.
 */
export function easeOverlap(engine: Engine, constraint: number): void {
  const { records, level, substepRate } = engine.solver;
  const pointsEnd = pointsEndOf(records, constraint);
  let depth = 0;
  for (let at = firstPointOf(constraint); at < pointsEnd; at += POINT.stride)
    depth = Math.max(depth, -records[at + POINT.separation]);
  const initialDepth = findInitialDepth(engine, constraint, divide(depth, substepRate));
  const excess = level > 0 || depth > WEDGED_DEPTH * substepRate ? depth - steadyDeflection(records, constraint) : 0;
  const isDeep = excess > WEDGED_DEPTH * substepRate && 2 * excess > depth;
  records[constraint + CONTACT_CONSTRAINT.initialDepth] = initialDepth;
  records[constraint + CONTACT_CONSTRAINT.isPatchStale] += initialDepth;
  if (isDeep || initialDepth > 0) {
    const stiffness = isDeep ? DEEP_STIFFNESS : liftingStiffness(engine, constraint, depth);
    const count = (pointsEnd - firstPointOf(constraint)) / POINT.stride;
    records[constraint + CONTACT_CONSTRAINT.isWedged] = stiffness <= count / CONTACT_SPRING.softness ? 1 : 0;
    engine.solver.hasWedged ||= records[constraint + CONTACT_CONSTRAINT.isWedged] !== 0;
    const massScale = divide(stiffness * MASS_ONE, stiffness + count * twoTo(level));
    for (let at = firstPointOf(constraint); at < pointsEnd; at += POINT.stride)
      records[at + POINT.massScale] = Math.min(records[at + POINT.massScale], massScale);
    return;
  }
  if (excess <= 0) return;
  const unseen = excess - shift(excess, Math.max(twoTo(-2 * level), MIN_SEEN_OVERLAP));
  for (let at = firstPointOf(constraint); at < rowsEndOf(records, constraint); at += POINT.stride)
    records[at + POINT.separation] += unseen;
}

/** m: the overlap with which a contact was made. It is 0 once that is down to a slop, or a load has made it deeper. */
function findInitialDepth(engine: Engine, constraint: number, depth: number): number {
  const { records } = engine.solver;
  const patch = records[constraint + CONTACT_CONSTRAINT.patch] | 0;
  const slop = records[constraint + CONTACT_CONSTRAINT.slop];
  const isNew =
    records[constraint + CONTACT_CONSTRAINT.birth] === 0 &&
    !isTouching(engine, records[constraint + CONTACT_CONSTRAINT.contact] | 0);
  const first = isNew ? depth : engine.patches.get(patch, PATCH.initialDepth);
  return depth > slop && depth <= first + slop ? first : 0;
}

/** The stiffness that lifts its island out of a depth, which is given as C ÷ h. It is at least 1. */
function liftingStiffness(engine: Engine, constraint: number, depth: number): number {
  const { records, solverBodies } = engine.solver;
  const body = lighterBody(solverBodies, bodyOn(records, constraint, 0), bodyOn(records, constraint, 1));
  const islandMass = records[(solverBodies[body + SOLVER_BODY.island] | 0) + ISLAND.mass];
  const ratio = Math.min(shift(islandMass, twoTo(-(solverBodies[body + SOLVER_BODY.massExponent] | 0))), FIXED_ONE);
  const fall = divide(LIFT_PER_WEIGHT * taxicabLength(engine.gravity(gravity)), engine.substepRate);
  const bias = clamp(shift(depth, CONTACT_SPRING.biasRate), 1, MAX_CONTACT_BIAS);
  // λ = stiffness × bias ÷ K.
  const mass = Math.max(records[firstPointOf(constraint) + POINT.effectiveMass], 1);
  return clamp(multiplyDivide(Math.min(ratio * fall, twoTo(32)), MASS_ONE, bias * mass), 1, FIXED_ONE);
}
