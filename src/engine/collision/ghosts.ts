// When a manifold may be a ghost: one that would act where the shapes do not really meet. Looking ahead settles that,
// but it is costly, so these tests keep it for the few manifolds that are in doubt.
import { dotUnit, length, scaleByRatio, taxicabLength, Vector } from '../../fixed/vector.js';
import type { Engine } from '../engine.js';
import { foundManifolds } from './collide.js';
import { facesAsBefore, keepsFootprints, SAME_FACING } from './footprints.js';
import { isOnlyGrazed, SAME_PLANE, travelsAcross, wouldStop } from './look-ahead.js';
import type { Manifold } from './manifold.js';
import { isLoaded, nextPatch } from './patches.js';
import { grazeOf, type ShapePair } from './shape-pair.js';

/** The pair's travel with one more sub-step: the solver slows a body as soon as it would touch in the next. */
export const course = new Vector();
let isOnScenery = false;
/** Looking ahead leaves rotation out, so it is no guide to a body that mostly turns. */
let mostlyTurns = false;

/** Prepares the functions below for a pair. Gives false if none of its manifolds can be in doubt. */
export function mayHaveGhosts({ substeps }: Engine, pair: ShapePair, hasScenery: boolean): boolean {
  isOnScenery = hasScenery;
  mostlyTurns = pair.swings > length(pair.travel) + 2 * pair.slop;
  if (!isOnScenery && (mostlyTurns || 2 * taxicabLength(pair.travel) <= pair.slop)) return false;
  scaleByRatio(course, pair.travel, substeps + 1, substeps);
  return true;
}

/** Whether a body's turning may bring a manifold that bears nothing yet into play, unseen by looking ahead. */
export function mayTurnIntoGhost(engine: Engine, first: number, manifold: Manifold, pair: ShapePair): boolean {
  if (pair.swings <= pair.slop || !isOnScenery) return false;
  const separation = manifold.leastSeparation();
  if (separation < -grazeOf(pair) || separation > pair.swings - dotUnit(course, manifold.normal)) return false;
  if (wouldStop(manifold, pair, course) && !mostlyTurns) return false;
  for (let patch = first; patch !== 0; patch = nextPatch(engine, patch)) {
    if (isLoaded(engine, patch) && facesAsBefore(engine, patch, manifold, pair, SAME_FACING)) return false;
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
  if (mostlyTurns) return false;
  const isStopping = wouldStop(manifold, pair, course);
  if (!isOnScenery) return isStopping && travelsAcross(manifold, pair, course);
  if (manifold.leastSeparation() > pair.slop) return isStopping;
  if (!pair.hasSurface && (isStopping || !keepsFootprints(pair))) return isStopping;
  // Even at a crawl, the side of the next box of a floor must not catch a body that sags into this one. What already
  // bears the body is real.
  for (let patch = first; patch !== 0; patch = nextPatch(engine, patch)) {
    if (isStopping && !isLoaded(engine, patch)) continue;
    if (facesAsBefore(engine, patch, manifold, pair, isStopping ? SAME_PLANE : SAME_FACING)) return false;
  }
  return true;
}
