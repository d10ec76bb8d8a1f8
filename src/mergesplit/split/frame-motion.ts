// A parent's frame is not inertial. Cargo at r in it feels the apparent gravity
//   g(r) = g₀ − α × r − ω × (ω × r)
// (gravity with the linear, Euler and centrifugal terms). Cargo that was calm stays so while g₀, ω and α are the same.
import { loadTwist, TO_VELOCITY, Twist } from '../../engine/bodies/motion.js';
import type { Engine } from '../../engine/engine.js';
import type { BodyRow } from '../../engine/tables.js';
import { BODY, DYNAMIC } from '../../engine/tables.js';
import { Axes, setAxes, unrotate } from '../../fixed/pose.js';
import { loadQuaternion, Quaternion } from '../../fixed/quaternion.js';
import { FIXED_ONE, twoTo } from '../../fixed/rounding.js';
import {
  add,
  copy,
  crossFixed,
  isZero,
  length,
  load,
  scaleByRatio,
  set,
  shiftBy,
  store,
  subtract,
  Vector,
  ZERO,
} from '../../fixed/vector.js';
import { multiplyFixed } from '../../fixed/wide.js';
import { GROUP, type GroupRow, type MergeState, SETTINGS } from '../state.js';

const previous = new Twist();
const axes = new Axes();
const rotation = new Quaternion();
const center = new Vector();
const term = new Vector();

/** The motion of a parent's frame as its cargo feels it, in that frame, with 20 fractional bits. */
export class FrameMotion {
  /** m/s²: g₀ = g − a, gravity less the acceleration of the parent's origin. */
  readonly apparentGravity = new Vector();
  /** ω in rad/s, and α in rad/s². */
  readonly angularVelocity = new Vector();
  readonly angularAcceleration = new Vector();
  /** |α|. Only `load` sets it. */
  turning = 0;
  /** The columns of ∂g/∂r, which is constant. */
  private readonly gradient = new Axes();

  /** The motion in a tick that takes a root from its stepped motion to `twist`, starting from the rotation in `rotationColumn`. */
  measure(engine: Engine, root: BodyRow, twist: Twist, rotationColumn: number): this {
    const { data } = engine.bodies;
    const { apparentGravity, angularVelocity, angularAcceleration } = this;
    loadTwist(previous, data, root + BODY.steppedVelocity);
    setAxes(axes, loadQuaternion(rotation, data, root + rotationColumn));
    engine.gravity(apparentGravity);
    if (engine.typeOf(root) === DYNAMIC)
      scaleByRatio(apparentGravity, apparentGravity, data[root + BODY.totalGravityScale], FIXED_ONE);
    scaleByRatio(term, subtract(term, twist.linear, previous.linear), engine.tickRate, TO_VELOCITY);
    unrotate(apparentGravity, axes, subtract(apparentGravity, apparentGravity, term));
    if (isZero(twist.angular) && isZero(previous.angular)) {
      copy(angularAcceleration, copy(angularVelocity, ZERO));
      return this;
    }
    unrotate(angularVelocity, axes, shiftBy(angularVelocity, twist.angular, -12));
    scaleByRatio(term, subtract(term, twist.angular, previous.angular), engine.tickRate, TO_VELOCITY);
    unrotate(angularAcceleration, axes, term);
    // The origin stays put when a merge moves the centre of mass c. It accelerates by a − α × c − ω × (ω × c).
    load(center, data, root + BODY.totalCenter);
    add(apparentGravity, apparentGravity, crossFixed(term, angularAcceleration, center));
    add(apparentGravity, apparentGravity, crossFixed(term, angularVelocity, crossFixed(term, angularVelocity, center)));
    return this;
  }

  /** Makes it the motion of a group's next search. */
  store({ groups }: MergeState, group: GroupRow): void {
    const data = groups.edit(group);
    store(data, group + GROUP.apparentGravity, this.apparentGravity);
    store(data, group + GROUP.angularVelocity, this.angularVelocity);
    store(data, group + GROUP.angularAcceleration, this.angularAcceleration);
  }

  load({ groups: { data } }: MergeState, group: GroupRow): this {
    load(this.apparentGravity, data, group + GROUP.apparentGravity);
    load(this.angularVelocity, data, group + GROUP.angularVelocity);
    this.turning = length(load(this.angularAcceleration, data, group + GROUP.angularAcceleration));
    return this.findGradient();
  }

  /** Call this between `measure` and `gravityAt`. */
  findGradient(): this {
    const { angularVelocity: w, angularAcceleration: a, gradient } = this;
    const [xx, yy, zz] = [multiplyFixed(w.x, w.x), multiplyFixed(w.y, w.y), multiplyFixed(w.z, w.z)];
    const [xy, yz, zx] = [multiplyFixed(w.x, w.y), multiplyFixed(w.y, w.z), multiplyFixed(w.z, w.x)];
    set(gradient.x, yy + zz, -xy - a.z, a.y - zx);
    set(gradient.y, a.z - xy, zz + xx, -yz - a.x);
    set(gradient.z, -zx - a.y, a.x - yz, xx + yy);
    return this;
  }

  /** g(r). */
  gravityAt(out: Vector, { x, y, z }: Vector): Vector {
    const { apparentGravity: g, gradient: m } = this;
    return set(
      out,
      g.x + multiplyFixed(m.x.x, x) + multiplyFixed(m.y.x, y) + multiplyFixed(m.z.x, z),
      g.y + multiplyFixed(m.x.y, x) + multiplyFixed(m.y.y, y) + multiplyFixed(m.z.y, z),
      g.z + multiplyFixed(m.x.z, x) + multiplyFixed(m.y.z, y) + multiplyFixed(m.z.z, z),
    );
  }
}

const present = new FrameMotion();

/**
 * Says whether a root's cargo must be looked at if its tick ends with `twist`, and keeps that motion if it is new. While
 * every point feels what it did, to half the threshold, this costs the same at any size.
 */
export function noteMotion(state: MergeState, root: BodyRow, twist: Twist): boolean {
  const { apparentGravity, angularVelocity, angularAcceleration } = present.measure(
    state.engine,
    root,
    twist,
    BODY.rotation,
  );
  const { data } = state.groups;
  const { bodies } = state.engine;
  const group = state.groupOf(root);
  const radius = bodies.get(root, BODY.reach) + length(load(center, bodies.data, root + BODY.totalCenter));
  const spins = length(angularVelocity) + length(load(term, data, group + GROUP.angularVelocity));
  const centrifugal = multiplyFixed(length(subtract(term, angularVelocity, term)), spins);
  const euler = length(subtract(term, angularAcceleration, load(term, data, group + GROUP.angularAcceleration)));
  const linear = length(subtract(term, apparentGravity, load(term, data, group + GROUP.apparentGravity)));
  const change = linear + multiplyFixed(centrifugal + euler, radius);
  const isNew = 2 * change > state.setting(SETTINGS.accelerationThreshold);
  if (isNew) {
    present.store(state, group);
    data[group + GROUP.unseen] = Math.min(data[group + GROUP.unseen] + change, twoTo(50));
  }
  return isNew || data[group + GROUP.slip] + data[group + GROUP.unseen] > 0;
}
