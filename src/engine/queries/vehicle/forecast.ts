// The motion with which a root would end the coming tick if no wheel acted on it. Contacts are taken to go on
// bearing what they did, so a car holds a loose load on a slope, and a plank on the ground does not seem to yield.
import { FIXED_ONE } from '../../../fixed/rounding.js';
import {
  add,
  copy,
  divideBy,
  load,
  moveAlong,
  scaleByRatio,
  shiftBy,
  subtract,
  Vector,
  ZERO,
} from '../../../fixed/vector.js';
import { contactOfEdge, firstContactEdge, nextContactEdge } from '../../bodies/contact-edges.js';
import { addImpulse, loadForce, Wrench } from '../../bodies/forces.js';
import { centerOf, clampVelocity, clearLocked, loadTwist, TO_VELOCITY, Twist } from '../../bodies/motion.js';
import { isSolidTouch, otherBody } from '../../collision/contacts.js';
import { newManifolds, POINT_WIDTH } from '../../collision/manifold/manifold.js';
import { firstPatch, nextPatch } from '../../collision/manifold/warm-start.js';
import { recallManifold } from '../../collision/recall.js';
import { ShapePair } from '../../collision/shape-pair.js';
import { FIXED_BITS, MASS_BITS, VELOCITY_BITS } from '../../constants.js';
import type { Engine } from '../../engine.js';
import { BODY, type BodyRow, type ContactRow, PATCH } from '../../tables.js';

const manifolds = newManifolds();
const pair = new ShapePair();
const wrench = new Wrench();
const arm = new Vector();
const center = new Vector();

/** A push of `mantissa` × 2^exponent at a point of the world, about a body's own centre. It lasts until the next call. */
export function pushAt(engine: Engine, body: BodyRow, point: Vector, mantissa: Vector, exponent: number): Wrench {
  wrench.angular.setMoment(subtract(arm, point, centerOf(center, engine, body)), wrench.linear.set(mantissa, exponent));
  return wrench;
}

function addContact(change: Twist, engine: Engine, root: BodyRow, contact: ContactRow): void {
  const { data } = engine.patches;
  const substeps = engine.rootOf(engine.bodyB(contact)) === root ? engine.substeps : -engine.substeps;
  const [impulse, point] = [new Vector(), new Vector()];
  for (let patch = firstPatch(engine, contact); patch !== 0; patch = nextPatch(engine, patch)) {
    const { count, normal, points } = recallManifold(manifolds, pair, engine, contact, patch);
    const exponent = data[patch + PATCH.massExponent] - MASS_BITS - FIXED_BITS;
    for (let index = 0; index < count; index++) {
      scaleByRatio(impulse, load(impulse, data, patch + PATCH.frictionImpulse), 1, count);
      moveAlong(impulse, impulse, normal, data[patch + PATCH.normalImpulses + index]);
      add(point, load(point, points, index * POINT_WIDTH), pair.poseB.position);
      const push = pushAt(engine, root, point, scaleByRatio(impulse, impulse, substeps, 1), exponent);
      addChange(change, engine, root, push, 1);
    }
  }
}

const term = new Twist();

/** Each term is capped, so that the sum is exact in any order. */
function addChange(sum: Twist, engine: Engine, body: BodyRow, push: Wrench, divisor: number): void {
  copy(term.linear, copy(term.angular, ZERO));
  const { linear, angular } = clampVelocity(addImpulse(term, engine, body, push, divisor), engine, engine.rootOf(body));
  add(sum.linear, sum.linear, shiftBy(linear, linear, FIXED_BITS - VELOCITY_BITS));
  add(sum.angular, sum.angular, shiftBy(angular, angular, FIXED_BITS - VELOCITY_BITS));
}

/** A root's present motion, with 20 fractional bits. */
export function motionOf({ bodies }: Engine, root: BodyRow): Twist {
  const twist = loadTwist(new Twist(), bodies.data, root + BODY.velocity);
  for (const part of [twist.linear, twist.angular]) divideBy(part, part, TO_VELOCITY);
  return twist;
}

/** Of a dynamic root, with 20 fractional bits. */
export function forecastOf(engine: Engine, root: BodyRow): Twist {
  const { bodies, forces, childrenOfBody, tickRate } = engine;
  const twist = motionOf(engine, root);
  const fall = engine.gravity(new Vector());
  scaleByRatio(fall, fall, bodies.get(root, BODY.totalGravityScale), tickRate * FIXED_ONE);
  add(twist.linear, twist.linear, clearLocked(fall, bodies.get(root, BODY.locks)));
  for (
    let member = root;
    member !== 0;
    member = member === root ? childrenOfBody.first(root) : childrenOfBody.next(member)
  ) {
    const force = forces.find(engine.idOf(member));
    if (force !== 0) addChange(twist, engine, member, loadForce(wrench, engine, force), tickRate);
    for (let edge = firstContactEdge(engine, member); edge !== 0; edge = nextContactEdge(engine, edge)) {
      const contact = contactOfEdge(engine, edge);
      if (isSolidTouch(engine, contact) && engine.rootOf(otherBody(engine, contact, member)) !== root)
        addContact(twist, engine, root, contact);
    }
  }
  return twist;
}
