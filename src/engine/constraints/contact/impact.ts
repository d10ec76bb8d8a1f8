// What an impact asks of a contact constraint. See solver/impacts.ts.

import { dotInterleaved, SCALAR } from '../../../fixed/lanes.js';
import { bitLength, clamp, FIXED_ONE, roundFixed, twoTo } from '../../../fixed/rounding.js';
import { scaleByRatio, Vector } from '../../../fixed/vector.js';
import { multiplyFixed, multiplyShift } from '../../../fixed/wide.js';
import type { SolverBodyRow } from '../solver-body.js';
import { SOLVER_BODY } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { normalSpeed, speedOf } from './jacobians.js';
import {
  ANGULAR,
  CONTACT_CONSTRAINT,
  FRICTION,
  firstPointOf,
  MAX_KEPT_SEPARATION,
  PART,
  POINT,
  pointsEndOf,
  rowsEndOf,
  TWIST,
} from './layout.js';
import { addToSums, clearImpulses } from './lifecycle.js';
import { worldImpulse } from './store.js';

const friction = new Vector();

/** m. Shapes touch that are this near, which is more than rounding leaves between them. */
export const TOUCH_DISTANCE = 8;

/**
 * m. See `isNearAt`.
 * @inline
 */
export function nearDistanceOf(slop: number): number {
  return Math.max(slop >> 4, 16);
}

/** The separation at a time within the sub-step, of a point that closes at this speed. */
export function separationAt(records: Float64Array, point: number, closing: number, time: number): number {
  return records[point + POINT.separation] - multiplyFixed(closing, time);
}

/** Whether it is then near enough to be struck with another on its face, so that what lands flat bounces flat. */
export function isNearAt(
  { records, substepRate }: SolverMemory,
  constraint: number,
  point: number,
  closing: number,
  time: number,
): boolean {
  const slop = records[constraint + CONTACT_CONSTRAINT.slop];
  return separationAt(records, point, closing, time) <= nearDistanceOf(slop) * substepRate;
}

/** A copy with no impulses, alone in a block. `solver.records` may be a new array afterwards. */
export function copyContactConstraint(solver: SolverMemory, constraint: number): number {
  const width = pointsEndOf(solver.records, constraint) - constraint;
  const copy = copyLane(solver, constraint, width);
  for (let at = copy + CONTACT_CONSTRAINT.friction; at <= copy + CONTACT_CONSTRAINT.rolling; at += SCALAR) {
    const part = solver.records[at] | 0;
    if (part === 0) continue;
    const copiedPart = copyLane(solver, part, at === copy + CONTACT_CONSTRAINT.twist ? TWIST.stride : FRICTION.stride);
    solver.records[at] = copiedPart;
  }
  const { records } = solver;
  records[copy + CONTACT_CONSTRAINT.original] = constraint;
  records[copy + CONTACT_CONSTRAINT.run] = copy;
  records[copy + CONTACT_CONSTRAINT.pointsEnd] = copy + width;
  records[copy + CONTACT_CONSTRAINT.rowCount] = (width - CONTACT_CONSTRAINT.stride) / POINT.stride;
  records[copy + CONTACT_CONSTRAINT.minImpactSpeed] = records[copy + CONTACT_CONSTRAINT.birth] = 0;
  records[copy + CONTACT_CONSTRAINT.sinkingSeparation] = -MAX_KEPT_SEPARATION;
  clearImpulses(records, copy);
  return copy;
}

/** The other lanes are left as zeros, which do nothing. */
function copyLane(solver: SolverMemory, source: number, width: number): number {
  const copy = solver.claimBlock(width);
  const { records } = solver;
  records.fill(0, copy, copy + width);
  for (let at = 0; at < width; at += SCALAR) records[copy + at] = records[source + at];
  return copy;
}

/** Counts a share of a copy's impulses as borne by its original. */
export function addImpactSums(records: Float64Array, copy: number, share: number): void {
  const normal = multiplyFixed(records[copy + CONTACT_CONSTRAINT.normalImpulse] * records[copy + PART.boost], share);
  if (normal === 0) return;
  worldImpulse(friction, records, copy, records[copy + CONTACT_CONSTRAINT.friction] | 0, FRICTION.impulse1);
  addToSums(
    records,
    records[copy + CONTACT_CONSTRAINT.original] | 0,
    normal,
    scaleByRatio(friction, friction, share, FIXED_ONE),
  );
}

/** Σ λ J v over all of a constraint's equations, for the velocities `moved`, on a mass of 2^unit. */
export function contactPower(solver: SolverMemory, constraint: number, unit: number): number {
  const { records } = solver;
  const exponent = (records[constraint + CONTACT_CONSTRAINT.massExponent] | 0) - unit;
  let power = 0;
  for (
    let point = firstPointOf(constraint);
    point < records[constraint + CONTACT_CONSTRAINT.pointsEnd];
    point += POINT.stride
  )
    power += powerIn(
      records,
      constraint,
      exponent,
      records[point + POINT.impulse],
      normalSpeed(solver, constraint, point),
    );
  const twist = records[constraint + CONTACT_CONSTRAINT.twist] | 0;
  if (twist !== 0)
    power += powerIn(
      records,
      twist,
      exponent,
      records[twist + TWIST.impulse],
      speedOf(solver, constraint, 0, twist + TWIST.angular),
    );
  for (let kind = 0; kind < 2; kind++) {
    const part = records[constraint + (kind === 0 ? CONTACT_CONSTRAINT.friction : CONTACT_CONSTRAINT.rolling)] | 0;
    if (part === 0) continue;
    for (let row = 0; row < 2; row++) {
      const at = part + row * (FRICTION.linear2 - FRICTION.linear1);
      const belt = solver.hasBelts ? records[part + FRICTION.beltSpeeds + row * SCALAR] : 0;
      const speed = speedOf(solver, constraint, at + FRICTION.linear1, at + FRICTION.angular1) + belt;
      power += powerIn(records, part, exponent, records[part + FRICTION.impulse1 + row * SCALAR], speed);
    }
  }
  return power;
}

function powerIn(records: Float64Array, part: number, exponent: number, impulse: number, speed: number): number {
  const scale = twoTo(clamp(exponent + bitLength(records[part + PART.boost]) - 1, -52, -14) | 0);
  return multiplyShift(impulse, speed, scale);
}

/** C ← C + J v, where only `body` moves, by its `moved`. */
export function moveSide(
  records: Float64Array,
  constraint: number,
  solverBodies: Float64Array,
  body: SolverBodyRow,
): void {
  const isA = records[constraint + CONTACT_CONSTRAINT.bodyA] === body;
  const moved = body + SOLVER_BODY.moved;
  const linear = (isA ? -1 : 1) * dotWithBody(records, constraint + CONTACT_CONSTRAINT.linear, solverBodies, moved);
  for (let point = firstPointOf(constraint); point < rowsEndOf(records, constraint); point += POINT.stride) {
    const angular = dotWithBody(
      records,
      point + (isA ? ANGULAR.jacobianA : ANGULAR.jacobianB),
      solverBodies,
      moved + 3,
    );
    records[point + POINT.separation] += roundFixed(linear + angular);
  }
}

/** @inline */
function dotWithBody(records: Float64Array, row: number, solverBodies: Float64Array, at: number): number {
  return dotInterleaved(records, row, solverBodies[at], solverBodies[at + 1], solverBodies[at + 2]);
}
