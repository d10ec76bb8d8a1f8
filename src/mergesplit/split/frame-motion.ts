// A parent's frame is not inertial. Cargo at r in it feels the apparent gravity
//   g(r) = g₀ − α × r − ω × (ω × r)
// (gravity with the linear, Euler and centrifugal terms). Cargo that was calm stays so while g₀, ω and α are the same.
import { loadTwist, TO_VELOCITY, Twist } from '../../engine/bodies/motion.js';
import type { Engine } from '../../engine/engine.js';
import type { BodyRow } from '../../engine/tables.js';
import { BODY, DYNAMIC } from '../../engine/tables.js';
import { Axes, setAxes, unrotate } from '../../fixed/pose.js';
import { loadQuaternion, Quaternion } from '../../fixed/quaternion.js';
import { FIXED_ONE } from '../../fixed/rounding.js';
import {
  add,
  copy,
  crossFixed,
  isZero,
  length,
  load,
  scaleByRatio,
  shiftBy,
  store,
  subtract,
  Vector,
  ZERO,
} from '../../fixed/vector.js';
import { multiplyFixed } from '../../fixed/wide.js';
import { GROUP, type MergeState, SETTINGS } from '../state.js';
import type { FrameMotion } from './search.js';

const previous = new Twist();
const axes = new Axes();
const rotation = new Quaternion();
const center = new Vector();
const term = new Vector();

/** The motion in a tick that takes a root from its stepped motion to `twist`, starting from the rotation in `rotationColumn`. */
export function measureFrameMotion(
  out: FrameMotion,
  engine: Engine,
  root: BodyRow,
  twist: Twist,
  rotationColumn: number,
): FrameMotion {
  const { data } = engine.bodies;
  const { apparentGravity, angularVelocity, angularAcceleration } = out;
  loadTwist(previous, data, root + BODY.steppedVelocity);
  setAxes(axes, loadQuaternion(rotation, data, root + rotationColumn));
  engine.gravity(apparentGravity);
  if (engine.typeOf(root) === DYNAMIC)
    scaleByRatio(apparentGravity, apparentGravity, data[root + BODY.totalGravityScale], FIXED_ONE);
  scaleByRatio(term, subtract(term, twist.linear, previous.linear), engine.tickRate, TO_VELOCITY);
  unrotate(apparentGravity, axes, subtract(apparentGravity, apparentGravity, term));
  if (isZero(twist.angular) && isZero(previous.angular)) {
    copy(angularAcceleration, copy(angularVelocity, ZERO));
    return out;
  }
  unrotate(angularVelocity, axes, shiftBy(angularVelocity, twist.angular, -12));
  unrotate(
    angularAcceleration,
    axes,
    scaleByRatio(term, subtract(term, twist.angular, previous.angular), engine.tickRate, TO_VELOCITY),
  );
  // The origin stays put when a merge moves the centre of mass c. It accelerates by a − α × c − ω × (ω × c).
  load(center, data, root + BODY.totalCenter);
  add(apparentGravity, apparentGravity, crossFixed(term, angularAcceleration, center));
  add(apparentGravity, apparentGravity, crossFixed(term, angularVelocity, crossFixed(term, angularVelocity, center)));
  return out;
}

export function setReferenceMotion(
  state: MergeState,
  root: BodyRow,
  { apparentGravity, angularVelocity, angularAcceleration }: FrameMotion,
): void {
  const group = state.groupOf(root);
  const data = state.groups.edit(group);
  store(data, group + GROUP.apparentGravity, apparentGravity);
  store(data, group + GROUP.angularVelocity, angularVelocity);
  store(data, group + GROUP.angularAcceleration, angularAcceleration);
}

/** g(r), at a point of the parent's frame. `out` may not be `point`. */
export function apparentGravityAt(
  out: Vector,
  { apparentGravity, angularVelocity, angularAcceleration }: FrameMotion,
  point: Vector,
): Vector {
  subtract(out, apparentGravity, crossFixed(out, angularAcceleration, point));
  return subtract(out, out, crossFixed(term, angularVelocity, crossFixed(term, angularVelocity, point)));
}

/** Whether every point of a root's cargo feels what it did at the last search, to half the threshold. */
export function isNearReference(
  state: MergeState,
  root: BodyRow,
  { apparentGravity, angularVelocity, angularAcceleration }: FrameMotion,
): boolean {
  const { data } = state.groups;
  const { bodies } = state.engine;
  const group = state.groupOf(root);
  const radius = bodies.get(root, BODY.reach) + length(load(center, bodies.data, root + BODY.totalCenter));
  const spins = length(angularVelocity) + length(load(term, data, group + GROUP.angularVelocity));
  const centrifugalChange = multiplyFixed(length(subtract(term, angularVelocity, term)), spins);
  const eulerChange = length(subtract(term, angularAcceleration, load(term, data, group + GROUP.angularAcceleration)));
  const gravityChange = length(subtract(term, apparentGravity, load(term, data, group + GROUP.apparentGravity)));
  return (
    2 * (gravityChange + multiplyFixed(centrifugalChange + eulerChange, radius)) <=
    state.setting(SETTINGS.accelerationThreshold)
  );
}
