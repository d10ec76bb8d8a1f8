// Whether each contact touches, and the events when that changes. Both depend on the solve: on its impulses, and for
// a sensor on the way that it really moves the two bodies.
import { add, load, moveAlong, negate, store, subtract, Vector, ZERO } from '../../fixed/vector.js';
import { loadPlacement, place } from '../bodies/placement.js';
import { isReportedFromB, isSensorContact, isTouching, setTouching } from '../collision/contacts.js';
import { SweepHit } from '../collision/continuous/time-of-impact.js';
import { sweepShapes } from '../collision/dispatch.js';
import { MANIFOLD } from '../collision/manifold/pool.js';
import { ShapePair } from '../collision/shape-pair.js';
import { closingSpeed, deepestPointOf, nearestManifold, touchingDistance } from '../collision/touching.js';
import { CONTACT_CONSTRAINT } from '../constraints/contact/layout.js';
import type { Engine } from '../engine.js';
import type { ContactRow, EventRow } from '../tables.js';
import { CONTACT, EVENT } from '../tables.js';
import { solvedTravel } from './continuous.js';

const pair = new ShapePair();
const hit = new SweepHit();
const travel = new Vector();
const travelOfA = new Vector();
const point = new Vector();
const normal = new Vector();
const lead = new Vector();

/** A visit begins with any overlap during the step, however brief, and ends with a step that leaves the two a slop apart. */
function isSensed(engine: Engine, contact: ContactRow): boolean {
  const { contacts, geometries } = engine;
  const geometryA = contacts.link(contact, CONTACT.geometryA);
  const geometryB = contacts.link(contact, CONTACT.geometryB);
  place(engine, geometryA);
  place(engine, geometryB);
  loadPlacement(pair.poseA, geometries.data, geometryA);
  loadPlacement(pair.poseB, geometries.data, geometryB);
  pair.set(geometries.attachment(geometryA), geometries.attachment(geometryB));
  subtract(travel, solvedTravel(travel, engine, geometryB), solvedTravel(travelOfA, engine, geometryA));
  if (!isTouching(engine, contact)) return sweepShapes(hit, pair, travel, 0) || hit.startDistance < 0;
  add(pair.poseB.position, pair.poseB.position, travel);
  sweepShapes(hit, pair.set(pair.shapeA, pair.shapeB), ZERO, pair.slop);
  return hit.startDistance <= pair.slop;
}

function wasPressed({ contacts, manifolds: { data }, solver: { records } }: Engine, contact: ContactRow): boolean {
  const first = contacts.link(contact, CONTACT.firstManifold);
  const end = first + contacts.link(contact, CONTACT.manifoldCount) * MANIFOLD.stride;
  for (let manifold = first; manifold < end; manifold += MANIFOLD.stride) {
    const constraint = data[manifold + MANIFOLD.constraint] | 0;
    if (constraint !== 0 && records[constraint + CONTACT_CONSTRAINT.wasPressed] !== 0) return true;
  }
  return false;
}

function doSolidsTouch(engine: Engine, contact: ContactRow): boolean {
  if (engine.contacts.link(contact, CONTACT.manifoldCount) === 0) return false;
  return (
    wasPressed(engine, contact) ||
    engine.manifolds.separation(nearestManifold(engine, contact)) <= touchingDistance(engine, contact)
  );
}

/** Call this after the solve and before the bodies move. */
export function updateTouching(engine: Engine, contact: ContactRow): void {
  const touches = isSensorContact(engine, contact) ? isSensed(engine, contact) : doSolidsTouch(engine, contact);
  if (touches === isTouching(engine, contact)) return;
  const event = setTouching(engine, contact, touches);
  if (touches && !isSensorContact(engine, contact)) describeStart(engine, contact, event);
}

function describeStart(engine: Engine, contact: ContactRow, event: EventRow): void {
  const { data } = engine.events;
  const manifold = nearestManifold(engine, contact);
  data[event + EVENT.speed] = Math.max(closingSpeed(engine, contact, manifold), 0);
  deepestPointOf(point, engine, contact, manifold);
  load(normal, engine.manifolds.data, manifold + MANIFOLD.normal);
  // The surfaces may have been apart when the step began. They met on that of the larger shape, as near as is known.
  add(point, point, load(lead, engine.manifolds.data, manifold + MANIFOLD.lead));
  store(data, event + EVENT.point, moveAlong(point, point, normal, -engine.manifolds.separation(manifold)));
  store(data, event + EVENT.normal, isReportedFromB(engine, contact) ? negate(normal, normal) : normal);
}
