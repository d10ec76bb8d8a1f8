// Looking ahead follows a body as if nothing else stopped it. One that lands just short of a seam would thus go through
// the floor, and hit the edge of the next piece. Such a hit is dropped.
import { Pose, unrotate } from '../../../fixed/pose.js';
import { UNIT_ONE } from '../../../fixed/rounding.js';
import { dotUnit, load, negate, subtract, Vector } from '../../../fixed/vector.js';
import { multiplyDivide } from '../../../fixed/wide.js';
import { loadPlacement } from '../../bodies/placement.js';
import type { Engine } from '../../engine.js';
import { SPHERE } from '../../shapes/shape.js';
import { reachAlong } from '../../shapes/support.js';
import type { ContactRow, GeometryRow } from '../../tables.js';
import { CONTACT, DYNAMIC, GEOMETRY, STATIC } from '../../tables.js';
import { SAME_COSINE } from '../convex/feature.js';
import { MANIFOLD } from '../manifold/pool.js';
import { resizePatches } from '../manifold/warm-start.js';
import { slopOf } from '../touching.js';

/**
 * The cosine of 7°. An edge whose normal is nearer than that to the floor's deflects a body little,
 * and holds up a body that tips over its first point.
 */
const MILD_COSINE = UNIT_ONE - UNIT_ONE / 128;

const pose = new Pose();
const place = new Vector();
const direction = new Vector();

/** A moving geometry's way toward one convex piece of scenery. */
class SceneryHit {
  scenery: GeometryRow = 0;
  /** Out of the scenery. */
  readonly normal = new Vector();
  gap = 0;
  /** How much of the gap a tick would close. */
  closing = 0;

  /** False if the contact is no such hit. */
  read(engine: Engine, contact: ContactRow, mover: GeometryRow): boolean {
    const { contacts, geometries, manifolds } = engine;
    if (contacts.get(contact, CONTACT.collidedAt) !== engine.pass) return false;
    const isMoverA = contacts.link(contact, CONTACT.geometryA) === mover;
    this.scenery = contacts.link(contact, isMoverA ? CONTACT.geometryB : CONTACT.geometryA);
    if (contacts.link(contact, CONTACT.manifoldCount) !== 1 || isDynamic(engine, this.scenery)) return false;
    if (geometries.attachment(this.scenery).surface) return false;
    const manifold = contacts.link(contact, CONTACT.firstManifold);
    load(this.normal, manifolds.data, manifold + MANIFOLD.normal);
    if (isMoverA) negate(this.normal, this.normal);
    this.gap = Math.max(manifolds.separation(manifold), 0);
    load(direction, geometries.data, this.scenery + GEOMETRY.travel);
    subtract(direction, direction, load(place, geometries.data, mover + GEOMETRY.travel));
    this.closing = dotUnit(direction, this.normal);
    return this.closing > 0;
  }
}

const edge = new SceneryHit();
const floor = new SceneryHit();

function isDynamic(engine: Engine, geometry: GeometryRow): boolean {
  return engine.typeOf(engine.bodyOf(geometry)) === DYNAMIC;
}

/** Call this once all contacts are collided. It says whether it dropped any manifold. */
export function dropHitsPastSeams(engine: Engine): boolean {
  const { contacts } = engine;
  const { foreseen } = engine.near;
  let hasDropped = false;
  for (let index = 0; index < foreseen.length; index++) {
    const contact = foreseen.items[index];
    if (!isPastSeam(engine, contact)) continue;
    contacts.data[contact + CONTACT.manifoldCount] = 0;
    resizePatches(engine, contact, 0);
    hasDropped = true;
  }
  return hasDropped;
}

function isPastSeam(engine: Engine, contact: ContactRow): boolean {
  const { contacts, contactsOfGeometry } = engine;
  const geometryA = contacts.link(contact, CONTACT.geometryA);
  const mover = isDynamic(engine, geometryA) ? geometryA : contacts.link(contact, CONTACT.geometryB);
  if (!edge.read(engine, contact, mover)) return false;
  const maxCosine = engine.geometries.attachment(mover).type === SPHERE ? SAME_COSINE : MILD_COSINE;
  for (let entry = contactsOfGeometry.first(mover); entry !== 0; entry = contactsOfGeometry.next(entry)) {
    if (!floor.read(engine, contactsOfGeometry.rowOf(entry), mover)) continue;
    if (dotUnit(floor.normal, edge.normal) >= maxCosine || !isFloorHitFirst() || !moveAsOne(engine)) continue;
    if (riseOverFloor(engine) <= slopOf(engine, contact) >> 2) return true;
  }
  return false;
}

function isFloorHitFirst(): boolean {
  return floor.gap <= floor.closing && multiplyDivide(floor.gap, edge.closing, floor.closing) < edge.gap;
}

function moveAsOne(engine: Engine): boolean {
  const first = engine.bodyOf(floor.scenery);
  const second = engine.bodyOf(edge.scenery);
  return first === second || (engine.typeOf(first) === STATIC && engine.typeOf(second) === STATIC);
}

/** How far any of the edge's shape stands out of the floor's plane. */
function riseOverFloor(engine: Engine): number {
  const { data } = engine.geometries;
  load(place, data, edge.scenery + GEOMETRY.center);
  subtract(place, place, load(direction, data, floor.scenery + GEOMETRY.center));
  return dotUnit(place, floor.normal) + reachOf(engine, edge.scenery) - reachOf(engine, floor.scenery);
}

/** How far a geometry reaches from its centre along the floor's normal. */
function reachOf({ geometries }: Engine, geometry: GeometryRow): number {
  unrotate(direction, loadPlacement(pose, geometries.data, geometry).axes, floor.normal);
  return reachAlong(geometries.attachment(geometry), direction);
}
