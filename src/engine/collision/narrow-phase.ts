// Works out the manifolds of the active contacts, at most once a pass.

import { copy, length, load, subtract, taxicabLength, Vector, ZERO } from '../../fixed/vector.js';
import { layout } from '../../state/schema.js';
import { loadPlacement, place } from '../bodies/placement.js';
import { boundsOverlap } from '../broadphase/box.js';
import { isStillPaired } from '../broadphase/pairs.js';
import { SPECULATIVE_SLOPS } from '../constants.js';
import type { Engine } from '../engine.js';
import { BODY, CONTACT, DYNAMIC, GEOMETRY, PATCH } from '../tables.js';
import { isPlainlyClear, marginAlong } from './clearance.js';
import { collideShapes, foundManifolds } from './collide.js';
import { endContact, isSensorContact } from './contacts.js';
import {
  facesAsBefore,
  footprintFits,
  keepsFootprints,
  loadFormerNormal,
  measurePair,
  reuseFootprint,
  SAME_FACING,
  takeFootprint,
} from './footprints.js';
import { course, dropGrazes, mayBeGhost, mayHaveGhosts, mayTurnIntoGhost } from './ghosts.js';
import { lookAhead } from './look-ahead.js';
import { lookAheadOnSurface } from './look-ahead-surface.js';
import { NEAR } from './near-contacts.js';
import { matchPatches } from './patch-matching.js';
import { firstPatch, nextPatch, resizePatches } from './patches.js';
import { ShapePair } from './shape-pair.js';

const BATCH_SIZE = 128;
/** `ties` is 0 if the contact has no patch, no sensor and no touch to end. */
const ENTRY = layout({ contact: 1, geometryA: 1, geometryB: 1, ties: 1 });

const batch = new Int32Array(BATCH_SIZE * ENTRY.stride);
const pair = new ShapePair();
const travelA = new Vector();
const lead = new Vector();

export function collideContacts(engine: Engine): void {
  const active = engine.activeContacts.current();
  engine.near.end = 0;
  for (let start = 0; start < active.length; start += BATCH_SIZE) {
    const end = readBatch(engine, active.items, start, Math.min(start + BATCH_SIZE, active.length));
    for (let at = 0; at < end; at += ENTRY.stride) visitContact(engine, at);
  }
}

/** Contacts' rows are scattered. In a loop with no other work, the processor can fetch many of them at once. */
function readBatch({ contacts: { data } }: Engine, contacts: Int32Array, start: number, end: number): number {
  let at = 0;
  for (let index = start; index < end; index++, at += ENTRY.stride) {
    const contact = contacts[index];
    batch[at + ENTRY.contact] = contact;
    batch[at + ENTRY.geometryA] = data[contact + CONTACT.geometryA];
    batch[at + ENTRY.geometryB] = data[contact + CONTACT.geometryB];
    batch[at + ENTRY.ties] =
      data[contact + CONTACT.firstPatch] + data[contact + CONTACT.isTouching] + data[contact + CONTACT.hasSensor];
  }
  return at;
}

/** Makes the list of near contacts again, with any that have been made since they were collided. */
export function listNearContacts(engine: Engine): void {
  const active = engine.activeContacts.current();
  engine.near.end = 0;
  for (let index = 0; index < active.length; index++) listIfNear(engine, active.items[index]);
}

