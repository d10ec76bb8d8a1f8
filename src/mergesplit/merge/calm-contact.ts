// Whether the two sides of one contact have moved as one in this step.
import { loadTwist, TO_VELOCITY, Twist } from '../engine/bodies/motion.js';
import { SLOT, slotOf } from '../engine/constraints/solver-body.js';
import type { Engine } from '../engine/engine.js';
import { BODY, CONTACT, DYNAMIC } from '../engine/tables.js';
import { loadPose, Pose, relativePose, transformPoint } from '../fixed/pose.js';
import { QUATERNION_ONE, relativeRotation } from '../fixed/quaternion.js';
import { loadTwist, TO_VELOCITY, Twist } from '../../engine/bodies/motion.js';
import type { Engine } from '../../engine/engine.js';
import { SLOT } from '../../engine/solver/memory.js';
import { slotOf } from '../../engine/solver/slots.js';
import { BODY, CONTACT, DYNAMIC } from '../../engine/tables.js';
import { loadPose, Pose, relativePose, transformPoint } from '../../fixed/pose.js';
import { QUATERNION_ONE, relativeRotation } from '../../fixed/quaternion.js';
import {
  add,
  copy,
  crossFixed,
  divideBy,
  isZero,
  largestComponent,
  length,
  load,
  shiftBy,
  subtract,
  Vector,
} from '../../fixed/vector.js';
import { divide, hypotenuse, multiplyDivide, multiplyFixed } from '../../fixed/wide.js';
import { type MergeState, SETTINGS } from '../state.js';

/**
 * In velocity thresholds. A support whose velocity is set at each tick gains it in steps, and its load ends each tick
 * at the same point of the same small sway. Up to this speed, a steady one is judged by how far it has moved.
 */
const MAX_SWAY = 3;

const inner = new Twist();
const outer = new Twist();
const now = new Twist();
const before = new Twist();
const offset = new Vector();
const term = new Vector();
const frame = new Pose();
const pose = new Pose();
const seat = new Pose();
const previousSeat = new Pose();

/** The motion of root `small` against root `large`, at the former's centre, which is `offset` from the latter's. */
function relativeMotion(out: Twist, data: Float64Array, small: number, large: number, column: number): Twist {
  loadTwist(inner, data, small + column);
  loadTwist(outer, data, large + column);
  shiftBy(out.linear, subtract(out.linear, inner.linear, outer.linear), -12);
  shiftBy(out.angular, subtract(out.angular, inner.angular, outer.angular), -12);
  if (!isZero(outer.angular))
    subtract(out.linear, out.linear, crossFixed(term, shiftBy(term, outer.angular, -12), offset));
  return out;
}

/** Whether every point within `reach` is slower than `limit`. */
function isUnder({ linear, angular }: Twist, reach: number, limit: number): boolean {
  return largestComponent(linear) < limit && length(linear) + multiplyFixed(length(angular), reach) < limit;
}

/** What a contact's count of calm ticks becomes: 0 if its sides move, 1 if they only begin to, or else one more. */
export function countCalm(state: MergeState, contact: number, rootA: number, rootB: number): number {
  const { engine } = state;
  const { data } = engine.bodies;
  const { slots } = engine.solver;
  const usesA =
    engine.typeOf(rootB) !== DYNAMIC ||
    (engine.typeOf(rootA) === DYNAMIC && data[rootA + BODY.reach] < data[rootB + BODY.reach]);
  const small = usesA ? rootA : rootB;
  const large = usesA ? rootB : rootA;
  const smallSlot = slotOf(engine, small);
  const largeSlot = slotOf(engine, large);
  if (smallSlot === 0) return 0;
  // The solver still holds the centres as they were before the step. Velocities go with the moves that they made.
  subtract(offset, load(offset, slots, smallSlot + SLOT.center), load(term, slots, largeSlot + SLOT.center));
  relativeMotion(before, data, small, large, BODY.steppedVelocity);
  subtract(term, load(term, data, small + BODY.velocity), load(outer.linear, data, large + BODY.velocity));
  add(offset, offset, divideBy(term, term, engine.tickRate * TO_VELOCITY));
  relativeMotion(now, data, small, large, BODY.velocity);
  const reach = data[small + BODY.reach];
  const threshold = state.setting(SETTINGS.velocityThreshold);
  if (!isUnder(now, reach, MAX_SWAY * threshold)) return 0;
  const isSlow = isUnder(now, reach, threshold);
  subtract(now.linear, now.linear, before.linear);
  subtract(now.angular, now.angular, before.angular);
  const isSteady = isUnder(now, reach, divide(state.setting(SETTINGS.accelerationThreshold), engine.tickRate));
  if (!isSlow && !(isSteady && lastMoveOf(engine, small, large) * engine.tickRate < threshold)) return 0;
  return isSteady ? engine.contacts.link(contact, CONTACT.calmTicks) + 1 : 1;
}

/** m: the farthest that any point of root `small` has moved against root `large` in this step. */
function lastMoveOf(engine: Engine, small: number, large: number): number {
  const { data } = engine.bodies;
  seatOf(previousSeat, data, small, large, BODY.previousPosition);
  seatOf(seat, data, small, large, BODY.position);
  const { x, y, z } = relativeRotation(seat.rotation, previousSeat.rotation, seat.rotation);
  const swing = multiplyDivide(2 * hypotenuse(x, y, z), data[small + BODY.reach], QUATERNION_ONE);
  return length(subtract(term, seat.position, previousSeat.position)) + swing;
}

/** The pose of one root in the frame of another, moved to its centre of mass. */
function seatOf(out: Pose, data: Float64Array, root: number, frameRoot: number, column: number): void {
  relativePose(out, loadPose(frame, data, frameRoot + column), loadPose(pose, data, root + column));
  copy(out.position, transformPoint(term, out, load(term, data, root + BODY.totalCenter)));
}
