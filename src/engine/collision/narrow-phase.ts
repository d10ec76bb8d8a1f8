// The narrow phase: goes through the active contacts, ends those that have parted, and collides those in reach, at most
// once a pass.
import { length, load, subtract, taxicabLength, Vector } from '../../fixed/vector.js';
import type { IntList } from '../../state/arrays.js';
import { heapSort } from '../../state/ordered-rows.js';
import { layout } from '../../state/schema.js';
import { wasInCrowd } from '../bodies/islands.js';
import { loadPlacement, place } from '../bodies/placement.js';
import { SPECULATIVE_SLOPS } from '../constants.js';
import type { Engine } from '../engine.js';
import { aabbsOverlap } from '../shapes/aabb.js';
import type { BodyRow, ContactRow, GeometryRow } from '../tables.js';
import { BODY, CONTACT, GEOMETRY } from '../tables.js';
import { isStillPaired } from './broadphase/pairs.js';
import { endContact, isSensorContact, isTouching } from './contacts.js';
import { findManifolds } from './find-manifolds.js';
import { resizePatches } from './manifold/warm-start.js';
import { NEAR } from './near-contacts.js';
import { fetchForColliding, isLarge } from './prefetch.js';
import { ShapePair } from './shape-pair.js';
import { nearestManifold } from './touching.js';

const BATCH_SIZE = 128;
/** `ties` is 0 if the contact has no patch, no sensor and no touch to end. */
const ENTRY = layout({ contact: 1, geometryA: 1, geometryB: 1, ties: 1 });

const batch = new Int32Array(BATCH_SIZE * ENTRY.stride);
const pair = new ShapePair();
const travelA = new Vector();

export function collideContacts(engine: Engine): void {
  const active = engine.activeContacts.current();
  engine.near.end = 0;
  for (let start = 0; start < active.length; start += BATCH_SIZE) {
    const end = readBatch(engine, active.items, start, Math.min(start + BATCH_SIZE, active.length));
    if (isLarge(engine)) fetchForColliding(engine, active.items, start, Math.min(start + BATCH_SIZE, active.length));
    for (let at = 0; at < end; at += ENTRY.stride) visitContact(engine, at);
  }
}

/** Contacts' rows are scattered. In a loop with no other work, the processor can fetch many of them at once. */
function readBatch({ contacts: { data } }: Engine, contacts: Int32Array, start: number, end: number): number {
  let at = 0;
  for (let index = start; index < end; index++, at += ENTRY.stride) {
    const contact: ContactRow = contacts[index];
    batch[at + ENTRY.contact] = contact;
    batch[at + ENTRY.geometryA] = data[contact + CONTACT.geometryA];
    batch[at + ENTRY.geometryB] = data[contact + CONTACT.geometryB];
    batch[at + ENTRY.ties] =
      data[contact + CONTACT.firstPatch] + data[contact + CONTACT.isTouching] + data[contact + CONTACT.hasSensor];
  }
  return at;
}

function visitContact(engine: Engine, at: number): void {
  const { contacts, geometries } = engine;
  const contact: ContactRow = batch[at + ENTRY.contact];
  const geometryA: GeometryRow = batch[at + ENTRY.geometryA];
  const geometryB: GeometryRow = batch[at + ENTRY.geometryB];
  place(engine, geometryA);
  place(engine, geometryB);
  const boundsMeet = aabbsOverlap(geometries.data, geometryA + GEOMETRY.sweptBounds, geometryB + GEOMETRY.sweptBounds);
  if (!boundsMeet && !isStillPaired(engine, geometryA, geometryB)) {
    endContact(engine, contact);
    return;
  }
  const isInReach = boundsMeet && setSweep(pair, engine, geometryA, geometryB, geometries.data, geometryA, geometryB);
  if (!isInReach && batch[at + ENTRY.ties] === 0) return;
  if (contacts.data[contact + CONTACT.collidedAt] !== engine.pass) {
    contacts.data[contact + CONTACT.collidedAt] = engine.pass;
    contacts.data[contact + CONTACT.firstManifold] = engine.manifolds.next;
    contacts.data[contact + CONTACT.manifoldCount] = 0;
    if (isInReach && !isSensorContact(engine, contact)) {
      loadPlacement(pair.poseA, geometries.data, geometryA);
      loadPlacement(pair.poseB, geometries.data, geometryB);
      contacts.data[contact + CONTACT.manifoldCount] = findManifolds(engine, contact, pair);
    }
    if (contacts.data[contact + CONTACT.manifoldCount] === 0) resizePatches(engine, contact, 0);
    else if (staysApart(engine, contact, pair)) {
      engine.manifolds.rewindTo(contacts.link(contact, CONTACT.firstManifold));
      contacts.data[contact + CONTACT.manifoldCount] = 0;
      return;
    }
  }
  listIfNear(engine, contact);
}

