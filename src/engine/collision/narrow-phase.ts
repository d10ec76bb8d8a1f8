// The narrow phase: goes through the active contacts, ends those that have parted, and collides those in reach, at most
// once a pass.
import { length, load, subtract, Vector } from '../../fixed/vector.js';
import { layout } from '../../state/schema.js';
import { loadPlacement, place } from '../bodies/placement.js';
import { SPECULATIVE_SLOPS } from '../constants.js';
import type { Engine } from '../engine.js';
import { aabbsOverlap } from '../shapes/aabb.js';
import type { BodyRow, ContactRow, GeometryRow } from '../tables.js';
import { BODY, CONTACT, GEOMETRY } from '../tables.js';
import { isStillPaired } from './broadphase/pairs.js';
import { endContact, isSensorContact } from './contacts.js';
import { dropHitsPastSeams } from './continuous/seams.js';
import { findManifolds } from './find-manifolds.js';
import { resizePatches } from './manifold/warm-start.js';
import { NEAR } from './near-contacts.js';
import { fetchForColliding, isLarge } from './prefetch.js';
import { ShapePair } from './shape-pair.js';

const BATCH_SIZE = 128;
/** `ties` is 0 if the contact has no patch, no sensor and no touch to end. */
const ENTRY = layout({ contact: 1, geometryA: 1, geometryB: 1, ties: 1 });

const batch = new Int32Array(BATCH_SIZE * ENTRY.stride);
const pair = new ShapePair();
const travelA = new Vector();

export function collideContacts(engine: Engine): void {
  const active = engine.activeContacts.current();
  engine.near.end = engine.near.foreseen.length = 0;
  for (let start = 0; start < active.length; start += BATCH_SIZE) {
    const end = readBatch(engine, active.items, start, Math.min(start + BATCH_SIZE, active.length));
    if (isLarge(engine)) fetchForColliding(engine, active.items, start, Math.min(start + BATCH_SIZE, active.length));
    for (let at = 0; at < end; at += ENTRY.stride) visitContact(engine, at);
  }
  if (dropHitsPastSeams(engine)) listNearContacts(engine);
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
  if (boundsMeet) setSweep(pair, engine, geometryA, geometryB);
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
      contacts.data[contact + CONTACT.manifoldCount] = findManifolds(engine, contact, pair);
    } else resizePatches(engine, contact, 0);
  }
  listIfNear(engine, contact);
}

/** Makes the list of near contacts again, with any that have been made since they were collided. */
export function listNearContacts(engine: Engine): void {
  const active = engine.activeContacts.current();
  engine.near.end = 0;
  for (let index = 0; index < active.length; index++) listIfNear(engine, active.items[index]);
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
  list[at + NEAR.manifoldCount] = manifoldCount;
}

/** Sets up a pair of placed geometries, with a margin for all the way that they can close in one tick. */
export function placePair(out: ShapePair, engine: Engine, geometryA: GeometryRow, geometryB: GeometryRow): ShapePair {
  loadPlacement(out.poseA, engine.geometries.data, geometryA);
  loadPlacement(out.poseB, engine.geometries.data, geometryB);
  setSweep(out, engine, geometryA, geometryB);
  return out;
}

/** All of `placePair` but the rotations. */
function setSweep(out: ShapePair, { geometries }: Engine, geometryA: GeometryRow, geometryB: GeometryRow): void {
  const { data } = geometries;
  const { travel } = out;
  load(out.poseA.position, data, geometryA + GEOMETRY.center);
  load(out.poseB.position, data, geometryB + GEOMETRY.center);
  out.set(geometries.attachment(geometryA), geometries.attachment(geometryB));
  subtract(travel, load(travel, data, geometryB + GEOMETRY.travel), load(travelA, data, geometryA + GEOMETRY.travel));
  out.swings = data[geometryA + GEOMETRY.swing] + data[geometryB + GEOMETRY.swing];
  out.margin = SPECULATIVE_SLOPS * out.slop + length(travel) + out.swings;
}
