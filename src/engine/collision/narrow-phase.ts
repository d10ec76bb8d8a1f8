// Works out the manifolds of the active contacts, at most once a pass.

import { copy, dotUnit, load, scaleByRatio, subtract, taxicabLength, Vector, ZERO } from '../../fixed/vector.js';
import { loadPlacement, place } from '../bodies/placement.js';
import { boundsOverlap } from '../broadphase/box.js';
import { isStillPaired } from '../broadphase/pairs.js';
import { SPECULATIVE_SLOPS } from '../constants.js';
import type { Engine } from '../engine.js';
import { SPHERE } from '../shapes/shape.js';
import { BODY, CONTACT, DYNAMIC, GEOMETRY, PATCH } from '../tables.js';
import { collideShapes, foundManifolds } from './collide.js';
import { endContact, isSensorContact } from './contacts.js';
import { facesAsBefore, footprintFits, measurePair, reuseFootprint, SAME_FACING, takeFootprint } from './footprints.js';
import { isOnlyGrazed, lookAhead, SAME_PLANE, travelsAcross, wouldStop } from './look-ahead.js';
import { lookAheadOnSurface } from './look-ahead-surface.js';
import type { Manifold } from './manifold.js';
import { NEAR } from './near-contacts.js';
import { matchPatches } from './patch-matching.js';
import { firstPatch, isLoaded, nextPatch, resizePatches } from './patches.js';
import { grazeOf, ShapePair } from './shape-pair.js';

const pair = new ShapePair();
const travelA = new Vector();
/** Of B against A, in the coming tick. */
const travel = new Vector();
/** The same with one more sub-step: the solver slows a body as soon as it would touch in the next. */
const course = new Vector();
const lead = new Vector();

export function collideContacts(engine: Engine): void {
  const active = engine.activeContacts.current();
  engine.near.end = 0;
  for (let index = 0; index < active.length; index++) {
    const contact = active.items[index];
    if (engine.contacts.data[contact + CONTACT.collidedAt] !== engine.pass) collideContact(engine, contact);
    listIfNear(engine, contact);
  }
}

/** Makes the list of near contacts again, with any that have been made since they were collided. */
export function listNearContacts(engine: Engine): void {
  const active = engine.activeContacts.current();
  engine.near.end = 0;
  for (let index = 0; index < active.length; index++) listIfNear(engine, active.items[index]);
}

function listIfNear({ contacts: { data }, geometries, bodies, near }: Engine, contact: number): void {
  const geometryA = data[contact + CONTACT.geometryA] | 0;
  const geometryB = data[contact + CONTACT.geometryB] | 0;
  const manifoldCount = data[contact + CONTACT.manifoldCount] | 0;
  const wasTouching = data[contact + CONTACT.isTouching] | 0;
  const isSensor = data[contact + CONTACT.hasSensor] | 0;
  if (manifoldCount + wasTouching + isSensor === 0) return;
  const at = near.add();
  const list = near.data;
  const bodyA = geometries.data[geometryA + GEOMETRY.body] | 0;
  const bodyB = geometries.data[geometryB + GEOMETRY.body] | 0;
  list[at + NEAR.contact] = contact;
  list[at + NEAR.bodyA] = bodyA;
  list[at + NEAR.bodyB] = bodyB;
  list[at + NEAR.rootA] = bodies.data[bodyA + BODY.root];
  list[at + NEAR.rootB] = bodies.data[bodyB + BODY.root];
  list[at + NEAR.isSensor] = isSensor;
  list[at + NEAR.manifoldCount] = manifoldCount;
}

function collideContact(engine: Engine, contact: number): void {
  const { contacts, geometries } = engine;
  const geometryA = contacts.link(contact, CONTACT.geometryA);
  const geometryB = contacts.link(contact, CONTACT.geometryB);
  contacts.data[contact + CONTACT.collidedAt] = engine.pass;
  contacts.data[contact + CONTACT.firstManifold] = engine.manifolds.next;
  contacts.data[contact + CONTACT.manifoldCount] = 0;
  place(engine, geometryA);
  place(engine, geometryB);
  if (boundsOverlap(geometries.data, geometryA + GEOMETRY.sweptBounds, geometryB + GEOMETRY.sweptBounds)) {
    if (isSensorContact(engine, contact)) return;
    placePair(pair, engine, geometryA, geometryB);
    contacts.data[contact + CONTACT.manifoldCount] = findManifolds(engine, contact);
  } else if (!isStillPaired(engine, geometryA, geometryB)) endContact(engine, contact);
  else if (firstPatch(engine, contact) !== 0) resizePatches(engine, contact, 0);
}

/** Sets up a pair of placed geometries, with a margin for all the way that they can close in one tick. */
export function placePair(out: ShapePair, { geometries }: Engine, geometryA: number, geometryB: number): ShapePair {
  const { data } = geometries;
  loadPlacement(out.poseA, data, geometryA);
  loadPlacement(out.poseB, data, geometryB);
  out.set(geometries.attachment(geometryA), geometries.attachment(geometryB));
  subtract(travel, load(travel, data, geometryB + GEOMETRY.travel), load(travelA, data, geometryA + GEOMETRY.travel));
  const swings = data[geometryA + GEOMETRY.swing] + data[geometryB + GEOMETRY.swing];
  out.margin = SPECULATIVE_SLOPS * out.slop + taxicabLength(travel) + swings;
  return out;
}