/** Whether a pair in a crowd is too far apart to touch at its present speeds. It keeps its patches, but is not solved. */
function staysApart(engine: Engine, contact: ContactRow, { slop, travel, swings }: ShapePair): boolean {
  if (isTouching(engine, contact)) return false;
  const gap = engine.manifolds.separation(nearestManifold(engine, contact));
  if (gap <= slop + 2 * (taxicabLength(travel) + swings)) return false;
  return wasInCrowd(engine, engine.rootOf(engine.bodyA(contact)), engine.rootOf(engine.bodyB(contact)));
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
  const manifoldCount = data[contact + CONTACT.collidedAt] === pass ? data[contact + CONTACT.manifoldCount] | 0 : 0;
  const wasTouching = data[contact + CONTACT.isTouching] | 0;
  const isSensor = data[contact + CONTACT.hasSensor] | 0;
  if (manifoldCount + wasTouching + isSensor === 0) return;
  const at = near.add();
  const list = near.data;
  const bodyA: BodyRow = geometries.data[geometryA + GEOMETRY.body] | 0;
  const bodyB: BodyRow = geometries.data[geometryB + GEOMETRY.body] | 0;
  list[at + NEAR.contact] = contact;
  list[at + NEAR.bodyA] = bodyA;
  list[at + NEAR.bodyB] = bodyB;
  list[at + NEAR.rootA] = bodies.data[bodyA + BODY.root];
  list[at + NEAR.rootB] = bodies.data[bodyB + BODY.root];
  list[at + NEAR.isSensor] = isSensor;
  list[at + NEAR.wasTouching] = wasTouching;
  list[at + NEAR.manifoldCount] = manifoldCount;
}

/** Sets up a pair of placed geometries, with a margin for all the way that they can close in one tick. */
export function placePair(out: ShapePair, engine: Engine, geometryA: GeometryRow, geometryB: GeometryRow): ShapePair {
  loadPlacement(out.poseA, engine.geometries.data, geometryA);
  loadPlacement(out.poseB, engine.geometries.data, geometryB);
  setSweep(out, engine, geometryA, geometryB, engine.geometries.data, geometryA, geometryB);
  return out;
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
  if (!aabbsOverlap(data, atA + GEOMETRY.sweptBounds, atB + GEOMETRY.sweptBounds)) return false;
  loadPlacement(out.poseA, data, atA);
  loadPlacement(out.poseB, data, atB);
  return setSweep(out, engine, geometryA, geometryB, data, atA, atB);
}

/** All of `placePair` but the rotations. Says whether the shapes' bounding spheres come within the margin. */
function setSweep(
  out: ShapePair,
  { geometries }: Engine,
  geometryA: GeometryRow,
  geometryB: GeometryRow,
  data: Float64Array,
  atA: number,
  atB: number,
): boolean {
  const { travel } = out;
  load(out.poseA.position, data, atA + GEOMETRY.center);
  load(out.poseB.position, data, atB + GEOMETRY.center);
  out.set(geometries.attachment(geometryA), geometries.attachment(geometryB));
  subtract(travel, load(travel, data, atB + GEOMETRY.travel), load(travelA, data, atA + GEOMETRY.travel));
  out.swings = data[atA + GEOMETRY.swing] + data[atB + GEOMETRY.swing];
  out.margin = SPECULATIVE_SLOPS * out.slop + length(travel) + out.swings;
  return length(out.offset) - out.shapeA.outerRadius - out.shapeB.outerRadius <= out.margin;
}
