// When a manifold may be a ghost: one that would act where the shapes do not really meet. Looking ahead settles that,
// but it is costly, so these tests keep it for the few manifolds that are in doubt.
import {
  add,
  copy,
  dotUnit,
  length,
  load,
  moveAlong,
  scaleByRatio,
  taxicabLength,
  Vector,
} from '../../../fixed/vector.js';
import { TO_VELOCITY } from '../../bodies/motion.js';
import type { Engine } from '../../engine.js';
import { CYLINDER } from '../../shapes/shape.js';
import { SAME_COSINE } from '../convex/feature.js';
import { foundManifolds } from '../dispatch.js';
import { facesAsBefore, SAME_FACING_COSINE, usesManifoldCache } from '../manifold/cache.js';
import { type Manifold, POINT_WIDTH } from '../manifold/manifold.js';
import { isLoaded, nextPatch } from '../manifold/warm-start.js';
import { grazeOf, type ShapePair } from '../shape-pair.js';
import { relativeVelocityAt } from '../touching.js';
import { isOnlyGrazed, travelsAcross, wouldStop } from './look-ahead.js';

/** A shape turns gently if its rim strays by less than its radius divided by this in a tick: about 10°. */
const GENTLE_TURN = 6;

/** The pair's travel with one more sub-step: the solver slows a body as soon as it would touch in the next. */
const centerCourse = new Vector();
/** The same for the part of B that comes to the manifold that `mayBeGhost` was last asked about. */
export const course = new Vector();
const place = new Vector();
const pointCourse = new Vector();
let contact = 0;
let isOnScenery = false;
/** Looking ahead leaves rotation out, so the centre's course is no guide to a body that mostly turns. */
let mostlyTurns = false;

/** Prepares the functions below for a contact. Gives false if none of its manifolds can be in doubt. */
export function mayHaveGhosts({ substeps }: Engine, row: number, pair: ShapePair, hasScenery: boolean): boolean {
  contact = row;
  isOnScenery = hasScenery;
  mostlyTurns = pair.swings > length(pair.travel) + 2 * pair.slop;
  if (!isOnScenery && (mostlyTurns || (!pair.isRound && 2 * taxicabLength(pair.travel) <= pair.slop))) return false;
  scaleByRatio(centerCourse, pair.travel, substeps + 1, substeps);
  return true;
}

/** The overlap that a contact may pass through. Round shapes are at no seam if both move, or if their hit has begun. */
export function allowedGraze(engine: Engine, first: number, pair: ShapePair): number {
  return pair.isRound && (!isOnScenery || (first !== 0 && isLoaded(engine, first))) ? 0 : grazeOf(pair);
}

/** Sets `course`, and gives whether it is a guide. The foot of a body that topples may cross a seam as its centre falls. */
function findSweep(engine: Engine, manifold: Manifold, pair: ShapePair): boolean {
  const { shapeA, shapeB, swings } = pair;
  copy(course, centerCourse);
  const turnsGently = swings > pair.slop && GENTLE_TURN * swings < shapeB.outerRadius;
  // The surface of a wheel moves without the wheel going anywhere.
  const hasWheel = shapeA.rollingRadius > 0 || shapeB.type === CYLINDER;
  if (!isOnScenery || !turnsGently || hasWheel || pair.hasSurface) return !mostlyTurns;
  const { substeps } = engine;
  let leastGap = 0;
  for (let index = 0; index < manifold.count; index++) {
    add(place, pair.poseB.position, load(place, manifold.points, index * POINT_WIDTH));
    relativeVelocityAt(pointCourse, engine, contact, moveAlong(place, place, manifold.normal, shapeB.radius));
    scaleByRatio(pointCourse, pointCourse, substeps + 1, engine.substepRate * TO_VELOCITY);
    const gap = manifold.separation(index) + dotUnit(pointCourse, manifold.normal);
    if (index > 0 && gap >= leastGap) continue;
    leastGap = gap;
    copy(course, pointCourse);
  }
  return true;
}

/** Whether a body's turning may bring a manifold that bears nothing yet into play, unseen by looking ahead. */
export function mayTurnIntoGhost(engine: Engine, first: number, manifold: Manifold, pair: ShapePair): boolean {
  if (pair.swings <= pair.slop || !isOnScenery) return false;
  const separation = manifold.minSeparation();
  if (separation < -grazeOf(pair) || separation > pair.swings - dotUnit(centerCourse, manifold.normal)) return false;
  if (wouldStop(manifold, pair, centerCourse) && !mostlyTurns) return false;
  for (let patch = first; patch !== 0; patch = nextPatch(engine, patch)) {
    if (isLoaded(engine, patch) && facesAsBefore(engine, patch, manifold, pair, SAME_FACING_COSINE)) return false;
  }
  return true;
}

/** Takes out the found manifolds that would catch a spinning body on a seam, and returns how many are left. */
export function dropGrazes(engine: Engine, first: number, pair: ShapePair, count: number): number {
  let kept = 0;
  for (let index = 0; index < count; index++) {
    const manifold = foundManifolds[index];
    if (mayTurnIntoGhost(engine, first, manifold, pair) && isOnlyGrazed(manifold, pair)) continue;
    if (kept < index) foundManifolds[kept].copy(manifold);
    kept++;
  }
  return kept;
}

/** Whether a manifold is about to act where the shapes may not really meet. `first` is the contact's first patch. */
export function mayBeGhost(engine: Engine, first: number, manifold: Manifold, pair: ShapePair): boolean {
  if (!findSweep(engine, manifold, pair)) return false;
  const isStopping = wouldStop(manifold, pair, course);
  if (!isOnScenery) return isStopping && travelsAcross(manifold, pair, course);
  if (manifold.minSeparation() > pair.slop) return isStopping;
  if (!pair.hasSurface && (isStopping || !usesManifoldCache(pair))) return isStopping;
  // Even at a crawl, the side of the next box of a floor must not catch a body that sags into this one. What already
  // bears the body is real.
  for (let patch = first; patch !== 0; patch = nextPatch(engine, patch)) {
    if (isStopping && !isLoaded(engine, patch)) continue;
    if (facesAsBefore(engine, patch, manifold, pair, isStopping ? SAME_COSINE : SAME_FACING_COSINE)) return false;
  }
  return true;
}
