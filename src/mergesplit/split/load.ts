// What a parent's motion asks of its cargo. Cargo that was calm under one load stays so while the load is the same.
import { loadTwist, TO_VELOCITY, Twist } from '../../engine/bodies/motion.js';
import type { Engine } from '../../engine/engine.js';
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
import type { Load } from './search.js';

const previous = new Twist();
const axes = new Axes();
const rotation = new Quaternion();
const center = new Vector();
const term = new Vector();

/** The load in a tick that takes a root from its stepped motion to `twist`, starting from the rotation in `rotationColumn`. */
export function measureLoad(out: Load, engine: Engine, root: number, twist: Twist, rotationColumn: number): Load {
  const { data } = engine.bodies;
  const { pull, spin, spinGain } = out;
  loadTwist(previous, data, root + BODY.steppedVelocity);
  setAxes(axes, loadQuaternion(rotation, data, root + rotationColumn));
  engine.gravity(pull);
  if (engine.typeOf(root) === DYNAMIC) scaleByRatio(pull, pull, data[root + BODY.totalGravityScale], FIXED_ONE);
  scaleByRatio(term, subtract(term, twist.linear, previous.linear), engine.tickRate, TO_VELOCITY);
  unrotate(pull, axes, subtract(pull, pull, term));
  if (isZero(twist.angular) && isZero(previous.angular)) {
    copy(spinGain, copy(spin, ZERO));
    return out;
  }
  unrotate(spin, axes, shiftBy(spin, twist.angular, -12));
  unrotate(
    spinGain,
    axes,
    scaleByRatio(term, subtract(term, twist.angular, previous.angular), engine.tickRate, TO_VELOCITY),
  );
  // The origin stays put when a merge moves the centre of mass c. It accelerates by a − α × c − ω × (ω × c).
  load(center, data, root + BODY.totalCenter);
  add(pull, pull, crossFixed(term, spinGain, center));
  add(pull, pull, crossFixed(term, spin, crossFixed(term, spin, center)));
  return out;
}

export function setReferenceLoad(state: MergeState, root: number, { pull, spin, spinGain }: Load): void {
  const group = state.groupOf(root);
  const data = state.groups.edit(group);
  store(data, group + GROUP.pull, pull);
  store(data, group + GROUP.spin, spin);
  store(data, group + GROUP.spinGain, spinGain);
}

/** The pull at a point of the parent's frame: that at its origin, less α × r and ω × (ω × r). `out` may not be `point`. */
export function pullAt(out: Vector, { pull, spin, spinGain }: Load, point: Vector): Vector {
  subtract(out, pull, crossFixed(out, spinGain, point));
  return subtract(out, out, crossFixed(term, spin, crossFixed(term, spin, point)));
}

/** Whether every point of a root's cargo feels what it did at the last search, to half the threshold. */
export function isNearReference(state: MergeState, root: number, { pull, spin, spinGain }: Load): boolean {
  const { data } = state.groups;
  const { bodies } = state.engine;
  const group = state.groupOf(root);
  const radius = bodies.get(root, BODY.reach) + length(load(center, bodies.data, root + BODY.totalCenter));
  const spins = length(spin) + length(load(term, data, group + GROUP.spin));
  const whirlChange = multiplyFixed(length(subtract(term, spin, term)), spins);
  const gainChange = length(subtract(term, spinGain, load(term, data, group + GROUP.spinGain)));
  const pullChange = length(subtract(term, pull, load(term, data, group + GROUP.pull)));
  return (
    2 * (pullChange + multiplyFixed(whirlChange + gainChange, radius)) <= state.setting(SETTINGS.accelerationThreshold)
  );
}
