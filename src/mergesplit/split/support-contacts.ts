// One patch of contact, as a child feels it: where it is, what it pushes with, and what is on its other side.
import { otherBody } from '../engine/collision/contacts.js';
import { type Manifold, POINT_WIDTH } from '../engine/collision/manifold/manifold.js';
import { recalledPair, recallManifold } from '../engine/collision/recall.js';
import { pairFriction } from '../engine/constraints/contact/context.js';
import { CONSTRAINT } from '../engine/constraints/contact/layout.js';
import { meanFrictionOf, pointImpulseOf, rescaled } from '../engine/constraints/contact/store.js';
import type { Engine } from '../engine/engine.js';
import { CONTACT, DYNAMIC, GEOMETRY, MAX_POINTS, PATCH } from '../engine/tables.js';
import { type Pose, rotate, unrotate } from '../fixed/pose.js';
import { FIXED_ONE, shift, twoTo } from '../fixed/rounding.js';
import { otherBody } from '../../engine/collision/contacts.js';
import { type Manifold, POINT_WIDTH } from '../../engine/collision/manifold.js';
import { recalledPair, recallManifold } from '../../engine/collision/recall.js';
import type { Engine } from '../../engine/engine.js';
import { pairFriction } from '../../engine/solver/contact-site.js';
import { CONSTRAINT } from '../../engine/solver/memory.js';
import { meanFrictionOf, pointImpulseOf, rescaled } from '../../engine/solver/results.js';
import { CONTACT, DYNAMIC, GEOMETRY, MAX_POINTS, PATCH } from '../../engine/tables.js';
import { type Pose, rotate, unrotate } from '../../fixed/pose.js';
import { FIXED_ONE, shift, twoTo } from '../../fixed/rounding.js';
import {
  add,
  capLength,
  copy,
  crossFixed,
  length,
  load,
  negate,
  scaleByRatio,
  shiftBy,
  store,
  subtract,
  Vector,
} from '../../fixed/vector.js';
import { isAutomaticChild } from '../groups/clusters.js';
import type { MergeState } from '../state.js';

/** What a child bears on: its parent or something immovable, which bears any load; another child; or a free body. */
export const [FIRM, MERGED, FREE] = [0, 1, 2];

export const MAX_GRIP = 8 * FIXED_ONE;
/** In half reaches. Only a point that hovers over the body lies further out. */
const MAX_ARM = 3 * FIXED_ONE;

/** Within the range of a patch's columns. */
const MAX_STORED = twoTo(41);

const term = new Vector();
const firstSide = new Vector();
const secondSide = new Vector();

/** The child that feels it. */
export interface Bearer {
  readonly body: number;
  readonly center: Vector;
  readonly halfReach: number;
  readonly rootPose: Pose;
}

class Point {
  /** From the centre of mass, in units of half the body's reach. */
  readonly arm = new Vector();
  pressure = 0;
  /** Whether it is near enough to take load. */
  isNear = false;
}

/** In world axes. The forces are those on the child. */
export class Bearing {
  patch = 0;
  other = 0;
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
  pressure = 0;
  mergedPressure = 0;
  readonly friction = new Vector();
  /** The coefficient of friction. */
  grip = 0;

  /** Takes the forces from a solved constraint, or from the patch if that is 0. Says whether any point is near. */
  read(state: MergeState, bearer: Bearer, contact: number, patch: number, constraint: number): boolean {
    const { engine } = state;
    const { data } = engine.patches;
    this.patch = patch;
    this.other = otherBody(engine, contact, bearer.body);
    this.isSideB = engine.bodyB(contact) === bearer.body;
    this.kind = this.findKind(state, bearer.body, constraint);
    this.mergedPressure = constraint === 0 ? data[patch + PATCH.mergedNormalImpulse] : 0;
    if (constraint === 0) {
      this.exponent = data[patch + PATCH.massExponent] | 0;
      load(this.friction, data, patch + PATCH.frictionImpulse);
      if (data[patch + PATCH.isInner] !== 0) rotate(this.friction, bearer.rootPose.axes, this.friction);
    } else {
      this.exponent = engine.solver.rows[constraint + CONSTRAINT.massExponent] | 0;
      copy(this.friction, meanFrictionOf(engine, constraint));
    }
    if (!this.isSideB) negate(this.friction, this.friction);
    const frictionA = engine.geometries.get(engine.contacts.link(contact, CONTACT.geometryA), GEOMETRY.friction);
    const frictionB = engine.geometries.get(engine.contacts.link(contact, CONTACT.geometryB), GEOMETRY.friction);
    this.grip = Math.min(pairFriction(frictionA, frictionB), MAX_GRIP);
    return this.readPoints(engine, bearer, recallManifold(engine, contact, patch), constraint);
  }

  /** Writes the forces back to the patch. */
  save({ patches }: Engine, { rootPose }: Bearer): void {
    const { patch } = this;
    const data = patches.edit(patch);
    const exponent = this.exponent - patches.link(patch, PATCH.massExponent);
    for (let index = 0; index < this.pointCount; index++)
      data[patch + PATCH.normalImpulses + index] = Math.min(
        rescaled(this.points[index].pressure, exponent),
        MAX_STORED,
      );
    (this.isSideB ? copy : negate)(term, this.friction);
    if (data[patch + PATCH.isInner] !== 0) unrotate(term, rootPose.axes, term);
    store(data, patch + PATCH.frictionImpulse, capLength(shiftBy(term, term, Math.min(exponent, 20)), MAX_STORED));
  }

  changeUnit(exponent: number, mostPressure: number): void {
    const change = this.exponent - exponent;
    this.exponent = exponent;
    shiftBy(this.friction, this.friction, change);
    this.mergedPressure = Math.min(rescaled(this.mergedPressure, change), mostPressure);
    this.pressure = 0;
    for (let index = 0; index < this.pointCount; index++) {
      this.points[index].pressure = shift(this.points[index].pressure, twoTo(change));
      this.pressure += this.points[index].pressure;
    }
  }

  private findKind(state: MergeState, body: number, constraint: number): number {
    const { engine } = state;
    const otherRoot = engine.rootOf(this.other);
    if (constraint === 0 && isAutomaticChild(state, this.other)) return MERGED;
    if (otherRoot === engine.rootOf(body)) return FIRM;
    // A wall that a free group has been pushed against is no support that it was seen to rest on.
    const isNew = constraint !== 0 && engine.patches.get(this.patch, PATCH.mergedNormalImpulse) === 0;
    return engine.typeOf(otherRoot) === DYNAMIC || isNew ? FREE : FIRM;
  }

  private readPoints(engine: Engine, bearer: Bearer, manifold: Manifold, constraint: number): boolean {
    const { slop, poseB, shapeA, shapeB } = recalledPair;
    let isAnyNear = false;
    let touchingCount = 0;
    this.pointCount = manifold.count;
    this.pressure = 0;
    for (let index = 0; index < manifold.count; index++) {
      const point = this.points[index];
      point.pressure =
        constraint === 0
          ? engine.patches.get(this.patch, PATCH.normalImpulses + index)
          : pointImpulseOf(engine, constraint, index);
      point.isNear = point.pressure > 0 || manifold.separation(index) <= slop;
      if (!point.isNear) continue;
      isAnyNear = true;
      if (manifold.separation(index) <= slop >> 3) touchingCount++;
      this.pressure += point.pressure;
      subtract(term, add(term, load(term, manifold.points, index * POINT_WIDTH), poseB.position), bearer.center);
      capLength(scaleByRatio(point.arm, term, FIXED_ONE, bearer.halfReach), MAX_ARM);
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
