// Finds the contacts whose sides have moved as one for long enough to merge, and the bodies all of whose contacts have.
// A contact is calm while, for the smaller root against the larger, with r the smaller one's reach,
//   |Δv| + |Δω| r < velocityThreshold   and   |Δa| + |Δα| r < accelerationThreshold.

import { islandOf, joinIslands, resetIslands } from '../../engine/bodies/islands.js';
import { isOnBelt } from '../../engine/bodies/materials.js';
import { loadTwist, TO_VELOCITY, Twist } from '../../engine/bodies/motion.js';
import { isSolidTouch } from '../../engine/collision/contacts.js';
import { NEAR } from '../../engine/collision/near-contacts.js';
import { nearestManifold, slopOf } from '../../engine/collision/touching.js';
import { GAINING_SECONDS, SLEEP_SPEED, SPECULATIVE_SLOPS } from '../../engine/constants.js';
import { SOLVER_BODY, solverBodyOf } from '../../engine/constraints/solver-body.js';
import type { Engine } from '../../engine/engine.js';
import { delaySleep, isAboutToSleep, isAwake } from '../../engine/solver/sleep.js';
import type { BodyRow, ContactRow } from '../../engine/tables.js';
import { BODY, CONTACT, DYNAMIC } from '../../engine/tables.js';
import { loadPose, Pose, relativePose, transformPoint } from '../../fixed/pose.js';
import { QUATERNION_ONE, relativeRotation } from '../../fixed/quaternion.js';
import { clamp, FIXED_ONE, shift } from '../../fixed/rounding.js';
import {
  add,
  capLength,
  copy,
  crossFixed,
  divideBy,
  isZero,
  largestComponent,
  length,
  load,
  shiftBy,
  store,
  subtract,
  Vector,
  ZERO,
} from '../../fixed/vector.js';
import { divide, hypotenuse, multiplyDivide, multiplyFixed } from '../../fixed/wide.js';
import { loadsFragileWeld } from '../groups/clusters.js';
import { type MergeState, SETTINGS } from '../state.js';
import { MAX_SWAY, MIN_CALM_TICKS } from '../tuning.js';
import { isCarrierOf } from './candidates.js';

const NEVER = 0x2000_0000;

const inner = new Twist();
const outer = new Twist();
const now = new Twist();
const before = new Twist();
const offset = new Vector();
const term = new Vector();
const frame = new Pose();
const pose = new Pose();
const presentPose = new Pose();
const previousPose = new Pose();

/** Call this once the bodies have moved, while their stepped velocities are still those of the tick before. */
export function measureCalm(state: MergeState): void {
  const { engine, calm } = state;
  calm.contacts.length = 0;
  if (engine.near.end === 0 || state.setting(SETTINGS.isEnabled) === 0) return;
  const { contacts } = engine;
  const { data } = engine.bodies;
  const enoughTicks = Math.max(MIN_CALM_TICKS, engine.tickRate >> 2);
  // Sleep serves only what cannot merge, so what is about to sleep counts as calm, unless the thresholds ask for more.
  const trustsSleep =
    state.setting(SETTINGS.velocityThreshold) >= SLEEP_SPEED && state.setting(SETTINGS.accelerationThreshold) > 0;
  const mayStayFree = engine.materials.count > 0 || state.hasFragileWelds;
  calm.stamp = engine.newStamp();
  resetIslands(engine);
  let restless: BodyRow = 0;
  const { data: near, end } = engine.near;
  for (let at = 0; at < end; at += NEAR.stride) {
    const contact: ContactRow = near[at + NEAR.contact];
    if (!isSolidTouch(engine, contact)) continue;
    const rootA: BodyRow = near[at + NEAR.rootA];
    const rootB: BodyRow = near[at + NEAR.rootB];
    const dynamicCount = (engine.typeOf(rootA) === DYNAMIC ? 1 : 0) + (engine.typeOf(rootB) === DYNAMIC ? 1 : 0);
    if (rootA === rootB || dynamicCount === 0) continue;
    const staysFree = mayStayFree && (isOnBelt(engine, contact) || loadsFragileWeld(state, contact));
    const isResting = !staysFree && trustsSleep && isAboutToSleep(engine, rootA) && isAboutToSleep(engine, rootB);
    const counted = staysFree ? 0 : countCalm(state, contact, rootA, rootB, enoughTicks);
    // What is being pushed out of an overlap moves, though it has no velocity.
    const isSunk = (counted > 0 || isResting) && isDeep(engine, contact);
    if ((counted === 0 || isSunk) && contacts.get(contact, CONTACT.slowTicks) !== 0)
      contacts.set(contact, CONTACT.slowTicks, 0);
    let ticks = isResting ? enoughTicks : Math.min(counted, enoughTicks);
    const isNew = contacts.link(contact, CONTACT.calmTicks) < enoughTicks;
    if (isNew && 2 * contacts.link(contact, CONTACT.gainingTicks) > enoughTicks) {
      ticks = Math.min(ticks, enoughTicks - 1);
      delaySleep(engine, rootA);
      delaySleep(engine, rootB);
    }
    if (isSunk) ticks = Math.min(ticks, 1);
    if (ticks !== contacts.link(contact, CONTACT.calmTicks)) contacts.set(contact, CONTACT.calmTicks, ticks);
    if (dynamicCount === 2 && isAwake(engine, rootA) && isAwake(engine, rootB)) {
      joinIslands(data, rootA, rootB);
      if (ticks < enoughTicks) restless ||= rootA;
      if (ticks < enoughTicks) joinIslands(data, rootA, restless);
    }
    if (ticks >= enoughTicks) calm.contacts.push(contact);
    else if (dynamicCount === 2) {
      markMoving(data, rootA, rootB, calm.stamp);
      markMoving(data, rootB, rootA, calm.stamp);
    } else data[rootA + BODY.slidingAt] = data[rootB + BODY.slidingAt] = calm.stamp;
  }
  calm.restlessPile = restless === 0 ? 0 : islandOf(data, restless);
}

