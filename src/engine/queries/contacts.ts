// The contacts that a body has now. Points and normals are worked out afresh, since steps pass by those of sleeping
// and merged bodies.
import { Pose, rotate } from '../../fixed/pose.js';
import { add, copy, load, moveAlong, negate, Vector } from '../../fixed/vector.js';
import { poseOf } from '../bodies/motion.js';
import { place } from '../bodies/placement.js';
import { contactsOf, isSolidTouch } from '../collision/contacts.js';
import { collideShapes } from '../collision/dispatch.js';
import { type Manifold, newManifolds, POINT_WIDTH } from '../collision/manifold/manifold.js';
import { firstPatch, nextPatch } from '../collision/manifold/warm-start.js';
import { placePair } from '../collision/narrow-phase.js';
import { ShapePair } from '../collision/shape-pair.js';
import { SPECULATIVE_SLOPS } from '../constants.js';
import type { Engine } from '../engine.js';
import type { BodyRow, ContactRow, GeometryRow, PatchRow } from '../tables.js';
import { CONTACT, MAX_POINTS, PATCH } from '../tables.js';

/** One area in which a body's geometry touches another. */
export interface Touch {
  readonly geometry: GeometryRow;
  readonly otherGeometry: GeometryRow;
  /** Out of the other geometry. */
  readonly normal: Vector;
  readonly points: readonly Vector[];
  /** What the body got in a sub-step: m/s on a mass of 2^massExponent units. */
  readonly impulse: Vector;
  readonly massExponent: number;
}

const pair = new ShapePair();
const found = newManifolds();
const rootPose = new Pose();

function pointsOf(manifold: Manifold): Vector[] {
  const indices = Array.from({ length: manifold.count }, (_, index) => index);
  const deepest = Math.min(...indices.map((index) => manifold.separation(index)));
  // A body that has bounced off, or was moved away, is not known to have parted until the next step.
  if (deepest > SPECULATIVE_SLOPS * pair.slop) return [];
  return indices
    .filter((index) => manifold.separation(index) <= Math.max(deepest, 0) + pair.slop)
    .map((index) => add(new Vector(), load(new Vector(), manifold.points, index * POINT_WIDTH), pair.poseB.position));
}

/** The impulse on side B. Row 0 holds zeros, so an area that is too new to have a patch gets none. */
function impulseOf(engine: Engine, body: BodyRow, patch: PatchRow, normal: Vector): Vector {
  const { data } = engine.patches;
  let pressure = 0;
  for (let point = 0; point < MAX_POINTS; point++) pressure += data[patch + PATCH.normalImpulses + point];
  const friction = load(new Vector(), data, patch + PATCH.frictionImpulse);
  if (data[patch + PATCH.isInner] !== 0) rotate(friction, poseOf(rootPose, engine, engine.rootOf(body)).axes, friction);
  return moveAlong(friction, friction, normal, pressure);
}

/** Of a contact that touches, as one of its bodies has it. */
export function touchesAt(engine: Engine, contact: ContactRow, body: BodyRow): Touch[] {
  const touches: Touch[] = [];
  const geometryA = engine.contacts.link(contact, CONTACT.geometryA);
  const geometryB = engine.contacts.link(contact, CONTACT.geometryB);
  const isSideB = engine.bodyOf(geometryB) === body;
  const toOwnSide = isSideB ? copy : negate;
  place(engine, geometryA);
  place(engine, geometryB);
  const count = collideShapes(found, placePair(pair, engine, geometryA, geometryB));
  let patch = firstPatch(engine, contact);
  for (let index = 0; index < count; index++, patch = nextPatch(engine, patch)) {
    const { normal } = found[index];
    const points = pointsOf(found[index]);
    if (points.length === 0) continue;
    touches.push({
      geometry: isSideB ? geometryB : geometryA,
      otherGeometry: isSideB ? geometryA : geometryB,
      normal: toOwnSide(new Vector(), normal),
      points,
      impulse: toOwnSide(new Vector(), impulseOf(engine, body, patch, normal)),
      massExponent: engine.patches.link(patch, PATCH.massExponent),
    });
  }
  return touches;
}

/** In the order of the pairs' geometry ids. */
export function touchesOf(engine: Engine, body: BodyRow): Touch[] {
  return contactsOf(engine, body).flatMap((contact) =>
    isSolidTouch(engine, contact) ? touchesAt(engine, contact, body) : [],
  );
}
