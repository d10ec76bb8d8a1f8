// Welds that break at an impulse. In a tick, a weld bears what the bodies that hang on it gain, less what they get from outside:
//   J = Σ (m Δv − m g h − contacts − forces − impulses)
// Impulses are in N·s, with 20 fractional bits.

import { loadForce, Wrench } from '../../engine/bodies/forces.js';
import {
  centerOf,
  copyTwist,
  shiftTwist,
  TO_VELOCITY,
  Twist,
  totalCenterOf,
  twistAt,
  twistOf,
} from '../../engine/bodies/motion.js';
import { contactsOf, isIdle, isSensorContact, isSolidTouch } from '../../engine/collision/contacts.js';
import { MANIFOLD } from '../../engine/collision/manifold/pool.js';
import { NEAR } from '../../engine/collision/near-contacts.js';
import { closingSpeed, manifoldCountOf } from '../../engine/collision/touching.js';
import { FIXED_BITS, MASS_BITS, VELOCITY_BITS } from '../../engine/constants.js';
import {
  constraintOf,
  massExponentOf,
  meanFrictionOf,
  normalImpulseOf,
} from '../../engine/constraints/contact/store.js';
import { SOLVER_BODY, solverBodyOf } from '../../engine/constraints/solver-body.js';
import type { Engine } from '../../engine/engine.js';
import { localPoseOf } from '../../engine/lifecycle/carrying.js';
import { touchesAt } from '../../engine/queries/contacts.js';
import { solvedTwist } from '../../engine/solver/bodies.js';
import { willTouch } from '../../engine/solver/sleep.js';
import type { BodyRow, ContactRow } from '../../engine/tables.js';
import { BODY, CONTACT, DYNAMIC, FORCE, STATIC } from '../../engine/tables.js';
import { Axes, rotate, setAxes, transformPoint } from '../../fixed/pose.js';
import { loadQuaternion, Quaternion } from '../../fixed/quaternion.js';
import { bitLength, FIXED_ONE, twoTo } from '../../fixed/rounding.js';
import {
  add,
  capLength,
  copy,
  largestComponent,
  length,
  load,
  moveAlong,
  negate,
  scaleByRatio,
  shiftBy,
  store,
  subtract,
  Vector,
  ZERO,
} from '../../fixed/vector.js';
import { multiplyDivide } from '../../fixed/wide.js';
import { type MergeState, WELD } from '../state.js';
import { clusterOf, headOf, isAutomaticChild, weldOf, weldParent } from './clusters.js';
import { split } from './welds.js';

/** Sums are cut to 2^this, which is past the strongest weld. */
const MAX_BITS = 48;

/** sum ← sum + mantissa × 2^exponent N·s. It uses up `mantissa`. */
function addScaled(sum: Vector, mantissa: Vector, exponent: number): Vector {
  shiftBy(mantissa, mantissa, Math.min(exponent + FIXED_BITS, MAX_BITS - bitLength(largestComponent(mantissa))));
  return capLength(add(sum, sum, mantissa), twoTo(MAX_BITS));
}

/** m Δv, for a change in a stored velocity's format, which it uses up. */
function momentumOf({ bodies }: Engine, body: BodyRow, change: Vector): Vector {
  const mass = bodies.get(body, BODY.mass);
  const bits = bitLength(mass);
  return addScaled(new Vector(), scaleByRatio(change, change, mass, twoTo(bits)), bits - MASS_BITS - VELOCITY_BITS);
}

/** The part of a body's cluster that it can load: all of it, or what hangs by one weld on a static body. */
function branchOf(state: MergeState, body: BodyRow): BodyRow {
  const head = headOf(state, body);
  if (state.engine.typeOf(head) !== STATIC) return head;
  let top = body;
  while (weldParent(state, weldOf(state, top)) !== head) top = weldParent(state, weldOf(state, top));
  return top;
}

