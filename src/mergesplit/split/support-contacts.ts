// The free-body diagram of one child: its weight, and a support contact for each manifold in which it touches another
// body, with the forces that the last solve, or the merge, left there.

import { contactOfEdge, firstContactEdge, nextContactEdge } from '../../engine/bodies/contact-edges.js';
import { centerOf, poseOf } from '../../engine/bodies/motion.js';
import { otherBody } from '../../engine/collision/contacts.js';
import { type Manifold, newManifolds, POINT_WIDTH } from '../../engine/collision/manifold/manifold.js';
import { firstPatch, nextPatch } from '../../engine/collision/manifold/warm-start.js';
import { recallManifold } from '../../engine/collision/recall.js';
import { ShapePair } from '../../engine/collision/shape-pair.js';
import { CONTACT_CONSTRAINT } from '../../engine/constraints/contact/layout.js';
import { pairFriction } from '../../engine/constraints/contact/pair.js';
import { constraintOf, meanFrictionOf, pointImpulseOf, rescaled } from '../../engine/constraints/contact/store.js';
import type { Engine } from '../../engine/engine.js';
import type { BodyRow, ContactRow, PatchRow } from '../../engine/tables.js';
import { BODY, CONTACT, DYNAMIC, GEOMETRY, MAX_POINTS, PATCH } from '../../engine/tables.js';
import { Pose, rotate, unrotate } from '../../fixed/pose.js';
import { bitLength, FIXED_ONE, shift, twoTo, UNIT_ONE } from '../../fixed/rounding.js';
import {
  add,
  capLength,
  copy,
  crossFixed,
  dotUnit,
  length,
  load,
  negate,
  scaleByRatio,
  shiftBy,
  store,
  subtract,
  taxicabLength,
  Vector,
} from '../../fixed/vector.js';
import { divide, multiplyDivide, multiplyFixed } from '../../fixed/wide.js';
import { IntList } from '../../state/arrays.js';
import { heapSort } from '../../state/ordered-rows.js';
import { isAutomaticChild } from '../groups/clusters.js';
import type { MergeState } from '../state.js';
import { MAX_FREE_PINNING, SQUARE_COSINE } from '../tuning.js';
import { FIRM, FREE, liesAsRubble, MERGED } from './rubble.js';

/** A larger coefficient would overflow the products of the equilibrium test. */
const MAX_FRICTION_COEFFICIENT = 8 * FIXED_ONE;
/** In half reaches. Only a point that hovers over the body lies further out. */
const MAX_ARM = 3 * FIXED_ONE;

/** Within the range of a patch's columns. */
const MAX_STORED = twoTo(41);

const recalled = newManifolds();
const recalledPair = new ShapePair();
const term = new Vector();
const firstSide = new Vector();
const secondSide = new Vector();

/** The child that feels it. */
interface Owner {
  readonly body: BodyRow;
  readonly center: Vector;
  readonly halfReach: number;
  readonly rootPose: Pose;
}

class Point {
  /** From the centre of mass, in units of half the body's reach. */
  readonly arm = new Vector();
  normalForce = 0;
  /** Whether it is near enough to take load. */
  isNear = false;
}

/** One manifold as a child feels it: where it is, its forces on the child, and what is on its other side. In world axes. */
export class SupportContact {
  patch: PatchRow = 0;
  other: BodyRow = 0;
  kind = FIRM;
  private isSideB = false;
  /** The forces are impulses in a sub-step, in m/s on a mass of 2^exponent units. */
  exponent = 0;
  readonly normal = new Vector();
  readonly points = Array.from({ length: MAX_POINTS }, () => new Point());
  pointCount = 0;
  /** Whether it touches over an area, and so passes on a tower's leverage. */
  isFace = false;
  /** Whether the child's own shape there is one that can roll. */
  isRound = false;
  /** The sum over the points, and that which it had when it merged. */
  normalForce = 0;
  mergedNormalForce = 0;
  readonly friction = new Vector();
  frictionCoefficient = 0;

