// The narrow phase: goes through the active contacts, ends those that have parted, and collides those in reach, at most
// once a pass. It takes them a batch at a time: it rules out what it can, works out the quick manifolds together, and
// then settles each contact that is left, in id order.

import { isKernel } from '../../fixed/lanes.js';
import { Axes, loadAxes } from '../../fixed/pose.js';
import { isZero, length, load, Vector, ZERO } from '../../fixed/vector.js';
import type { IntList } from '../../state/arrays.js';
import { heapSort } from '../../state/ordered-rows.js';
import { layout } from '../../state/schema.js';
import { hasEitherVector } from '../bodies/materials.js';
import { boundsMeet, loadPlacement, NO_CORE, place } from '../bodies/placement.js';
import { SPECULATIVE_SLOPS } from '../constants.js';
import type { Engine } from '../engine.js';
import type { ContactRow, GeometryRow } from '../tables.js';
import { CONTACT, GEOMETRY, MATERIAL } from '../tables.js';
import { isStillPaired } from './broadphase/pairs.js';
import { endContact, isSensorContact, isTouching } from './contacts.js';
import { isCacheSuspect } from './continuous/ghosts.js';
import { isClearAlong } from './convex/clearance.js';
import { cacheClearance, findManifolds, keepAxis } from './find-manifolds.js';
import { APART, CLEAR, MANIFOLD, STALE, SUSPECT } from './manifold/pool.js';
import { firstPatch, nextPatch, resizePatches } from './manifold/warm-start.js';
import { NEAR } from './near-contacts.js';
import { BATCH_SIZE, fetchForColliding, fetchHull, isBusy } from './prefetch.js';
import { cacheJobs, collideSpheres, reuseManifolds, sphereJobs } from './quick-manifolds.js';
import { ShapePair } from './shape-pair.js';
import { nearestManifold } from './touching.js';

/** 32 m. Under this, the bounding spheres are tested by exact squares; over it, the AABBs do better. */
const MAX_SPHERE_REACH = 0x200_0000;

/** In place of a count of manifolds. */
const RULED_OUT = -1;
/** A contact that is not ruled out, and its records of quick manifolds, if it has any. */
const ENTRY = layout({ contact: 1, firstManifold: 1, manifoldCount: 1 });

const entries = new Int32Array(BATCH_SIZE * ENTRY.stride);
const pair = new ShapePair();
const axis = new Vector();
const axesA = new Axes();
const axesB = new Axes();

export function collideContacts(engine: Engine): void {
  const active = engine.activeContacts.current();
  const mayBeOneWay = engine.materials.count > 0;
  engine.near.end = 0;
  for (let start = 0; start < active.length; start += BATCH_SIZE) {
    const end = Math.min(start + BATCH_SIZE, active.length);
    if (isKernel() && isBusy(engine)) fetchForColliding(engine, active.items, start, end);
    let entriesEnd = 0;
    cacheJobs.end = sphereJobs.end = 0;
    for (let index = start; index < end; index++) {
      const first = engine.manifolds.next;
      const count = queueContact(engine, active.items[index], mayBeOneWay);
      entries[entriesEnd + ENTRY.contact] = active.items[index];
      entries[entriesEnd + ENTRY.firstManifold] = first;
      entries[entriesEnd + ENTRY.manifoldCount] = count;
      if (count !== RULED_OUT) entriesEnd += ENTRY.stride;
    }
    reuseManifolds(engine);
    collideSpheres(engine);
    for (let at = 0; at < entriesEnd; at += ENTRY.stride) {
      const contact: ContactRow = entries[at + ENTRY.contact];
      const isSettled = takeQuickManifolds(
        engine,
        contact,
        entries[at + ENTRY.firstManifold],
        entries[at + ENTRY.manifoldCount],
      );
      if (isSettled || collideContact(engine, contact)) listIfNear(engine, contact);
    }
  }
}

/** Queues a contact's quick manifolds, and returns how many there are; RULED_OUT if it needs nothing in this pass. */
function queueContact(engine: Engine, contact: ContactRow, mayBeOneWay: boolean): number {
  const { contacts } = engine;
  const { data } = engine.geometries;
  const geometryA = contacts.link(contact, CONTACT.geometryA);
  const geometryB = contacts.link(contact, CONTACT.geometryB);
  place(engine, geometryA);
  place(engine, geometryB);
  if (isSensorContact(engine, contact)) return 0;
  const first = firstPatch(engine, contact);
  const isApart = first === 0 && !isTouching(engine, contact);
  if (isApart && !(spheresMeet(data, geometryA, geometryB) && boundsMeet(data, geometryA, geometryB))) {
    if (!isZero(load(axis, contacts.data, contact + CONTACT.separatingAxis))) keepAxis(engine, contact, ZERO, 0);
    const mayEnd = data[geometryA + GEOMETRY.mayUnpair] + data[geometryB + GEOMETRY.mayUnpair] > 0;
    return mayEnd && !isStillPaired(engine, geometryA, geometryB) ? 0 : RULED_OUT;
  }
  const isSphere = data[geometryB + GEOMETRY.radius] === data[geometryB + GEOMETRY.outerRadius];
  if (isApart && !isSphere && isStillClear(engine, contact, geometryA, geometryB)) return RULED_OUT;
  if (contacts.data[contact + CONTACT.collidedAt] === engine.pass) return 0;
  if (mayBeOneWay && hasEitherVector(engine, contact, MATERIAL.oneWay)) return 0;
  if (isSphere && data[geometryA + GEOMETRY.radius] !== NO_CORE) {
    sphereJobs.add(engine, geometryA, geometryB, first);
    return 1;
  }
  const hasSurface = data[geometryA + GEOMETRY.isSurface] + data[geometryB + GEOMETRY.isSurface] > 0;
  let count = 0;
  for (let patch = first; patch !== 0; patch = hasSurface ? nextPatch(engine, patch) : 0, count++)
    cacheJobs.add(engine, geometryA, geometryB, patch);
  return count;
}