/**
 * The bodies of a branch whose welds give way: on each way from its top, only the one that is most overloaded. `needOf` gives
 * what one body needs from its welds. With `keeps`, the welds of a branch that holds remember their loads for this tick.
 */
function findBroken(state: MergeState, top: BodyRow, needOf: (member: BodyRow) => Vector, keeps: boolean): BodyRow[] {
  const { welds } = state;
  const members = clusterOf(state, top).filter((member) => weldOf(state, member) !== 0);
  const nodes = new Map(members.map((member) => [member, { load: needOf(member), excess: 0, below: 0, above: 0 }]));
  const parentOf = (member: BodyRow): ReturnType<typeof nodes.get> =>
    nodes.get(weldParent(state, weldOf(state, member)));
  for (const [member, node] of [...nodes].reverse()) {
    const [weld, parent] = [weldOf(state, member), parentOf(member)];
    if (parent) addScaled(parent.load, copy(new Vector(), node.load), -FIXED_BITS);
    addScaled(node.load, load(new Vector(), welds.data, weld + WELD.borne), -FIXED_BITS);
    const [size, strength] = [length(node.load), welds.get(weld, WELD.breakImpulse)];
    if (strength > 0 && size > strength) node.excess = multiplyDivide(size, 16, strength);
    if (parent) parent.below = Math.max(parent.below, node.below, node.excess);
  }
  const broken: BodyRow[] = [];
  for (const [member, node] of nodes) {
    node.above = Math.max(parentOf(member)?.above ?? 0, parentOf(member)?.excess ?? 0);
    if (node.excess > node.below && node.excess >= node.above) broken.push(member);
  }
  for (const [member, node] of keeps && broken.length === 0 ? nodes : []) {
    const weld = weldOf(state, member);
    store(welds.edit(weld), weld + WELD.borne, node.load);
    state.strainedWelds.add(weld);
  }
  return broken;
}

function breakAll(state: MergeState, bodies: readonly BodyRow[]): boolean {
  for (const body of bodies) split(state, body, 'impact');
  return bodies.length > 0;
}

/**
 * Breaks the welds that could not bear a call that gives a body an impulse, and its root the motion `twist`. Says whether there
 * were any. The body must not have merged by itself.
 */
export function breakUnderCall(state: MergeState, body: BodyRow, twist: Twist, impulse?: Wrench): boolean {
  const { engine } = state;
  const root = engine.rootOf(body);
  const center = totalCenterOf(new Vector(), engine, root);
  const needOf = (member: BodyRow): Vector => {
    const place = centerOf(new Vector(), engine, member);
    const before = twistAt(new Twist(), engine, root, place).linear;
    const { linear } = shiftTwist(copyTwist(new Twist(), twist), subtract(place, place, center));
    const need = momentumOf(engine, member, subtract(linear, linear, before));
    if (impulse && member === body) addScaled(need, negate(linear, impulse.linear.mantissa), impulse.linear.exponent);
    return need;
  };
  return breakAll(state, findBroken(state, branchOf(state, body), needOf, true));
}