function findManifolds(engine: Engine, contact: number): number {
  const { manifolds, patches } = engine;
  const { shapeA, shapeB } = pair;
  const isConvex = !shapeA.surface && !shapeB.surface;
  // A sphere's one point is quicker to find again than to keep.
  const keepsFootprints = !isConvex || (shapeA.type !== SPHERE && shapeB.type !== SPHERE);
  const first = firstPatch(engine, contact);
  let count = 0;
  scaleByRatio(course, travel, engine.substeps + 1, engine.substeps);
  if (keepsFootprints) measurePair(pair);
  if (keepsFootprints && first !== 0 && footprintFits(engine, patches.link(first, PATCH.footprint), pair)) {
    let isInDoubt = false;
    for (let patch = first; patch !== 0; patch = nextPatch(engine, patch), count++) {
      reuseFootprint(foundManifolds[0], engine, patches.link(patch, PATCH.footprint), pair);
      manifolds.add(foundManifolds[0], patch, ZERO);
      isInDoubt ||= mayTurnIntoGhost(engine, contact, foundManifolds[0]);
      isInDoubt ||= isConvex
        ? mayBeGhost(engine, contact, true)
        : mayBeGhostOfSurface(engine, first, foundManifolds[0]);
    }
    if (!isInDoubt) return count;
    manifolds.rewindTo(engine.contacts.link(contact, CONTACT.firstManifold));
  }
  const foundCount = collideShapes(pair);
  count = dropGrazes(engine, contact, foundCount);
  const hasDropped = count < foundCount;
  copy(lead, ZERO);
  if (count > 0 && isConvex && mayBeGhost(engine, contact, keepsFootprints)) {
    count = lookAhead(pair, course, lead);
    // A footprint with no margin is never used again.
    if (taxicabLength(lead) > pair.slop || !facesAsBefore(engine, first, foundManifolds[0], pair, SAME_FACING))
      pair.margin = 0;
  }
  if (isConvex) resizePatches(engine, contact, count);
  else {
    let doubts = 0;
    for (let index = 0; index < count; index++)
      if (mayBeGhostOfSurface(engine, first, foundManifolds[index])) doubts |= 1 << index;
    if (doubts !== 0) count = lookAheadOnSurface(pair, course, swingsOfPair(), count, doubts, lead);
    matchPatches(engine, contact, pair, count);
  }
  if (hasDropped) pair.margin = 0;
  for (let patch = firstPatch(engine, contact), index = 0; patch !== 0; patch = nextPatch(engine, patch), index++) {
    if (keepsFootprints) takeFootprint(engine, patch, foundManifolds[index], pair);
    manifolds.add(foundManifolds[index], patch, lead);
  }
  return count;
}

function swingsOfPair(): number {
  return pair.margin - SPECULATIVE_SLOPS * pair.slop - taxicabLength(travel);
}

/** Looking ahead leaves rotation out, so it is no guide to a body that mostly turns. */
function mostlyTurns(): boolean {
  return swingsOfPair() > taxicabLength(travel) + 2 * pair.slop;
}

function hasScenery(engine: Engine, contact: number): boolean {
  return engine.typeOf(engine.bodyA(contact)) !== DYNAMIC || engine.typeOf(engine.bodyB(contact)) !== DYNAMIC;
}

/** Whether a body's turning may bring a manifold that bears nothing yet into play, unseen by looking ahead. */
function mayTurnIntoGhost(engine: Engine, contact: number, manifold: Manifold): boolean {
  const swings = swingsOfPair();
  if (swings <= pair.slop || !hasScenery(engine, contact)) return false;
  const separation = manifold.leastSeparation();
  if (separation < -grazeOf(pair) || separation > swings - dotUnit(course, manifold.normal)) return false;
  if (wouldStop(manifold, pair, course) && !mostlyTurns()) return false;
  for (let patch = firstPatch(engine, contact); patch !== 0; patch = nextPatch(engine, patch)) {
    if (isLoaded(engine, patch) && facesAsBefore(engine, patch, manifold, pair, SAME_FACING)) return false;
  }
  return true;
}

/** Takes out the found manifolds that would catch a spinning body on a seam, and returns how many are left. */
function dropGrazes(engine: Engine, contact: number, count: number): number {
  let kept = 0;
  for (let index = 0; index < count; index++) {
    const manifold = foundManifolds[index];
    if (mayTurnIntoGhost(engine, contact, manifold) && isOnlyGrazed(manifold, pair)) continue;
    if (kept < index) foundManifolds[kept].copy(manifold);
    kept++;
  }
  return kept;
}

/** As `mayBeGhost`, for one manifold of a mesh or a height field. What already bears the body is real. */
function mayBeGhostOfSurface(engine: Engine, first: number, manifold: Manifold): boolean {
  if (mostlyTurns()) return false;
  const isStopping = wouldStop(manifold, pair, course);
  if (manifold.leastSeparation() > pair.slop) return isStopping;
  for (let patch = first; patch !== 0; patch = nextPatch(engine, patch)) {
    if (isStopping && !isLoaded(engine, patch)) continue;
    if (facesAsBefore(engine, patch, manifold, pair, isStopping ? SAME_PLANE : SAME_FACING)) return false;
  }
  return true;
}

/** Whether the manifold just found is about to act where the shapes may not really meet. */
function mayBeGhost(engine: Engine, contact: number, keepsFootprints: boolean): boolean {
  const manifold = foundManifolds[0];
  if (mostlyTurns()) return false;
  const isOnScenery = hasScenery(engine, contact);
  if (wouldStop(manifold, pair, course)) return isOnScenery || travelsAcross(manifold, pair, course);
  // Even at a crawl, the side of the next box of a floor must not catch a body that sags into this one.
  if (!isOnScenery || !keepsFootprints || manifold.leastSeparation() > pair.slop) return false;
  return !facesAsBefore(engine, firstPatch(engine, contact), manifold, pair, SAME_FACING);
}