/** Tries the axis that a contact has kept. */
function isStillClear(engine: Engine, contact: ContactRow, geometryA: GeometryRow, geometryB: GeometryRow): boolean {
  const { contacts, geometries } = engine;
  const { data } = geometries;
  if (isZero(load(axis, contacts.data, contact + CONTACT.separatingAxis))) return false;
  const shapeB = geometries.attachment(geometryB);
  pair.setMotion(data, geometryA, geometryB);
  loadAxes(axesA, data, geometryA + GEOMETRY.axes);
  loadAxes(axesB, data, geometryB + GEOMETRY.axes);
  return isClearAlong(axis, contacts.get(contact, CONTACT.reachOfA), axesA, axesB, shapeB, pair);
}

/** Gives a contact its quick manifolds, if it has some and they are sound. */
function takeQuickManifolds(engine: Engine, contact: ContactRow, first: number, count: number): boolean {
  const { data } = engine.manifolds;
  const end = first + count * MANIFOLD.stride;
  if (count === 0) return false;
  let verdict = CLEAR;
  for (let at = first; at < end; at += MANIFOLD.stride) verdict = Math.max(verdict, data[at + MANIFOLD.verdict]);
  if (verdict === STALE || (verdict === SUSPECT && hasSuspect(engine, contact, first, end))) return false;
  const isSolved = verdict > APART || (verdict === APART && isTouching(engine, contact));
  setManifolds(engine, contact, first, isSolved ? count : 0);
  return true;
}

function hasSuspect(engine: Engine, contact: ContactRow, first: number, end: number): boolean {
  const { contacts, geometries, manifolds } = engine;
  pair.setMotion(geometries.data, contacts.link(contact, CONTACT.geometryA), contacts.link(contact, CONTACT.geometryB));
  for (let at = first; at < end; at += MANIFOLD.stride) {
    if (manifolds.data[at + MANIFOLD.verdict] === SUSPECT && isCacheSuspect(engine, at, pair)) return true;
  }
  return false;
}

function setManifolds({ contacts: { data }, pass }: Engine, contact: ContactRow, first: number, count: number): void {
  data[contact + CONTACT.collidedAt] = pass;
  data[contact + CONTACT.firstManifold] = first;
  data[contact + CONTACT.manifoldCount] = count;
}

/** Collides a contact afresh, unless this pass has done so. Gives false if it has ended. */
function collideContact(engine: Engine, contact: ContactRow): boolean {
  const { contacts, manifolds } = engine;
  const { data } = engine.geometries;
  if (contacts.data[contact + CONTACT.collidedAt] === engine.pass) return true;
  const geometryA = contacts.link(contact, CONTACT.geometryA);
  const geometryB = contacts.link(contact, CONTACT.geometryB);
  const mayMeet = boundsMeet(data, geometryA, geometryB);
  if (!mayMeet && !isStillPaired(engine, geometryA, geometryB)) {
    endContact(engine, contact);
    return false;
  }
  const first = manifolds.next;
  if (!mayMeet || isSensorContact(engine, contact)) {
    resizePatches(engine, contact, 0);
    keepAxis(engine, contact, ZERO, 0);
    setManifolds(engine, contact, first, 0);
    return true;
  }
  if (isKernel() && isBusy(engine)) {
    fetchHull(engine.geometries.attachment(geometryA));
    fetchHull(engine.geometries.attachment(geometryB));
  }
  const count = findManifolds(engine, contact, placePair(pair, engine, geometryA, geometryB));
  setManifolds(engine, contact, first, count);
  if (count === 0) cacheClearance(engine, contact, pair);
  else if (!isTouching(engine, contact) && pair.staysApart(manifolds.separation(nearestManifold(engine, contact)))) {
    manifolds.rewindTo(first);
    setManifolds(engine, contact, first, 0);
  }
  return true;
}

