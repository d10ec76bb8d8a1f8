// The motion with which a root would end the coming tick if no wheel acted on it. Contacts are taken to go on
// bearing what they did, so a car holds a loose load on a slope, and a plank on the ground does not seem to yield.
import { rotate } from '../../../fixed/pose.js';
import { FIXED_ONE, UNIT_ONE } from '../../../fixed/rounding.js';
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
import { isHolding } from '../../bodies/joint-links.js';
import { centerOf, clampVelocity, clearLocked, loadTwist, TO_VELOCITY, Twist } from '../../bodies/motion.js';
import { isSolidTouch, otherBody } from '../../collision/contacts.js';
import { newManifolds, POINT_WIDTH } from '../../collision/manifold/manifold.js';
import { firstPatch, nextPatch } from '../../collision/manifold/warm-start.js';
import { recallManifold } from '../../collision/recall.js';
import { ShapePair } from '../../collision/shape-pair.js';
import { FIXED_BITS, MASS_BITS, VELOCITY_BITS } from '../../constants.js';
import { EquationWriter } from '../../constraints/joint/equation-writer.js';
import { writeEquations } from '../../constraints/joint/equations.js';
import { anchorOffsetOf, slidesOnB } from '../../constraints/joint/far-anchors.js';
import { JointFrames } from '../../constraints/joint/frames.js';
import { EQUATION, equationAt, equationsEnd, MAX_EQUATIONS, OBLIQUE } from '../../constraints/joint/layout.js';
import type { Engine } from '../../engine.js';
import { JOINT, JOINT_IMPULSE_BITS, type JointTypeCode } from '../../joint-table.js';
import { BODY, type BodyRow, type ContactRow, type JointRow, PATCH } from '../../tables.js';

const manifolds = newManifolds();
const pair = new ShapePair();
const frames = new JointFrames();
const writer = new EquationWriter();
const records = new Float64Array(equationAt(0, MAX_EQUATIONS));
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

/** A joint stores one impulse for each of its equations, so these are written again for their directions. */
function addJoint(change: Twist, engine: Engine, root: BodyRow, joint: JointRow): void {
  const { joints, substepRate } = engine;
  const substeps = joints.link(joint, JOINT.bodyB) === root ? engine.substeps : -engine.substeps;
  const exponent = joints.get(joint, JOINT.massExponent) - MASS_BITS - JOINT_IMPULSE_BITS;
  writer.beginUnsolved(records.fill(0), joints.data, joint, substepRate);
  writeEquations(writer, frames.setAtRest(engine, joint), joint, joints.get(joint, JOINT.type) as JointTypeCode);
  writer.end();
  const { anchor } = slidesOnB(engine, joint) ? frames.a : frames.b;
  const point = add(new Vector(), anchor, rotate(arm, frames.b.axes, anchorOffsetOf(arm, engine, joint)));
  for (let at = equationAt(0, 0); at < equationsEnd(records, 0); at += EQUATION.stride) {
    const axis = records[at + EQUATION.axis];
    if (axis !== OBLIQUE) records[at + EQUATION.direction + (axis % 3)] = UNIT_ONE;
    const size = substeps * joints.get(joint, JOINT.impulses + records[at + EQUATION.role]);
    const impulse = scaleByRatio(new Vector(), load(new Vector(), records, at + EQUATION.direction), size, UNIT_ONE);
    const isAngular = records[at + EQUATION.isAngular] !== 0;
    const push = pushAt(engine, root, point, isAngular ? ZERO : impulse, exponent);
    if (isAngular) push.angular.set(impulse, exponent + joints.get(joint, JOINT.sizeExponent));
    addChange(change, engine, root, push, 1);
  }
}

/** What a root's joints add to its motion in a tick, if they go on bearing what they did. */
export function pullOn(engine: Engine, root: BodyRow): Twist {
  const pull = new Twist();
  for (const joint of engine.jointsOfBody.sorted(root))
    if (isHolding(engine, joint)) addJoint(pull, engine, root, joint);
  return pull;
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