/** For a dynamic root that moves against another. */
function markMoving(data: Float64Array, root: BodyRow, other: BodyRow, stamp: number): void {
  data[root + BODY.mark] = stamp;
  if (isCarrierOf(data, other, root)) data[root + BODY.slidingAt] = stamp;
}

function isDeep(engine: Engine, contact: ContactRow): boolean {
  return engine.manifolds.separation(nearestManifold(engine, contact)) < -SPECULATIVE_SLOPS * slopOf(engine, contact);
}

/** Δv = v₁ − (v₂ + ω₂ × r) and Δω = ω₁ − ω₂, for root `small` (1), whose centre is at r from that of root `large` (2). */
function relativeMotion(
  out: Twist,
  data: Float64Array,
  small: BodyRow,
  large: BodyRow,
  r: Vector,
  column: number,
): Twist {
  loadTwist(inner, data, small + column);
  loadTwist(outer, data, large + column);
  shiftBy(out.linear, subtract(out.linear, inner.linear, outer.linear), -12);
  shiftBy(out.angular, subtract(out.angular, inner.angular, outer.angular), -12);
  if (!isZero(outer.angular)) subtract(out.linear, out.linear, crossFixed(term, shiftBy(term, outer.angular, -12), r));
  return out;
}

/** No point within `reach` is faster. */
function maxSpeedOf({ linear, angular }: Twist, reach: number): number {
  return length(linear) + multiplyFixed(length(angular), reach);
}

/** What a contact's count of calm ticks becomes: 0 if its sides move, 1 if they only begin to, or else more. */
function countCalm(
  state: MergeState,
  contact: ContactRow,
  rootA: BodyRow,
  rootB: BodyRow,
  enoughTicks: number,
): number {
  const { engine } = state;
  const { data } = engine.bodies;
  const { solverBodies } = engine.solver;
  const usesA =
    engine.typeOf(rootB) !== DYNAMIC ||
    (engine.typeOf(rootA) === DYNAMIC && data[rootA + BODY.reach] < data[rootB + BODY.reach]);
  const small = usesA ? rootA : rootB;
  const large = usesA ? rootB : rootA;
  const smallSolverBody = solverBodyOf(engine, small);
  const largeSolverBody = solverBodyOf(engine, large);
  const reach = data[small + BODY.reach];
  const threshold = state.setting(SETTINGS.velocityThreshold);
  subtract(term, load(term, data, small + BODY.angularVelocity), load(offset, data, large + BODY.angularVelocity));
  if (
    smallSolverBody === 0 ||
    multiplyFixed(shift(largestComponent(term), 1 / TO_VELOCITY), reach) >= MAX_SWAY * threshold
  )
    return 0;
  // The solver still holds the centres as they were before the step. Velocities go with the moves that they made.
  subtract(
    offset,
    load(offset, solverBodies, smallSolverBody + SOLVER_BODY.center),
    load(term, solverBodies, largeSolverBody + SOLVER_BODY.center),
  );
  relativeMotion(before, data, small, large, offset, BODY.steppedVelocity);
  subtract(term, load(term, data, small + BODY.velocity), load(outer.linear, data, large + BODY.velocity));
  add(offset, offset, divideBy(term, term, engine.tickRate * TO_VELOCITY));
  relativeMotion(now, data, small, large, offset, BODY.velocity);
  const speed = maxSpeedOf(now, reach);
  if (speed >= MAX_SWAY * threshold) return 0;
  subtract(now.linear, now.linear, before.linear);
  subtract(now.angular, now.angular, before.angular);
  // On a support that turns, even a steady Δv turns, and `offset` is off by a part of the tick's change of velocity.
  subtract(term, load(term, data, small + BODY.velocity), load(offset, data, small + BODY.steppedVelocity));
  const turning = multiplyFixed(
    length(shiftBy(offset, outer.angular, -12)),
    threshold + length(shiftBy(term, term, -12)),
  );
  countGaining(
    engine,
    contact,
    copy(offset, now.linear),
    divide(turning + divide(threshold, GAINING_SECONDS), engine.tickRate),
  );
  const isSteady = maxSpeedOf(now, reach) < divide(state.setting(SETTINGS.accelerationThreshold), engine.tickRate);
  if (speed >= threshold && !(isSteady && lastMoveOf(engine, small, large) * engine.tickRate < threshold)) return 0;
  if (evensOut(state, contact, speed, enoughTicks)) return enoughTicks;
  return isSteady ? engine.contacts.link(contact, CONTACT.calmTicks) + 1 : 1;
}