/** Brings the near list up to date for some contacts, at the cost of one pass over it at most. */
export function relistContacts(engine: Engine, changed: IntList<ContactRow>): void {
  const { near, contacts } = engine;
  if (changed.length === 0) return;
  heapSort(contacts, changed.items, changed.length);
  // The old entries move up, and are merged back with the new ones.
  const oldEnd = near.end;
  for (let index = 0; index < changed.length; index++) near.add();
  const { data, end } = near;
  let from = end - oldEnd;
  for (let at = oldEnd - 1; at >= 0; at--) data[from + at] = data[at];
  near.end = 0;
  for (let index = 0; index < changed.length; index++) {
    const contact = changed.items[index];
    if (index > 0 && contact === changed.items[index - 1]) continue;
    const slot = near.placeOf(contacts, contact, from, end);
    while (from < slot) data[near.end++] = data[from++];
    if (from < end && data[from + NEAR.contact] === contact) from += NEAR.stride;
    place(engine, contacts.link(contact, CONTACT.geometryA));
    place(engine, contacts.link(contact, CONTACT.geometryB));
    listIfNear(engine, contact);
  }
  while (from < end) data[near.end++] = data[from++];
}

/** Its geometries must have been placed. */
function listIfNear({ contacts: { data }, geometries, manifolds, near, pass }: Engine, contact: ContactRow): void {
  const geometryA: GeometryRow = data[contact + CONTACT.geometryA] | 0;
  const geometryB: GeometryRow = data[contact + CONTACT.geometryB] | 0;
  const manifoldCount = data[contact + CONTACT.collidedAt] === pass ? data[contact + CONTACT.manifoldCount] : 0;
  const wasTouching = data[contact + CONTACT.isTouching];
  const isSensor = data[contact + CONTACT.hasSensor];
  if (manifoldCount + wasTouching + isSensor === 0) return;
  const first = data[contact + CONTACT.firstManifold] | 0;
  const at = near.add();
  const list = near.data;
  list[at + NEAR.contact] = contact;
  list[at + NEAR.firstManifold] = first;
  list[at + NEAR.geometryA] = geometryA;
  list[at + NEAR.geometryB] = geometryB;
  list[at + NEAR.bodyA] = geometries.data[geometryA + GEOMETRY.placedBody];
  list[at + NEAR.bodyB] = geometries.data[geometryB + GEOMETRY.placedBody];
  list[at + NEAR.rootA] = geometries.data[geometryA + GEOMETRY.placedRoot];
  list[at + NEAR.rootB] = geometries.data[geometryB + GEOMETRY.placedRoot];
  const slop = Math.min(geometries.data[geometryA + GEOMETRY.slop], geometries.data[geometryB + GEOMETRY.slop]);
  list[at + NEAR.staysTouching] = wasTouching * manifoldCount > 0 && manifolds.separation(first) <= slop ? 1 : 0;
  list[at + NEAR.isSensor] = isSensor > 0 ? 1 : 0;
  list[at + NEAR.wasTouching] = wasTouching > 0 ? 1 : 0;
  list[at + NEAR.manifoldCount] = manifoldCount;
}

/** Sets up a pair of placed geometries, with a margin for all the way that they can close in one tick. */
export function placePair(out: ShapePair, engine: Engine, geometryA: GeometryRow, geometryB: GeometryRow): ShapePair {
  return setPair(out, engine, geometryA, geometryB, engine.geometries.data, geometryA, geometryB);
}

/** The same for a contact whose placements are in two rows of `data`. False, with `out` as it was, if it cannot touch. */
export function placeInReach(
  out: ShapePair,
  engine: Engine,
  contact: ContactRow,
  data: Float64Array,
  atA: number,
  atB: number,
): boolean {
  const geometryA = engine.contacts.link(contact, CONTACT.geometryA);
  const geometryB = engine.contacts.link(contact, CONTACT.geometryB);
  if (!boundsMeet(data, atA, atB) || !spheresMeet(data, atA, atB)) return false;
  setPair(out, engine, geometryA, geometryB, data, atA, atB);
  return true;
}

/** Whether the bounding spheres of two shapes may come within the margin. */
function spheresMeet(data: Float64Array, atA: number, atB: number): boolean {
  let reach = data[atA + GEOMETRY.outerRadius] + data[atB + GEOMETRY.outerRadius];
  reach += data[atA + GEOMETRY.swing] + data[atB + GEOMETRY.swing] + SPECULATIVE_SLOPS * data[atB + GEOMETRY.slop];
  // Past 2^53 the square is not exact, but it is then far over any reach that is tested.
  let square = 0;
  for (let part = 0; part < 3; part++) {
    const offset = data[atB + (GEOMETRY.center + part)] - data[atA + (GEOMETRY.center + part)];
    square += offset * offset;
    reach += Math.abs(data[atB + (GEOMETRY.travel + part)] - data[atA + (GEOMETRY.travel + part)]);
  }
  return reach > MAX_SPHERE_REACH || square <= reach * reach;
}

function setPair(
  out: ShapePair,
  { geometries }: Engine,
  geometryA: GeometryRow,
  geometryB: GeometryRow,
  data: Float64Array,
  atA: number,
  atB: number,
): ShapePair {
  out.setMotion(data, atA, atB);
  loadPlacement(out.poseA, data, atA);
  loadPlacement(out.poseB, data, atB);
  out.shapeA = geometries.attachment(geometryA);
  out.shapeB = geometries.attachment(geometryB);
  out.margin = SPECULATIVE_SLOPS * out.slop + length(out.travel) + out.swings;
  return out;
}
