// The narrow phase: goes through the active contacts, ends those that have parted, and collides those in reach, at most
// once a pass.

import { shift } from '../../fixed/rounding.js';
import { load, subtract, taxicabLength, Vector } from '../../fixed/vector.js';
import type { IntList } from '../../state/arrays.js';
import { heapSort } from '../../state/ordered-rows.js';
import { loadPlacement, place } from '../bodies/placement.js';
import { SPECULATIVE_SLOPS } from '../constants.js';
import type { Engine } from '../engine.js';
import { aabbsOverlap } from '../shapes/aabb.js';
import type { BodyRow, ContactRow, GeometryRow } from '../tables.js';
import { BODY, CONTACT, GEOMETRY, PATCH } from '../tables.js';
import { isStillPaired } from './broadphase/pairs.js';
import { endContact, isSensorContact, isTouching } from './contacts.js';
import { cacheClearance, collidePlacedSphere, findManifolds, reuseManifolds, STALE } from './find-manifolds.js';
import { isCacheValid } from './manifold/cache.js';
import type { ManifoldPool } from './manifold/pool.js';
import { MANIFOLD } from './manifold/pool.js';
import { firstPatch, resizePatches } from './manifold/warm-start.js';
import { NEAR } from './near-contacts.js';
import { fetchForColliding, startsBatch } from './prefetch.js';
import { ShapePair } from './shape-pair.js';

/** 32 m. Under this, the bounding spheres are tested by exact squares; over it, the AABBs do better. */
const MAX_SPHERE_REACH = 0x200_0000;

const pair = new ShapePair();
const term = new Vector();

export function collideContacts(engine: Engine): void {
  const active = engine.activeContacts.current();
  engine.near.end = 0;
  for (let index = 0; index < active.length; index++) {
    if (startsBatch(index)) fetchForColliding(engine, active, index);
    visitContact(engine, active.items[index]);
  }
}

function visitContact(engine: Engine, contact: ContactRow): void {
  const { contacts, manifolds } = engine;
  const { data } = engine.geometries;
  const geometryA = contacts.link(contact, CONTACT.geometryA);
  const geometryB = contacts.link(contact, CONTACT.geometryB);
  const patch = firstPatch(engine, contact);
  const cached = engine.patches.link(patch, PATCH.cachedManifold);
  place(engine, geometryA);
  place(engine, geometryB);
  const isCached =
    cached !== 0 && isCacheValid(engine, cached, geometryA, geometryB, setMotion(pair, data, geometryA, geometryB));
  const boundsMeet = isCached || aabbsOverlap(data, geometryA + GEOMETRY.sweptBounds, geometryB + GEOMETRY.sweptBounds);
  if (!boundsMeet && !isStillPaired(engine, geometryA, geometryB)) {
    endContact(engine, contact);
    return;
  }
  const isInReach =
    isCached || (boundsMeet && spheresMeet(setMotion(pair, data, geometryA, geometryB), data, geometryA, geometryB));
  if (!isInReach && patch === 0 && !isTouching(engine, contact) && !isSensorContact(engine, contact)) return;
  if (contacts.data[contact + CONTACT.collidedAt] !== engine.pass) {
    const first = manifolds.next;
    let count = 0;
    if (!isInReach || isSensorContact(engine, contact)) resizePatches(engine, contact, 0);
    else if (isCached) count = reuseManifolds(engine, patch, geometryB, pair);
    else count = collidePlacedSphere(engine, contact, geometryA, geometryB, pair);
    if (count === STALE) {
      count = findManifolds(engine, contact, setShapes(pair, engine, geometryA, geometryB, data, geometryA, geometryB));
      if (count === 0) cacheClearance(engine, contact, pair);
    }
    if (count > 0 && pair.isInCrowd && !isTouching(engine, contact) && staysApart(manifolds, first, pair)) {
      manifolds.rewindTo(first);
      count = 0;
    }
    contacts.data[contact + CONTACT.collidedAt] = engine.pass;
    contacts.data[contact + CONTACT.firstManifold] = first;
    contacts.data[contact + CONTACT.manifoldCount] = count;
  }
  listIfNear(engine, contact);
}

/**
 * Whether the manifolds from `first` on are too far apart to touch at their pair's present speeds. In a crowd, such a pair
 * keeps its patches, but is not solved.
 */
function staysApart(manifolds: ManifoldPool, first: number, { slop, travel, swings }: ShapePair): boolean {
  const reach = shift(slop, 1 / 4) + taxicabLength(travel) + swings;
  for (let at = first; at < manifolds.next; at += MANIFOLD.stride) if (manifolds.separation(at) <= reach) return false;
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
    const place = near.placeOf(contacts, contact, from, end);
    while (from < place) data[near.end++] = data[from++];
    if (from < end && data[from + NEAR.contact] === contact) from += NEAR.stride;
    listIfNear(engine, contact);
  }
  while (from < end) data[near.end++] = data[from++];
}