/**
 * A pile may tremble. But if its speed was v₁ a time t ago and is v₂ now, its mean acceleration is at most (v₁ + v₂) ÷ t.
 * `slowTicks` holds the largest t + (velocityThreshold − v₁) ÷ accelerationThreshold since the contact became slow.
 */
function evensOut(state: MergeState, contact: ContactRow, speed: number, enoughTicks: number): boolean {
  const { contacts } = state.engine;
  const most = ticksToGain(state, state.setting(SETTINGS.velocityThreshold), enoughTicks);
  const needed = Math.min(ticksToGain(state, speed, enoughTicks), most);
  const ticks = clamp(contacts.get(contact, CONTACT.slowTicks) + 1, most - needed, 2 * most);
  if (ticks !== contacts.get(contact, CONTACT.slowTicks)) contacts.set(contact, CONTACT.slowTicks, ticks);
  return ticks >= most + needed;
}

/** speed ÷ accelerationThreshold, but at least half of `enoughTicks`, so that no mean is taken over fewer. */
function ticksToGain(state: MergeState, speed: number, enoughTicks: number): number {
  const threshold = state.setting(SETTINGS.accelerationThreshold);
  return threshold === 0
    ? NEVER
    : clamp(divide(speed * state.engine.tickRate, threshold), (enoughTicks + 1) >> 1, NEVER);
}

/** A velocity that keeps changing one way shows forces that do not balance, however slow it still is. */
function countGaining({ contacts, tickRate }: Engine, contact: ContactRow, gain: Vector, noise: number): void {
  const { x, y, z } = load(term, contacts.data, contact + CONTACT.gain);
  const isSeen = largestComponent(capLength(gain, FIXED_ONE)) > noise;
  if (!isSeen && isZero(term)) return;
  const goesOn = isSeen && 2 * (gain.x * x + gain.y * y + gain.z * z) > x * x + y * y + z * z;
  const data = contacts.edit(contact);
  data[contact + CONTACT.gainingTicks] = goesOn ? Math.min(data[contact + CONTACT.gainingTicks] + 1, tickRate) : 0;
  if (!goesOn) store(data, contact + CONTACT.gain, isSeen ? gain : ZERO);
}

/** m: the farthest that any point of root `small` has moved against root `large` in this step. */
function lastMoveOf(engine: Engine, small: BodyRow, large: BodyRow): number {
  const { data } = engine.bodies;
  relativeCenterPose(previousPose, data, small, large, BODY.previousPosition);
  relativeCenterPose(presentPose, data, small, large, BODY.position);
  const { x, y, z } = relativeRotation(presentPose.rotation, previousPose.rotation, presentPose.rotation);
  const swing = multiplyDivide(2 * hypotenuse(x, y, z), data[small + BODY.reach], QUATERNION_ONE);
  return length(subtract(term, presentPose.position, previousPose.position)) + swing;
}

/** The pose of one root in the frame of another, moved to its centre of mass. */
function relativeCenterPose(out: Pose, data: Float64Array, root: BodyRow, frameRoot: BodyRow, column: number): void {
  relativePose(out, loadPose(frame, data, frameRoot + column), loadPose(pose, data, root + column));
  copy(out.position, transformPoint(term, out, load(term, data, root + BODY.totalCenter)));
}