  /** Takes the forces from a solved constraint, or from the patch if that is 0. Says whether any point is near. */
  read(state: MergeState, owner: Owner, contact: ContactRow, patch: PatchRow, constraint: number): boolean {
    const { engine } = state;
    const { data } = engine.patches;
    this.patch = patch;
    this.other = otherBody(engine, contact, owner.body);
    this.isSideB = engine.bodyB(contact) === owner.body;
    this.kind = this.findKind(state, owner.body, constraint);
    this.mergedNormalForce = constraint === 0 ? data[patch + PATCH.mergedNormalImpulse] : 0;
    if (constraint === 0) {
      this.exponent = data[patch + PATCH.massExponent] | 0;
      load(this.friction, data, patch + PATCH.frictionImpulse);
      if (data[patch + PATCH.isInner] !== 0) rotate(this.friction, owner.rootPose.axes, this.friction);
    } else {
      this.exponent = engine.solver.records[constraint + CONTACT_CONSTRAINT.massExponent] | 0;
      meanFrictionOf(this.friction, engine, constraint);
    }
    if (!this.isSideB) negate(this.friction, this.friction);
    const frictionA = engine.geometries.get(engine.contacts.link(contact, CONTACT.geometryA), GEOMETRY.friction);
    const frictionB = engine.geometries.get(engine.contacts.link(contact, CONTACT.geometryB), GEOMETRY.friction);
    this.frictionCoefficient = Math.min(pairFriction(frictionA, frictionB), MAX_FRICTION_COEFFICIENT);
    return this.readPoints(engine, owner, recallManifold(recalled, recalledPair, engine, contact, patch), constraint);
  }

  /** Writes the forces back to the patch. */
  save({ patches }: Engine, { rootPose }: Owner): void {
    const { patch } = this;
    const data = patches.edit(patch);
    const exponent = this.exponent - patches.link(patch, PATCH.massExponent);
    for (let index = 0; index < this.pointCount; index++)
      data[patch + PATCH.normalImpulses + index] = Math.min(
        rescaled(this.points[index].normalForce, exponent),
        MAX_STORED,
      );
    (this.isSideB ? copy : negate)(term, this.friction);
    if (data[patch + PATCH.isInner] !== 0) unrotate(term, rootPose.axes, term);
    store(data, patch + PATCH.frictionImpulse, capLength(shiftBy(term, term, Math.min(exponent, 20)), MAX_STORED));
  }

  changeUnit(exponent: number, maxNormalForce: number): void {
    const change = this.exponent - exponent;
    this.exponent = exponent;
    shiftBy(this.friction, this.friction, change);
    this.mergedNormalForce = Math.min(rescaled(this.mergedNormalForce, change), maxNormalForce);
    this.normalForce = 0;
    for (let index = 0; index < this.pointCount; index++) {
      this.points[index].normalForce = shift(this.points[index].normalForce, twoTo(change));
      this.normalForce += this.points[index].normalForce;
    }
  }

  private findKind(state: MergeState, body: BodyRow, constraint: number): number {
    const { engine } = state;
    const otherRoot = engine.rootOf(this.other);
    if (constraint === 0 && isAutomaticChild(state, this.other)) return MERGED;
    if (otherRoot === engine.rootOf(body)) return FIRM;
    // A wall that a free group has been pushed against is no support that it was seen to rest on.
    const isNew = constraint !== 0 && engine.patches.get(this.patch, PATCH.mergedNormalImpulse) === 0;
    return engine.typeOf(otherRoot) === DYNAMIC || isNew ? FREE : FIRM;
  }