function listIfNear({ contacts: { data }, geometries, bodies, near, pass }: Engine, contact: number): void {
  const geometryA = data[contact + CONTACT.geometryA] | 0;
  const geometryB = data[contact + CONTACT.geometryB] | 0;
  const manifoldCount = data[contact + CONTACT.collidedAt] === pass ? data[contact + CONTACT.manifoldCount] | 0 : 0;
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

function visitContact(engine: Engine, at: number): void {
  const { contacts, geometries } = engine;
  const contact = batch[at + ENTRY.contact];
  const geometryA = batch[at + ENTRY.geometryA];
  const geometryB = batch[at + ENTRY.geometryB];
  place(engine, geometryA);
  place(engine, geometryB);
  const boundsMeet = boundsOverlap(geometries.data, geometryA + GEOMETRY.sweptBounds, geometryB + GEOMETRY.sweptBounds);
  if (!boundsMeet && !isStillPaired(engine, geometryA, geometryB)) {
    endContact(engine, contact);
    return;
  }
  if (boundsMeet) setCourse(pair, engine, geometryA, geometryB);
  const isInReach =
    boundsMeet && length(pair.offset) - pair.shapeA.outerRadius - pair.shapeB.outerRadius <= pair.margin;
  if (!isInReach && batch[at + ENTRY.ties] === 0) return;
  if (contacts.data[contact + CONTACT.collidedAt] !== engine.pass) {
    contacts.data[contact + CONTACT.collidedAt] = engine.pass;
    contacts.data[contact + CONTACT.firstManifold] = engine.manifolds.next;
    contacts.data[contact + CONTACT.manifoldCount] = 0;
    if (isInReach && !isSensorContact(engine, contact)) {
      loadPlacement(pair.poseA, geometries.data, geometryA);
      loadPlacement(pair.poseB, geometries.data, geometryB);
      contacts.data[contact + CONTACT.manifoldCount] = findManifolds(engine, contact);
    } else resizePatches(engine, contact, 0);
  }
  listIfNear(engine, contact);
}

/** Sets up a pair of placed geometries, with a margin for all the way that they can close in one tick. */
export function placePair(out: ShapePair, engine: Engine, geometryA: number, geometryB: number): ShapePair {
  loadPlacement(out.poseA, engine.geometries.data, geometryA);
  loadPlacement(out.poseB, engine.geometries.data, geometryB);
  setCourse(out, engine, geometryA, geometryB);
  return out;
}

/** All of `placePair` but the rotations. */
function setCourse(out: ShapePair, { geometries }: Engine, geometryA: number, geometryB: number): void {
  const { data } = geometries;
  const { travel } = out;
  load(out.poseA.position, data, geometryA + GEOMETRY.center);
  load(out.poseB.position, data, geometryB + GEOMETRY.center);
  out.set(geometries.attachment(geometryA), geometries.attachment(geometryB));
  subtract(travel, load(travel, data, geometryB + GEOMETRY.travel), load(travelA, data, geometryA + GEOMETRY.travel));
  out.swings = data[geometryA + GEOMETRY.swing] + data[geometryB + GEOMETRY.swing];
  out.margin = SPECULATIVE_SLOPS * out.slop + length(travel) + out.swings;
}

/** Adds the manifolds of `pair` to the pool, and returns how many there are. */
function findManifolds(engine: Engine, contact: number): number {
  const first = firstPatch(engine, contact);
  const hasScenery =
    pair.hasSurface ||
    engine.typeOf(engine.bodyA(contact)) !== DYNAMIC ||
    engine.typeOf(engine.bodyB(contact)) !== DYNAMIC;
  const keepsPoints = keepsFootprints(pair);
  if (first === 0 && keepsPoints && !pair.hasSurface && isPlainlyClear(pair, !hasScenery)) return 0;
  const isWary = mayHaveGhosts(engine, pair, hasScenery);
  if (keepsPoints && first !== 0) {
    measurePair(pair);
    const reused = reuseManifolds(engine, first, isWary);
    if (reused > 0) return reused;
  }
  // At a seam in the scenery, the former features may be just those of a ghost.
  if (keepsPoints && first !== 0 && !hasScenery) loadFormerNormal(pair.formerNormal, engine, first);
  else copy(pair.formerNormal, ZERO);
  let count = collideShapes(pair);
  if (count > 0 && !hasScenery && foundManifolds[0].leastSeparation() > marginAlong(pair, foundManifolds[0].normal))
    count = 0;
  copy(lead, ZERO);
  if (count > 0 && isWary) count = dropGhosts(engine, first, count);
  if (count === 0 && first === 0) return 0;
  if (keepsPoints && first === 0) measurePair(pair);
  if (pair.hasSurface) matchPatches(engine, contact, pair, count);
  else resizePatches(engine, contact, count);
  for (let patch = firstPatch(engine, contact), index = 0; patch !== 0; patch = nextPatch(engine, patch), index++) {
    if (keepsPoints) takeFootprint(engine, patch, foundManifolds[index], pair);
    engine.manifolds.add(foundManifolds[index], patch, lead);
  }
  return count;
}

/** Adds the manifolds that the footprints give, and returns how many; 0 if they do not fit, or one is in doubt. */
function reuseManifolds(engine: Engine, first: number, isWary: boolean): number {
  const { manifolds, patches } = engine;
  if (!footprintFits(engine, patches.link(first, PATCH.footprint), pair)) return 0;
  const start = manifolds.next;
  const manifold = foundManifolds[0];
  let count = 0;
  for (let patch = first; patch !== 0; patch = nextPatch(engine, patch), count++) {
    reuseFootprint(manifold, engine, patches.link(patch, PATCH.footprint), pair);
    if (isWary && (mayTurnIntoGhost(engine, first, manifold, pair) || mayBeGhost(engine, first, manifold, pair))) {
      manifolds.rewindTo(start);
      return 0;
    }
    manifolds.add(manifold, patch, ZERO);
  }
  return count;
}

/**
 * Puts right the found manifolds that are in doubt, sets `lead`, and returns the new count. If the result holds only
 * for this tick's course, the pair is left with no margin, so that its footprints are never used again.
 */
function dropGhosts(engine: Engine, first: number, foundCount: number): number {
  const solidCount = dropGrazes(engine, first, pair, foundCount);
  let count = solidCount;
  let doubts = 0;
  for (let index = 0; index < count; index++)
    if (mayBeGhost(engine, first, foundManifolds[index], pair)) doubts |= 1 << index;
  if (doubts !== 0 && pair.hasSurface) count = lookAheadOnSurface(pair, course, count, doubts, lead);
  else if (doubts !== 0) {
    count = lookAhead(pair, course, lead);
    if (taxicabLength(lead) > pair.slop || !facesAsBefore(engine, first, foundManifolds[0], pair, SAME_FACING))
      pair.margin = 0;
  }
  if (solidCount < foundCount) pair.margin = 0;
  return count;
}
