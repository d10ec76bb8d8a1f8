// Whether one body's supports can hold it, if they stay where they are.
//
// It is a small contact problem of its own: find forces within the friction cones that cancel the load, by projected
// Gauss-Seidel, starting from those that the body has now. Units are those of bearings.ts.
import { clamp, FIXED_ONE, roundFixed } from '../../fixed/rounding.js';
import {
  add,
  copy,
  crossFixed,
  crossUnit,
  dotUnit,
  moveAlong,
  perpendicular,
  scaleByRatio,
  shiftBy,
  store,
  Vector,
  ZERO,
} from '../../fixed/vector.js';
import { divide, hypotenuse } from '../../fixed/wide.js';
import { grown } from '../../state/arrays.js';
import { layout } from '../../state/schema.js';
import type { Bearing } from './support-contacts.js';

const WRENCH = 6;
/** Three rows for a point: its normal, then two tangents. */
const FOOT = layout({
  rows: 3 * WRENCH,
  normalStep: 1,
  tangentStep: 1,
  grip: 1,
  least: 1,
  most: 1,
  firstForces: 3,
  forces: 3,
});
const MAX_SWEEPS = 48;
/** Progress is judged over this many. */
const SWEEPS_A_ROUND = 4;

const direction = new Vector();
const firstTangent = new Vector();
const secondTangent = new Vector();
const force = new Vector();
const moment = new Vector();

export class Footing {
  private feet = new Float64Array(16 * FOOT.stride);
  private feetEnd = 0;
  /** What the forces that the body has now leave over. */
  readonly force = new Vector();
  readonly torque = new Vector();
  private readonly left = new Float64Array(WRENCH);

  clear(): void {
    this.feetEnd = 0;
    copy(this.force, ZERO);
    copy(this.torque, ZERO);
  }

  /** Adds the forces of a bearing to the load. Its friction is shared among its points as its pressure is. */
  addLoad({ points, pointCount, normal, friction, pressure }: Bearing): void {
    for (let index = 0; index < pointCount && pressure > 0; index++) {
      const point = points[index];
      if (point.pressure === 0) continue;
      moveAlong(force, scaleByRatio(force, friction, point.pressure, pressure), normal, point.pressure);
      add(this.force, this.force, force);
      add(this.torque, this.torque, crossFixed(moment, point.arm, force));
    }
  }

  /** Lets each near point of a bearing push with anything from the share `leastShare` of its force now, up to `most`. Unless it `grips`, its friction stays as it is. */
  addFeet(bearing: Bearing, leastShare: number, most: number, grips = true): void {
    const { points, pointCount, normal, friction, pressure } = bearing;
    crossUnit(secondTangent, normal, perpendicular(firstTangent, normal));
    this.feet = grown(this.feet, this.feetEnd + pointCount * FOOT.stride);
    const { feet } = this;
    for (let index = 0; index < pointCount; index++) {
      const point = points[index];
      if (!point.isNear) continue;
      const foot = this.feetEnd;
      this.feetEnd += FOOT.stride;
      const alongNormal = this.writeRow(foot, point.arm, normal);
      const alongFirst = this.writeRow(foot + WRENCH, point.arm, firstTangent);
      const alongSecond = this.writeRow(foot + 2 * WRENCH, point.arm, secondTangent);
      feet[foot + FOOT.normalStep] = divide(FIXED_ONE * FIXED_ONE, alongNormal);
      feet[foot + FOOT.tangentStep] = divide(FIXED_ONE * FIXED_ONE, Math.max(alongFirst, alongSecond));
      feet[foot + FOOT.grip] = grips ? bearing.grip : 0;
      feet[foot + FOOT.least] = roundFixed(point.pressure * leastShare);
      feet[foot + FOOT.most] = Math.max(most, point.pressure);
      scaleByRatio(force, grips ? friction : ZERO, point.pressure, Math.max(pressure, 1));
      feet[foot + FOOT.firstForces] = point.pressure;
      feet[foot + FOOT.firstForces + 1] = dotUnit(force, firstTangent);
      feet[foot + FOOT.firstForces + 2] = dotUnit(force, secondTangent);
    }
  }

