// A root is awake while steps simulate it. Bodies that touch form an island, which sleeps and wakes as one.

import { FIXED_ONE, shift } from '../../fixed/rounding.js';
import { load, subtract, taxicabLength, Vector } from '../../fixed/vector.js';
import { divide, multiplyFixed } from '../../fixed/wide.js';
import { IntList } from '../../state/arrays.js';
import { contactOfEdge, firstContactEdge, nextContactEdge } from '../bodies/contact-edges.js';
import { hasForce, isForced } from '../bodies/forces.js';
import { islandOf, joinIslands, resetIslands } from '../bodies/islands.js';
import { enabledJointsOf, isHolding, otherJointedBody } from '../bodies/joint-links.js';
import { isOnBelt } from '../bodies/materials.js';
import { isCarried, TO_VELOCITY } from '../bodies/motion.js';
import { pairCargo } from '../collision/broadphase/pairs.js';
import { followCargo, resetProxies } from '../collision/broadphase/proxies.js';
import { activateContacts, isIdle, isSolidTouch, otherBody, touchingContactsOf } from '../collision/contacts.js';
import { NEAR } from '../collision/near-contacts.js';
import { closingSpeed, nearestManifold, touchingDistance } from '../collision/touching.js';
import { GAINING_SECONDS, SLEEP_SPEED } from '../constants.js';
import type { Engine } from '../engine.js';
import { JOINT } from '../joint-table.js';
import type { BodyRow, ContactRow } from '../tables.js';
import { BODY, DYNAMIC, KINEMATIC, STATIC, WORLD, WORLD_ROW } from '../tables.js';

const velocity = new Vector();
const previous = new Vector();
/** Roots that have been woken, and whose neighbours have not. */
const woken = new IntList<BodyRow>();

export function isAwake(engine: Engine, root: BodyRow): boolean {
  return engine.awakeBodies.has(root);
}

/** A root and its children, the children in id order. */
export function membersOf(engine: Engine, root: BodyRow): BodyRow[] {
  return [root, ...engine.childrenOfBody.sorted(root)];
}

/** Wakes the root of a body, and all the dynamic bodies that it touches, near or far: a flood fill. */
export function wake(engine: Engine, body: BodyRow): void {
  const first = engine.rootOf(body);
  if (engine.typeOf(first) === STATIC || engine.isDisabled(first)) return;
  engine.bodies.set(first, BODY.restTicks, 0);
  if (isAwake(engine, first)) return;
  const { childrenOfBody } = engine;
  wakeRoot(engine, first);
  while (woken.length > 0) {
    const root = woken.pop();
    for (const joint of enabledJointsOf(engine, root)) {
      if (!isHolding(engine, joint)) continue;
      engine.activeJoints.add(joint);
      const other = engine.rootOf(otherJointedBody(engine, joint, root));
      if (isAsleep(engine, other)) wakeRoot(engine, other);
    }
    wakeTouching(engine, root);
    if (engine.bodies.get(root, BODY.hasIdleCargo) === 0) continue;
    engine.bodies.set(root, BODY.hasIdleCargo, 0);
    for (let child = childrenOfBody.first(root); child !== 0; child = childrenOfBody.next(child))
      wakeTouching(engine, child);
  }
}

function wakeRoot(engine: Engine, root: BodyRow): void {
  engine.awakeBodies.add(root);
  engine.bodies.set(root, BODY.restTicks, 0);
  woken.push(root);
}

function wakeTouching(engine: Engine, body: BodyRow): void {
  activateContacts(engine, body);
  for (let edge = firstContactEdge(engine, body); edge !== 0; edge = nextContactEdge(engine, edge)) {
    const contact = contactOfEdge(engine, edge);
    if (!engine.activeContacts.has(contact) || !isSolidTouch(engine, contact)) continue;
    const other = engine.rootOf(otherBody(engine, contact, body));
    if (isAsleep(engine, other)) wakeRoot(engine, other);
  }
}

/** Wakes what touches a body or hangs on it, before that body is changed or taken away. */
export function wakeNeighbors(engine: Engine, body: BodyRow): void {
  for (const contact of touchingContactsOf(engine, body)) wakeIfDynamic(engine, otherBody(engine, contact, body));
  for (const joint of enabledJointsOf(engine, body)) wakeIfDynamic(engine, otherJointedBody(engine, joint, body));
}