  private readPoints(engine: Engine, owner: Owner, manifold: Manifold, constraint: number): boolean {
    const { slop, poseB, shapeA, shapeB } = recalledPair;
    let isAnyNear = false;
    let touchingCount = 0;
    this.pointCount = manifold.count;
    this.normalForce = 0;
    for (let index = 0; index < manifold.count; index++) {
      const point = this.points[index];
      point.normalForce =
        constraint === 0
          ? engine.patches.get(this.patch, PATCH.normalImpulses + index)
          : pointImpulseOf(engine, constraint, index);
      point.isNear = point.normalForce > 0 || manifold.separation(index) <= slop;
      if (!point.isNear) continue;
      isAnyNear = true;
      if (manifold.separation(index) <= slop >> 3) touchingCount++;
      this.normalForce += point.normalForce;
      subtract(term, add(term, load(term, manifold.points, index * POINT_WIDTH), poseB.position), owner.center);
      capLength(scaleByRatio(point.arm, term, FIXED_ONE, owner.halfReach), MAX_ARM);
    }
    this.isFace = touchingCount >= 3 && isBroad(manifold, shapeB.outerRadius);
    this.isRound = (this.isSideB ? shapeB : shapeA).rollingRadius > 0;
    if (this.isSideB) copy(this.normal, manifold.normal);
    else negate(this.normal, manifold.normal);
    return isAnyNear;
  }
}

/** Whether some three points of a manifold span a sixteenth of the square of the smaller shape's radius. */
function isBroad({ points, count }: Manifold, radius: number): boolean {
  for (let first = 1; first < count; first++) {
    for (let second = first + 1; second < count; second++) {
      crossFixed(term, sideOf(firstSide, points, first, radius), sideOf(secondSide, points, second, radius));
      if (length(term) > FIXED_ONE / 8) return true;
    }
  }
  return false;
}

function sideOf(out: Vector, points: Float64Array, index: number, radius: number): Vector {
  subtract(out, load(out, points, index * POINT_WIDTH), load(term, points, 0));
  return scaleByRatio(out, out, FIXED_ONE, radius);
}

/** All the forces on a body add up to under 2^FORCE_BITS, which keeps the equilibrium test's products exact. */
const FORCE_BITS = 22;
export const FULL_STRENGTH = twoTo(FORCE_BITS + 2);
const WEIGHT_BITS = 8;
/** Force units that rounding may leave over. */
const ROUNDING = 16;
const ANY_TILT = Number.MAX_SAFE_INTEGER;

/** In support contacts. A kernel has no more, and leaves a child that needs more to the TypeScript. */
const FIRST_ROOM = 24;

const contacts = new IntList<ContactRow>();

/** Lists in id order those of a body's contacts that have a patch. */
function listContacts(engine: Engine, body: BodyRow): void {
  contacts.length = 0;
  for (let edge = firstContactEdge(engine, body); edge !== 0; edge = nextContactEdge(engine, edge)) {
    const contact = contactOfEdge(engine, edge);
    if (firstPatch(engine, contact) !== 0) contacts.push(contact);
  }
  heapSort(engine.contacts, contacts.items, contacts.length);
}

/** All the support contacts of one child, in world axes. Forces share one unit, which is chosen for each body. */
export class SupportSet {
  readonly list = Array.from({ length: FIRST_ROOM }, () => new SupportContact());
  count = 0;
  body: BodyRow = 0;
  readonly rootPose = new Pose();
  readonly center = new Vector();
  /** Forces are impulses on a mass of 2^exponent. */
  exponent = 0;
  /** m: the unit of arms. */
  halfReach = 0;
  readonly down = new Vector();
  /** Its own; and with all that lies on it. */
  weight = 0;
  borneWeight = 0;
  /** What lies on it, less the most of any blow. */
  private pinningWeight = 0;
  minFrictionCoefficient = 0;
  /** Whether it lies askew among other bodies, as rocks do and as crates and bricks do not. */
  isRubble = false;

  /** `apparentGravity` is in m/s² along `down`. The forces are those of this pass's solve where it has any. */
  survey(state: MergeState, body: BodyRow, down: Vector, apparentGravity: number): this {
    const { engine } = state;
    this.body = body;
    this.count = 0;
    this.halfReach = Math.max(engine.bodies.link(body, BODY.reach) >> 1, 1);
    centerOf(this.center, engine, body);
    copy(this.down, down);
    poseOf(this.rootPose, engine, engine.rootOf(body));
    listContacts(engine, body);
    for (let at = 0; at < contacts.length; at++) {
      const contact = contacts.items[at];
      for (let patch = firstPatch(engine, contact), index = 0; patch !== 0; patch = nextPatch(engine, patch)) {
        if (this.count === this.list.length) this.lengthenList();
        if (this.list[this.count].read(state, this, contact, patch, constraintOf(engine, contact, index++)))
          this.count++;
      }
    }
    this.shareUnit(engine, apparentGravity);
    this.sumUp();
    this.findSpreadFaces();
    this.isRubble = liesAsRubble(this);
    return this;
  }