  /** Whether the feet can cancel a load, on top of the forces that they have now, to within a tolerance. */
  holds(loadForce: Vector, loadTorque: Vector, tolerance: number): boolean {
    const { feet, left } = this;
    store(left, 0, loadForce);
    store(left, 3, loadTorque);
    for (let foot = 0; foot < this.feetEnd; foot += FOOT.stride)
      for (let row = 0; row < 3; row++) feet[foot + FOOT.forces + row] = feet[foot + FOOT.firstForces + row];
    let previous = 0;
    for (let sweep = 0; sweep <= MAX_SWEEPS; sweep++) {
      const size = hypotenuse(left[0], left[1], left[2]) + hypotenuse(left[3], left[4], left[5]);
      if (size <= tolerance) return true;
      if (sweep % SWEEPS_A_ROUND === 0) {
        // What no longer shrinks is the part of the load that nothing can bear.
        if (sweep > 0 && 16 * size > 15 * previous) return false;
        previous = size;
      }
      for (let foot = 0; foot < this.feetEnd; foot += FOOT.stride) this.press(foot);
    }
    return false;
  }

  /** Goes back to the first foot, to add others or to take the forces that `holds` has found, bearing by bearing. */
  rewind(): void {
    this.feetEnd = 0;
  }

  /** Gives a bearing the forces that were found for it, and returns by how much they changed. */
  takeForces(bearing: Bearing): number {
    const { feet } = this;
    const { points, pointCount, normal, friction } = bearing;
    let [first, second, change] = [0, 0, 0];
    bearing.pressure = 0;
    for (let index = 0; index < pointCount; index++) {
      if (!points[index].isNear) continue;
      const at = this.feetEnd + FOOT.forces;
      for (let row = 0; row < 3; row++)
        change += Math.abs(feet[at + row] - feet[this.feetEnd + FOOT.firstForces + row]);
      points[index].pressure = feet[at];
      bearing.pressure += feet[at];
      first += feet[at + 1];
      second += feet[at + 2];
      this.feetEnd += FOOT.stride;
    }
    moveAlong(friction, ZERO, perpendicular(firstTangent, normal), first);
    moveAlong(friction, friction, crossUnit(secondTangent, normal, firstTangent), second);
    return change;
  }

  /** Returns the row's squared length. */
  private writeRow(at: number, arm: Vector, unit: Vector): number {
    store(this.feet, at, shiftBy(direction, unit, -4));
    store(this.feet, at + 3, crossUnit(moment, arm, unit));
    return FIXED_ONE + roundFixed(moment.x * moment.x + moment.y * moment.y + moment.z * moment.z);
  }

  private press(foot: number): void {
    const { feet } = this;
    const pressure = clamp(this.wanted(foot, 0, FOOT.normalStep), feet[foot + FOOT.least], feet[foot + FOOT.most]);
    this.setForce(foot, 0, pressure);
    const limit = roundFixed(pressure * feet[foot + FOOT.grip]);
    const first = limit === 0 ? 0 : this.wanted(foot, 1, FOOT.tangentStep);
    const second = limit === 0 ? 0 : this.wanted(foot, 2, FOOT.tangentStep);
    const size = hypotenuse(first, second, 0);
    const share = size <= limit ? FIXED_ONE : divide(limit * FIXED_ONE, size);
    this.setForce(foot, 1, roundFixed(first * share));
    this.setForce(foot, 2, roundFixed(second * share));
  }

  private wanted(foot: number, row: number, stepField: number): number {
    const { feet, left } = this;
    let along = 0;
    for (let index = 0; index < WRENCH; index++) along += feet[foot + row * WRENCH + index] * left[index];
    return feet[foot + FOOT.forces + row] - roundFixed(roundFixed(along) * feet[foot + stepField]);
  }

  private setForce(foot: number, row: number, rowForce: number): void {
    const { feet, left } = this;
    const change = rowForce - feet[foot + FOOT.forces + row];
    feet[foot + FOOT.forces + row] = rowForce;
    for (let index = 0; index < WRENCH && change !== 0; index++)
      left[index] += roundFixed(feet[foot + row * WRENCH + index] * change);
  }
}