function wakeIfDynamic(engine: Engine, body: BodyRow): void {
  if (engine.typeOf(engine.rootOf(body)) === DYNAMIC) wake(engine, body);
}

export function putToSleep(engine: Engine, root: BodyRow): void {
  const data = engine.bodies.edit(root);
  data.fill(0, root + BODY.velocity, root + BODY.velocity + 6);
  data.fill(0, root + BODY.steppedVelocity, root + BODY.steppedVelocity + 6);
  data.copyWithin(root + BODY.previousPosition, root + BODY.position, root + BODY.position + 7);
  engine.awakeBodies.delete(root);
  engine.mayHaveIdleContacts = true;
  // No step will bring its bounds up to date now.
  resetProxies(engine, root);
  followCargo(engine, root);
  if (data[root + BODY.cargoTree] !== 0) pairCargo(engine, root);
}

/** Whether a root is awake and can disturb others: a kinematic body that stands still cannot. */
function isMoving(engine: Engine, root: BodyRow): boolean {
  return isAwake(engine, root) && (engine.typeOf(root) === DYNAMIC || engine.bodies.get(root, BODY.restTicks) === 0);
}

/** Whether any near contact or active joint is on a sleeping body. If not, `wakeTouched` has nothing to do. */
export function isNearSleeper(engine: Engine): boolean {
  const { data: near, end } = engine.near;
  for (let at = 0; at < end; at += NEAR.stride)
    if (isAsleep(engine, near[at + NEAR.rootA]) || isAsleep(engine, near[at + NEAR.rootB])) return true;
  const { items, length } = engine.activeJoints.current();
  for (let index = 0; index < length; index++) {
    for (let side = 0; side < 2; side++)
      if (isAsleep(engine, engine.joints.link(items[index], JOINT.bodyA + side))) return true;
  }
  return false;
}

/** Wakes each sleeping body that something is about to touch in this step. Says whether there was one. */
export function wakeTouched(engine: Engine): boolean {
  let hasWoken = wakeJointed(engine);
  const { data: near, end } = engine.near;
  for (let at = 0; at < end; at += NEAR.stride) {
    const contact: ContactRow = near[at + NEAR.contact];
    const rootA: BodyRow = near[at + NEAR.rootA];
    const rootB: BodyRow = near[at + NEAR.rootB];
    const sleeper = isAsleep(engine, rootA) ? rootA : rootB;
    if (!isAsleep(engine, sleeper) || near[at + NEAR.isSensor] !== 0) continue;
    // A contact that already touched is disturbed only if the other side moves.
    const other = sleeper === rootA ? rootB : rootA;
    if (
      isSolidTouch(engine, contact)
        ? !isMoving(engine, other)
        : !willTouch(engine, contact, closingSpeed(engine, contact, nearestManifold(engine, contact)))
    )
      continue;
    wake(engine, sleeper);
    hasWoken = true;
  }
  return hasWoken;
}

function wakeJointed(engine: Engine): boolean {
  let hasWoken = false;
  const active = engine.activeJoints.current();
  for (let index = 0; index < active.length; index++) {
    const bodyA = engine.joints.link(active.items[index], JOINT.bodyA);
    const bodyB = engine.joints.link(active.items[index], JOINT.bodyB);
    const sleeper = isAsleep(engine, bodyA) ? bodyA : bodyB;
    if (!isAsleep(engine, sleeper) || !isMoving(engine, sleeper === bodyA ? bodyB : bodyA)) continue;
    wake(engine, sleeper);
    hasWoken = true;
  }
  return hasWoken;
}

function isAsleep(engine: Engine, root: BodyRow): boolean {
  return !isAwake(engine, root) && engine.typeOf(root) === DYNAMIC;
}

/** Whether a contact that has a manifold touches now, or will within the tick at this closing speed. */
export function willTouch(engine: Engine, contact: ContactRow, speed: number): boolean {
  const travel = divide(Math.max(speed, 0), engine.tickRate);
  return engine.manifolds.separation(nearestManifold(engine, contact)) - travel <= touchingDistance(engine, contact);
}