function listIfNear({ contacts: { data }, geometries, bodies, near, pass }: Engine, contact: ContactRow): void {
  const geometryA: GeometryRow = data[contact + CONTACT.geometryA] | 0;
  const geometryB: GeometryRow = data[contact + CONTACT.geometryB] | 0;
  const manifoldCount = data[contact + CONTACT.collidedAt] === pass ? data[contact + CONTACT.manifoldCount] : 0;
  const wasTouching = data[contact + CONTACT.isTouching];
  const isSensor = data[contact + CONTACT.hasSensor];
  if (manifoldCount + wasTouching + isSensor === 0) return;
  const at = near.add();
  const list = near.data;
  const bodyA: BodyRow = geometries.data[geometryA + GEOMETRY.body] | 0;
  const bodyB: BodyRow = geometries.data[geometryB + GEOMETRY.body] | 0;
  list[at + NEAR.contact] = contact;
  list[at + NEAR.firstManifold] = data[contact + CONTACT.firstManifold] | 0;
  list[at + NEAR.geometryA] = geometryA;
  list[at + NEAR.geometryB] = geometryB;
  list[at + NEAR.bodyA] = bodyA;
  list[at + NEAR.bodyB] = bodyB;
  list[at + NEAR.rootA] = bodies.data[bodyA + BODY.root];
  list[at + NEAR.rootB] = bodies.data[bodyB + BODY.root];
  list[at + NEAR.isSensor] = isSensor > 0 ? 1 : 0;
  list[at + NEAR.wasTouching] = wasTouching > 0 ? 1 : 0;
  list[at + NEAR.manifoldCount] = manifoldCount;
}

/** Sets up a pair of placed geometries, with a margin for all the way that they can close in one tick. */
export function placePair(out: ShapePair, engine: Engine, geometryA: GeometryRow, geometryB: GeometryRow): ShapePair {
  const { data } = engine.geometries;
  setMotion(out, data, geometryA, geometryB);
  return setShapes(out, engine, geometryA, geometryB, data, geometryA, geometryB);
}

/** The same for a contact whose placements are in two rows of `data`. False, with `out` unfinished, if it cannot touch. */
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
  setMotion(out, data, atA, atB);
  const boundsMeet = aabbsOverlap(data, atA + GEOMETRY.sweptBounds, atB + GEOMETRY.sweptBounds);
  if (!boundsMeet || !spheresMeet(out, data, atA, atB)) return false;
  setShapes(out, engine, geometryA, geometryB, data, atA, atB);
  return true;
}

/** The part of a pair that is enough to rule it out, or to reuse its manifolds. */
function setMotion(out: ShapePair, data: Float64Array, atA: number, atB: number): ShapePair {
  const { offset, travel } = out;
  subtract(offset, load(offset, data, atB + GEOMETRY.center), load(term, data, atA + GEOMETRY.center));
  subtract(travel, load(travel, data, atB + GEOMETRY.travel), load(term, data, atA + GEOMETRY.travel));
  out.swings = data[atA + GEOMETRY.swing] + data[atB + GEOMETRY.swing];
  out.slop = Math.min(data[atA + GEOMETRY.slop], data[atB + GEOMETRY.slop]);
  out.isOnScenery = data[atA + GEOMETRY.isScenery] + data[atB + GEOMETRY.isScenery] > 0;
  out.isInCrowd = data[atA + GEOMETRY.isInCrowd] + data[atB + GEOMETRY.isInCrowd] > 0;
  return out;
}

/** Whether the bounding spheres of two shapes, whose swept AABBs meet, may come within the margin. */
function spheresMeet(
  { offset, travel, swings, slop }: ShapePair,
  data: Float64Array,
  atA: number,
  atB: number,
): boolean {
  const radii = data[atA + GEOMETRY.outerRadius] + data[atB + GEOMETRY.outerRadius];
  const reach = radii + SPECULATIVE_SLOPS * slop + taxicabLength(travel) + swings;
  return reach > MAX_SPHERE_REACH || offset.x * offset.x + offset.y * offset.y + offset.z * offset.z <= reach * reach;
}

/** The rest of a pair whose motion is set. */
function setShapes(
  out: ShapePair,
  { geometries }: Engine,
  geometryA: GeometryRow,
  geometryB: GeometryRow,
  data: Float64Array,
  atA: number,
  atB: number,
): ShapePair {
  loadPlacement(out.poseA, data, atA);
  loadPlacement(out.poseB, data, atB);
  out.shapeA = geometries.attachment(geometryA);
  out.shapeB = geometries.attachment(geometryB);
  out.margin = out.speculativeMargin();
  return out;
}