/** Takes from `need` what a contact gives a body in this tick. One that steps pass by goes on bearing what it did. */
function subtractContact(need: Vector, engine: Engine, contact: ContactRow, body: BodyRow): void {
  const { manifolds, contacts } = engine;
  const sign = engine.bodyB(contact) === body ? -1 : 1;
  const roots = [engine.rootOf(engine.bodyA(contact)), engine.rootOf(engine.bodyB(contact))];
  if (roots[0] === roots[1] || isSensorContact(engine, contact)) return;
  const [impulse, normal] = [new Vector(), new Vector()];
  const isImmovable = roots.every((root) => engine.typeOf(root) !== DYNAMIC);
  if (isIdle(engine, contact) && !isImmovable) {
    for (const touch of isSolidTouch(engine, contact) ? touchesAt(engine, contact, body) : [])
      addScaled(
        need,
        scaleByRatio(impulse, touch.impulse, -engine.substeps, 1),
        touch.massExponent - MASS_BITS - FIXED_BITS,
      );
    return;
  }
  for (let index = 0; index < manifoldCountOf(engine, contact); index++) {
    const manifold = contacts.link(contact, CONTACT.firstManifold) + index * MANIFOLD.stride;
    const constraint = constraintOf(engine, contact, index);
    load(normal, manifolds.data, manifold + MANIFOLD.normal);
    if (isImmovable) {
      // Nothing stops a kinematic body.
      const speed = closingSpeed(engine, contact, manifold);
      if (speed > 0 && willTouch(engine, contact, speed))
        addScaled(need, scaleByRatio(normal, normal, sign, 1), MAX_BITS);
    } else if (constraint !== 0) {
      moveAlong(impulse, meanFrictionOf(impulse, engine, constraint), normal, normalImpulseOf(engine, constraint));
      scaleByRatio(impulse, impulse, sign * engine.substeps, 1);
      addScaled(need, impulse, massExponentOf(engine, constraint) - MASS_BITS - FIXED_BITS);
    }
  }
}

/** What a welded body needs from its welds, by the solve that has just ended. */
function needInStep(engine: Engine, body: BodyRow): Vector {
  const { bodies, forces, tickRate } = engine;
  const root = engine.rootOf(body);
  const solverBody = solverBodyOf(engine, root);
  const change = engine.gravity(new Vector());
  scaleByRatio(change, change, -bodies.get(body, BODY.gravityScale), (tickRate * FIXED_ONE) / TO_VELOCITY);
  if (solverBody !== 0) {
    const arm = load(new Vector(), bodies.data, body + BODY.localCenterOfMass);
    subtract(
      arm,
      transformPoint(arm, localPoseOf(engine, body), arm),
      load(new Vector(), bodies.data, root + BODY.totalCenter),
    );
    const rotation = loadQuaternion(new Quaternion(), engine.solver.solverBodies, solverBody + SOLVER_BODY.rotation);
    const after = shiftTwist(
      solvedTwist(new Twist(), engine, solverBody),
      rotate(arm, setAxes(new Axes(), rotation), arm),
    );
    subtract(change, add(change, change, after.linear), twistOf(new Twist(), engine, body).linear);
  }
  const need = momentumOf(engine, body, change);
  const { linear } = loadForce(new Wrench(), engine, forces.find(engine.idOf(body)));
  addScaled(need, scaleByRatio(change, linear.mantissa, -1, tickRate), linear.exponent);
  for (const contact of contactsOf(engine, body)) subtractContact(need, engine, contact, body);
  return need;
}

/** Breaks the welds that the solve which has just ended overloads, and says whether there were any. */
export function breakOverloadedWelds(state: MergeState): boolean {
  const { engine, welds, strainedWelds } = state;
  const { bodies, forces, near } = engine;
  const tops = new Set<BodyRow>();
  const note = (body: BodyRow): void => {
    if (!isAutomaticChild(state, body) && engine.rootOf(body) !== body) tops.add(branchOf(state, body));
  };
  for (const root of engine.awakeBodies.current().toArray())
    if (bodies.link(root, BODY.firstWeld) !== 0) tops.add(root);
  for (let at = 0; at < near.end; at += NEAR.stride)
    for (let side = 0; side < 2; side++) note(near.data[at + NEAR.bodyA + side]);
  for (const force of engine.pendingForces.current().toArray()) note(bodies.find(forces.get(force, FORCE.bodyId)));
  const strained = strainedWelds.current().toArray();
  for (const weld of strained) note(bodies.find(welds.get(weld, WELD.childId)));
  const needOf = (member: BodyRow): Vector => needInStep(engine, member);
  const broken = bodies.sorted([...tops]).flatMap((top) => findBroken(state, top, needOf, false));
  if (breakAll(state, broken)) return true;
  for (const weld of strained) {
    store(welds.edit(weld), weld + WELD.borne, ZERO);
    strainedWelds.delete(weld);
  }
  return false;
}