/** m/s, at most, at any point of a root: |v|₁ + |ω|₁ × reach. */
function speedBoundOf({ bodies: { data }, tickRate }: Engine, root: BodyRow): number {
  const spin = shift(taxicabLength(load(velocity, data, root + BODY.angularVelocity)), 1 / TO_VELOCITY);
  const speed = shift(taxicabLength(load(velocity, data, root + BODY.velocity)), 1 / TO_VELOCITY);
  // Pushing out of an overlap moves a body without giving it a velocity.
  subtract(velocity, load(velocity, data, root + BODY.position), load(previous, data, root + BODY.previousPosition));
  return (
    Math.max(speed, taxicabLength(velocity) * tickRate) +
    multiplyFixed(spin, Math.max(data[root + BODY.reach], FIXED_ONE / 4))
  );
}

/** Whether its centre has gained speed in this step. Only the last tick of its rest is asked, which jitter soon passes. */
function gainsSpeed({ bodies: { data }, tickRate }: Engine, root: BodyRow): boolean {
  const gain =
    taxicabLength(load(velocity, data, root + BODY.velocity)) -
    taxicabLength(load(velocity, data, root + BODY.steppedVelocity));
  return gain * tickRate > (SLEEP_SPEED * TO_VELOCITY) / GAINING_SECONDS;
}

/** Half a second. */
function ticksToSleep(engine: Engine): number {
  return (engine.tickRate + 1) >> 1;
}

/** Whether a root stands still, or has rested so long that it may fall asleep at the end of this step. */
export function isAboutToSleep(engine: Engine, root: BodyRow): boolean {
  if (!isMoving(engine, root)) return true;
  return (
    engine.bodies.get(root, BODY.restTicks) >= ticksToSleep(engine) - 1 && speedBoundOf(engine, root) <= SLEEP_SPEED
  );
}

/** Keeps an awake root from falling asleep in this step. It is drowsy again in the next. */
export function delaySleep(engine: Engine, root: BodyRow): void {
  if (isAwake(engine, root) && engine.bodies.get(root, BODY.restTicks) > ticksToSleep(engine) - 2)
    engine.bodies.set(root, BODY.restTicks, ticksToSleep(engine) - 2);
}

/** Keeps awake what touches a running conveyor, even if something holds it still. Call this once the bodies have moved. */
export function stirOnBelts(engine: Engine): void {
  const { data: near, end } = engine.near;
  for (let at = 0; at < end; at += NEAR.stride) {
    if (!isSolidTouch(engine, near[at + NEAR.contact]) || !isOnBelt(engine, near[at + NEAR.contact])) continue;
    wakeIfDynamic(engine, near[at + NEAR.bodyA]);
    wakeIfDynamic(engine, near[at + NEAR.bodyB]);
  }
}

/** Ends a step, after `countRest`: puts to sleep what has rested, and rests contacts that need no work. */
export function updateSleep(engine: Engine): void {
  const { items, length } = engine.restedKinematics;
  for (let index = 0; index < length; index++) putToSleep(engine, items[index]);
  if (engine.hasRestedDynamic) sleepIslands(engine, ticksToSleep(engine));
  if (!engine.mayHaveIdleContacts) return;
  deactivateContacts(engine);
  deactivateJoints(engine);
  engine.mayHaveIdleContacts = false;
}

/** Notes each awake root's velocity, and whether it has rested for long enough to sleep. A kinematic one sleeps by itself. */
export function countRest(engine: Engine): void {
  const { bodies } = engine;
  const allowsSleep = engine.world.get(WORLD_ROW, WORLD.sleep) !== 0;
  const enoughTicks = ticksToSleep(engine);
  const awake = engine.awakeBodies.current();
  engine.restedKinematics.length = 0;
  engine.hasRestedDynamic = false;
  for (let index = 0; index < awake.length; index++) {
    const root = awake.items[index];
    const data = bodies.editRest(root);
    const isGaining = data[root + BODY.restTicks] === enoughTicks - 1 && gainsSpeed(engine, root);
    for (let at = 0; at < 6; at++) data[root + BODY.steppedVelocity + at] = data[root + BODY.velocity + at];
    const isKinematic = engine.typeOf(root) === KINEMATIC;
    if (!isKinematic && !allowsSleep) continue;
    const isResting = speedBoundOf(engine, root) <= (isKinematic ? 0 : SLEEP_SPEED) && !isForced(engine, root);
    const ticks = data[root + BODY.restTicks] + (isGaining ? 0 : 1);
    data[root + BODY.restTicks] = isResting ? Math.min(ticks, enoughTicks) : 0;
    if (data[root + BODY.restTicks] < enoughTicks) continue;
    if (isKinematic) engine.restedKinematics.push(root);
    else engine.hasRestedDynamic = true;
  }
}