  /** Whether the other body lies on this one. */
  liesOn({ kind, normal }: SupportContact): boolean {
    return kind !== FIRM && dotUnit(this.down, normal) > SQUARE_COSINE;
  }

  standsOn({ normal }: SupportContact): boolean {
    return dotUnit(this.down, normal) < -SQUARE_COSINE;
  }

  /** The weight of the lighter of a support contact's two bodies. */
  lesserWeight({ bodies }: Engine, { other }: SupportContact): number {
    const mass = bodies.get(this.body, BODY.mass);
    return multiplyDivide(this.weight, Math.min(bodies.get(other, BODY.mass), mass), mass);
  }

  /** The tangent of the tilt past which rubble may slide as a whole, which no test of one body shows. */
  get avalancheTilt(): number {
    return this.isRubble ? this.minFrictionCoefficient : ANY_TILT;
  }

  /** A force that may be left unbalanced. Rubble shifts by a hair under it and is wedged again, above all where it is buried. */
  get tolerance(): number {
    const min = shift(this.borneWeight, 1 / 128) + ROUNDING;
    if (!this.isRubble) return min;
    const pinning = shift(this.pinningWeight, 1 / 2) + shift(this.weight, 1 / 8);
    return min + multiplyFixed(pinning, Math.min(this.minFrictionCoefficient, FIXED_ONE));
  }

  /** The part of a support contact's force that is along the apparent gravity. */
  downForceOf({ normal, normalForce, friction }: SupportContact): number {
    return shift(dotUnit(this.down, normal) * normalForce, 1 / UNIT_ONE) + dotUnit(friction, this.down);
  }

  private lengthenList(): void {
    this.list.push(new SupportContact());
  }

  private shareUnit({ bodies, substepRate }: Engine, apparentGravity: number): void {
    const mass = bodies.get(this.body, BODY.mass);
    const weightExponent = bitLength(mass) - WEIGHT_BITS;
    const weight = multiplyDivide(
      divide(apparentGravity * twoTo(WEIGHT_BITS), substepRate),
      mass,
      twoTo(bitLength(mass)),
    );
    let top = bitLength(weight) + weightExponent;
    for (let index = 0; index < this.count; index++) {
      const { normalForce, friction, exponent } = this.list[index];
      const size = normalForce + taxicabLength(friction);
      if (size > 0) top = Math.max(top, bitLength(size) + exponent);
    }
    const exponent = top + bitLength(this.count) - FORCE_BITS;
    this.exponent = exponent;
    this.weight = shift(weight, twoTo(weightExponent - exponent));
    for (let index = 0; index < this.count; index++) this.list[index].changeUnit(exponent, FULL_STRENGTH);
  }

  /** The legs of a stool pass on leverage together, as a face does. */
  private findSpreadFaces(): void {
    const { list, count } = this;
    for (let first = 0; first < count; first++) {
      if (list[first].kind !== MERGED) continue;
      for (let second = first + 1; second < count; second++)
        if (list[first].other === list[second].other) list[first].isFace = list[second].isFace = true;
    }
  }

  private sumUp(): void {
    this.borneWeight = this.weight;
    this.pinningWeight = 0;
    this.minFrictionCoefficient = MAX_FRICTION_COEFFICIENT;
    for (let index = 0; index < this.count; index++) {
      const support = this.list[index];
      const carried = this.liesOn(support) ? Math.max(this.downForceOf(support), 0) : 0;
      this.borneWeight += carried;
      this.pinningWeight += support.kind === FREE ? Math.min(carried, MAX_FREE_PINNING * this.weight) : carried;
      if (support.normalForce > 0)
        this.minFrictionCoefficient = Math.min(this.minFrictionCoefficient, support.frictionCoefficient);
    }
  }
}
