// Works out the manifolds of the active contacts, at most once a pass.
import { load, subtract, taxicabLength, Vector } from '../../fixed/vector.js';
import { loadPlacement, place } from '../bodies/placement.js';
import { boundsOverlap } from '../broadphase/box.js';
import { isStillPaired } from '../broadphase/pairs.js';
import { SPECULATIVE_SLOPS } from '../constants.js';
import type { Engine } from '../engine.js';
import { SPHERE } from '../shapes/shape.js';
import { CONTACT, GEOMETRY, PATCH } from '../tables.js';
import { collideShapes, foundManifolds } from './collide.js';
import { endContact, isSensorContact } from './contacts.js';
import { footprintFits, measurePair, reuseFootprint, takeFootprint } from './footprints.js';
import { firstPatch, nextPatch, resizePatches } from './patches.js';
import { ShapePair } from './shape-pair.js';

const pair = new ShapePair();
const travelA = new Vector();
const travel = new Vector();

export function collideContacts(engine: Engine): void {
  const active = engine.activeContacts.current();
  for (let index = 0; index < active.length; index++) {
    const contact = active.items[index];
    if (engine.contacts.data[contact + CONTACT.collidedAt] !== engine.pass) collideContact(engine, contact);
  }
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
  if (isSensorContact(engine, contact)) {
    pair.margin = pair.slop;
    const count = collideShapes(pair);
    for (let index = 0; index < count; index++) manifolds.add(foundManifolds[index], 0);
    return count;
  }
  // A sphere's one point is quicker to find again than to keep.
  const keepsFootprints = pair.shapeA.type !== SPHERE && pair.shapeB.type !== SPHERE;
  let patch = firstPatch(engine, contact);
  let count = 0;
  if (keepsFootprints) measurePair(pair);
  if (keepsFootprints && patch !== 0 && footprintFits(engine, patches.link(patch, PATCH.footprint), pair)) {
    for (; patch !== 0; patch = nextPatch(engine, patch), count++) {
      reuseFootprint(foundManifolds[0], engine, patches.link(patch, PATCH.footprint), pair);
      manifolds.add(foundManifolds[0], patch);
    }
    return count;
  }
  resizePatches(engine, contact, collideShapes(pair));
  for (patch = firstPatch(engine, contact); patch !== 0; patch = nextPatch(engine, patch), count++) {
    if (keepsFootprints) takeFootprint(engine, patch, foundManifolds[count], pair);
    manifolds.add(foundManifolds[count], patch);
  }
  return count;
}