/** Finds the islands by union-find over touching contacts and joints, and puts to sleep each in which all has rested. */
function sleepIslands(engine: Engine, enoughTicks: number): void {
  const { data } = engine.bodies;
  const awake = engine.awakeBodies.current();
  const { data: near, end } = engine.near;
  const supported = engine.newStamp();
  const restless = engine.newStamp();
  resetIslands(engine);
  for (let at = 0; at < end; at += NEAR.stride) {
    if (!isSolidTouch(engine, near[at + NEAR.contact])) continue;
    // Bodies may have merged since the list was made.
    const rootA = engine.rootOf(near[at + NEAR.bodyA]);
    const rootB = engine.rootOf(near[at + NEAR.bodyB]);
    if (rootA !== rootB) linkRoots(engine, rootA, rootB, supported);
  }
  const joints = engine.activeJoints.current();
  for (let index = 0; index < joints.length; index++) {
    linkRoots(
      engine,
      engine.joints.link(joints.items[index], JOINT.bodyA),
      engine.joints.link(joints.items[index], JOINT.bodyB),
      supported,
    );
  }
  for (let index = 0; index < awake.length; index++) {
    const root = awake.items[index];
    // A body that touches nothing keeps even the slowest drift.
    const isAdrift = data[root + BODY.mark] < supported && speedBoundOf(engine, root) > 0 && !hasForce(engine, root);
    if (isAdrift || data[root + BODY.restTicks] < enoughTicks) data[islandOf(data, root) + BODY.mark] = restless;
  }
  for (let index = 0; index < awake.length; index++) {
    if (data[islandOf(data, awake.items[index]) + BODY.mark] !== restless) putToSleep(engine, awake.items[index]);
  }
}

function linkRoots(engine: Engine, rootA: BodyRow, rootB: BodyRow, mark: number): void {
  const { data } = engine.bodies;
  data[rootA + BODY.mark] = data[rootB + BODY.mark] = mark;
  if (isMoving(engine, rootA) && isMoving(engine, rootB)) joinIslands(data, rootA, rootB);
}

function deactivateJoints(engine: Engine): void {
  const active = engine.activeJoints.current();
  for (let index = 0; index < active.length; index++) {
    const joint = active.items[index];
    const hasAwakeBody =
      isAwake(engine, engine.joints.link(joint, JOINT.bodyA)) ||
      isAwake(engine, engine.joints.link(joint, JOINT.bodyB));
    if (!hasAwakeBody) engine.activeJoints.delete(joint);
  }
}

function deactivateContacts(engine: Engine): void {
  const active = engine.activeContacts.current();
  for (let index = 0; index < active.length; index++) restIfIdle(engine, active.items[index]);
}

export function restContactsOf(engine: Engine, body: BodyRow): void {
  for (let edge = firstContactEdge(engine, body); edge !== 0; edge = nextContactEdge(engine, edge))
    restIfIdle(engine, contactOfEdge(engine, edge));
}

function restIfIdle(engine: Engine, contact: ContactRow): void {
  if (!isIdle(engine, contact)) return;
  engine.activeContacts.delete(contact);
  const [bodyA, bodyB] = [engine.bodyA(contact), engine.bodyB(contact)];
  if (engine.rootOf(bodyA) === engine.rootOf(bodyB)) return;
  if (isCarried(engine, bodyA)) engine.bodies.set(engine.rootOf(bodyA), BODY.hasIdleCargo, 1);
  if (isCarried(engine, bodyB)) engine.bodies.set(engine.rootOf(bodyB), BODY.hasIdleCargo, 1);
}

/** Wakes what the last solve has pressed on, and says whether the tick must be solved again. */
export function wakePressed(engine: Engine): boolean {
  const { pressedPairs, isRejected } = engine.solver;
  for (let index = 0; index < pressedPairs.length; index++) {
    const root = engine.rootOf(pressedPairs.items[index]);
    if (isAsleep(engine, root)) wake(engine, root);
  }
  return isRejected;
}
