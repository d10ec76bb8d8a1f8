// What this pass's manifolds say about a contact: how near it is, and how fast it closes.
import { shift } from '../../fixed/rounding.js';
import { add, dotUnit, load, subtract, Vector } from '../../fixed/vector.js';
import { TO_VELOCITY, Twist, twistAt } from '../bodies/motion.js';
import type { Engine } from '../engine.js';
import type { ContactRow } from '../tables.js';
import { CONTACT, GEOMETRY } from '../tables.js';
import { isTouching } from './contacts.js';
import { MANIFOLD } from './manifold/pool.js';

const center = new Vector();
const velocity = new Vector();
const point = new Vector();
const normal = new Vector();
const twistA = new Twist();
const twistB = new Twist();

/** How many manifolds a contact has in this pass. */
export function manifoldCountOf({ contacts: { data }, pass }: Engine, contact: ContactRow): number {
  return data[contact + CONTACT.collidedAt] === pass ? data[contact + CONTACT.manifoldCount] | 0 : 0;
}

/** The manifold of a contact that comes nearest. It must have one. */
export function nearestManifold({ contacts, manifolds }: Engine, contact: ContactRow): number {
  const first = contacts.link(contact, CONTACT.firstManifold);
  const end = first + contacts.link(contact, CONTACT.manifoldCount) * MANIFOLD.stride;
  let nearest = first;
  for (let manifold = first + MANIFOLD.stride; manifold < end; manifold += MANIFOLD.stride) {
    if (manifolds.separation(manifold) < manifolds.separation(nearest)) nearest = manifold;
  }
  return nearest;
}

/** Of a contact that this pass has collided. */
export function slopOf({ contacts, geometries }: Engine, contact: ContactRow): number {
  const slopA = geometries.get(contacts.link(contact, CONTACT.geometryA), GEOMETRY.slop);
  return Math.min(slopA, geometries.get(contacts.link(contact, CONTACT.geometryB), GEOMETRY.slop));
}

/** The separation under which a contact counts as touching. It starts nearer than it ends, so events do not flicker. */
export function touchingDistance(engine: Engine, contact: ContactRow): number {
  return isTouching(engine, contact) ? slopOf(engine, contact) : slopOf(engine, contact) >> 3;
}

/** Sets `out` to the deepest point of a manifold, in the world. */
export function deepestPointOf(out: Vector, { manifolds: { data } }: Engine, manifold: number): Vector {
  load(out, data, manifold + (data[manifold + MANIFOLD.deepestPoint] | 0));
  return add(out, out, load(center, data, manifold + MANIFOLD.origin));
}

/** The velocity of side B against side A at a point of the world, before the step, with VELOCITY_BITS. */
export function relativeVelocityAt(out: Vector, engine: Engine, contact: ContactRow, place: Vector): Vector {
  twistAt(twistA, engine, engine.rootOf(engine.bodyA(contact)), place);
  twistAt(twistB, engine, engine.rootOf(engine.bodyB(contact)), place);
  return subtract(out, twistB.linear, twistA.linear);
}

/** m/s at which a contact's deepest point closes before the step; negative if it opens. */
export function closingSpeed(engine: Engine, contact: ContactRow, manifold: number): number {
  relativeVelocityAt(velocity, engine, contact, deepestPointOf(point, engine, manifold));
  return -shift(dotUnit(velocity, load(normal, engine.manifolds.data, manifold + MANIFOLD.normal)), 1 / TO_VELOCITY);
}
