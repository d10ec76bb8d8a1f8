// What a caller's change to a body means for its group. Every change is about the body itself, merged or not.

import { addImpulse, type Wrench } from '../engine/bodies/forces.js';
import {
  centerOf,
  clampVelocity,
  copyTwist,
  isAtTotalCenter,
  isCarried,
  loadTwist,
  poseOf,
  shiftTwist,
  storeTwist,
  Twist,
  totalCenterOf,
} from '../engine/bodies/motion.js';
import { shapePoseIn } from '../engine/bodies/placement.js';
import { queryBVH } from '../engine/collision/broadphase/bvh.js';
import { activateContacts, isSensorContact, isTouching, mayCollide, otherBody } from '../engine/collision/contacts.js';
import { SPECULATIVE_SLOPS, WORLD_LIMIT } from '../engine/constants.js';
import type { Engine } from '../engine/engine.js';
import { setPose } from '../engine/lifecycle/bodies.js';
import { AABB } from '../engine/shapes/aabb.js';
import { wake, wakeNeighbors } from '../engine/solver/sleep.js';
import type { BodyRow, ContactRow, GeometryRow } from '../engine/tables.js';
import { BODY, DYNAMIC, GEOMETRY, KINEMATIC, STATIC, WORLD, WORLD_ROW } from '../engine/tables.js';
import { CairnError } from '../errors.js';
import { composePoses, Pose } from '../fixed/pose.js';
import { FIXED_ONE } from '../fixed/rounding.js';
import { isZero, largestComponent, subtract, Vector } from '../fixed/vector.js';
import { IntList } from '../state/arrays.js';
import { clusterOf, touchedBy, weldedTo, weldOf, weldParent, weldPose } from './groups/clusters.js';
import { refreshRoot } from './groups/groups.js';
import { checkWeldFits } from './groups/limits.js';
import { breakUnderCall } from './groups/weld-loads.js';
import { fasten, type Strength, split, unfasten, weldPoseNow } from './groups/welds.js';
import { releaseOverloaded } from './split/on-load.js';
import { parentsOf, releaseAll, releasePile } from './split/release.js';
import { type MergeState, SETTINGS, SETTINGS_ROW, WELD } from './state.js';

/** Frees and wakes all that merged with a body or rests on it, before it is changed, moved or removed. */
export function freeSurroundings(state: MergeState, body: BodyRow): void {
  const { engine } = state;
  releasePile(state, body, 'edit');
  if (engine.rootOf(body) === body) releaseAll(state, body, 'support');
  for (const neighbor of touchedBy(state, body)) releasePile(state, neighbor, 'support');
  for (const member of clusterOf(state, body)) wakeNeighbors(engine, member);
  wake(engine, body);
}

/** Frees and wakes what touches one geometry, before it is changed or removed. What else its body carries stays. */
export function freeTouching(state: MergeState, geometry: GeometryRow): void {
  const { engine } = state;
  const body = engine.bodyOf(geometry);
  if (engine.typeOf(body) === DYNAMIC) {
    releasePile(state, body, 'edit');
    wake(engine, body);
  }
  // No step looks at a contact inside a group, so a child may count on one that does not touch yet.
  const isInside = (contact: ContactRow): boolean =>
    engine.rootOf(engine.bodyA(contact)) === engine.rootOf(engine.bodyB(contact));
  const contacts = engine.contactsOfGeometry
    .sorted(geometry)
    .filter((contact) => !isSensorContact(engine, contact) && (isTouching(engine, contact) || isInside(contact)));
  for (const neighbor of contacts.map((contact) => otherBody(engine, contact, body))) {
    releasePile(state, neighbor, 'support');
    if (engine.typeOf(engine.rootOf(neighbor)) === DYNAMIC) wake(engine, neighbor);
  }
}

const region = new AABB();
const nearby = new IntList<GeometryRow>();
const shapePose = new Pose();
const ORIGIN = new Pose();

/** Frees the children of a geometry's own group that it has come to overlap or to meet, since no step would pair them. */
export function freeOverlapping(state: MergeState, geometry: GeometryRow): void {
  const { engine } = state;
  const { geometries } = engine;
  const body = engine.bodyOf(geometry);
  const root = engine.rootOf(body);
  if (!state.hasAutomaticChildren(root)) return;
  const isGrounded = engine.typeOf(root) === STATIC;
  const shape = geometries.attachment(geometry);
  // The bounds of a moving root's own geometries are in the world's frame, and those of its cargo in its own.
  if (isGrounded || root !== body) region.load(geometries.data, geometry + GEOMETRY.bounds);
  else region.setAroundShape(shape, shapePoseIn(shapePose, engine, geometry, ORIGIN));
  const tree = isGrounded ? engine.world.link(WORLD_ROW, WORLD.treeRoot) : engine.bodies.link(root, BODY.cargoTree);
  const met = queryBVH(nearby, engine.nodes, tree, region.grow(SPECULATIVE_SLOPS * shape.slop))
    .toArray()
    .filter((item) => item > 0 && engine.rootOf(engine.bodyOf(item)) === root && mayCollide(engine, geometry, item));
  for (const other of geometries.sorted(met)) releasePile(state, engine.bodyOf(other), 'support');
}

/** A weld that has been undone for a moment. */
interface LooseWeld {
  readonly child: BodyRow;
  readonly parent: BodyRow;
  readonly strength: Strength;
  readonly pose: Pose;
}

function loosen(state: MergeState, child: BodyRow): LooseWeld {
  const row = weldOf(state, child);
  const strength = {
    isBreakable: state.welds.get(row, WELD.isBreakable) !== 0,
    breakImpulse: state.welds.get(row, WELD.breakImpulse),
  };
  const loose = { child, parent: weldParent(state, row), strength, pose: weldPose(state, row) };
  unfasten(state, child);
  return loose;
}

/** Returns a function that gives a root its present motion again, wherever its centre of mass is by then. */
function keepMotion({ engine }: MergeState, root: BodyRow): () => void {
  const center = totalCenterOf(new Vector(), engine, root);
  const twist = loadTwist(new Twist(), engine.bodies.data, root + BODY.velocity);
  return () => {
    if (engine.typeOf(root) === STATIC) return;
    shiftTwist(twist, subtract(center, totalCenterOf(new Vector(), engine, root), center));
    storeTwist(engine.bodies.edit(root), root + BODY.velocity, clampVelocity(twist, engine, root));
  };
}

/**
 * Runs a change to a body's mass, shape, type or attributes while it is a root with no children. If it `mayGrow`, this
 * can throw once the change is made, and the caller must undo it.
 */
export function editAlone(state: MergeState, body: BodyRow, change: () => void, mayGrow = false): void {
  freeSurroundings(state, body);
  const resumeMotion = keepMotion(state, state.engine.rootOf(body));
  const looseWelds = weldedTo(state, body).map((child) => loosen(state, child));
  if (weldOf(state, body) !== 0) looseWelds.push(loosen(state, body));
  change();
  refreshRoot(state, body);
  activateContacts(state.engine, body);
  for (const { child, parent, strength, pose } of looseWelds) {
    if (mayGrow) checkWeldFits(state, child, parent);
    fasten(state, child, parent, strength, pose);
  }
  resumeMotion();
}

/**
 * Teleports a body, and what is welded to it. A body that is welded itself stays so, in its new place. If this throws,
 * the caller must undo what it has done.
 */
export function teleport(state: MergeState, body: BodyRow, pose: Pose): void {
  const { engine } = state;
  freeSurroundings(state, body);
  const resumeMotion = weldOf(state, body) === 0 ? undefined : keepMotion(state, engine.rootOf(body));
  const loose = resumeMotion && loosen(state, body);
  setPose(engine, body, pose);
  for (const child of clusterOf(state, body).slice(1)) {
    // A parent that can move carries its children; those of a static one hold poses of their own.
    if (isCarried(engine, child)) activateContacts(engine, child);
    else followWeld(state, child);
  }
  if (!loose) return;
  checkWeldFits(state, body, loose.parent);
  fasten(state, body, loose.parent, loose.strength, weldPoseNow(state, body, loose.parent));
  resumeMotion();
}

function followWeld(state: MergeState, child: BodyRow): void {
  const { engine } = state;
  const row = weldOf(state, child);
  const pose = composePoses(new Pose(), poseOf(new Pose(), engine, weldParent(state, row)), weldPose(state, row));
  if (largestComponent(pose.position) > WORLD_LIMIT) {
    const place = `${largestComponent(pose.position) / FIXED_ONE} m along an axis`;
    const limit = `a position must be within ${WORLD_LIMIT / FIXED_ONE} m`;
    throw new CairnError('out-of-range', `The move would carry body ${engine.idOf(child)} to ${place}, but ${limit}.`);
  }
  setPose(engine, child, pose);
}

export function removeFromGroups(state: MergeState, body: BodyRow): void {
  freeSurroundings(state, body);
  for (const child of weldedTo(state, body)) split(state, child, 'edit');
  split(state, body, 'edit');
}

const rootTwist = new Twist();
const rootCenter = new Vector();
const ownCenter = new Vector();

/** Writes the motion that a change to a body gives its root. */
type MotionOfRoot<Change> = (out: Twist, engine: Engine, body: BodyRow, change: Change) => Twist;

/** Cargo that could not follow so sudden a change is let go first. Games call this at every tick: it makes no garbage. */
function changeMotion<Change>(state: MergeState, body: BodyRow, motionOf: MotionOfRoot<Change>, change: Change): void {
  const { engine } = state;
  let root = engine.rootOf(body);
  if (root !== body) {
    releasePile(state, body, 'load');
    root = engine.rootOf(body);
    if (root !== body && engine.typeOf(root) !== DYNAMIC) return;
  }
  do clampVelocity(motionOf(rootTwist, engine, body, change), engine, root);
  while (releaseOverloaded(state, root, rootTwist));
  storeTwist(engine.bodies.edit(root), root + BODY.velocity, rootTwist);
  wake(engine, root);
}

function motionOfTwist(out: Twist, engine: Engine, body: BodyRow, twist: Twist): Twist {
  copyTwist(out, twist);
  if (isZero(twist.angular) || isAtTotalCenter(engine, body)) return out;
  totalCenterOf(rootCenter, engine, engine.rootOf(body));
  return shiftTwist(out, subtract(rootCenter, rootCenter, centerOf(ownCenter, engine, body)));
}

function motionOfImpulse(out: Twist, engine: Engine, body: BodyRow, impulse: Wrench): Twist {
  return addImpulse(loadTwist(out, engine.bodies.data, engine.rootOf(body) + BODY.velocity), engine, body, impulse, 1);
}

/** `twist` is at the body's own centre of mass. */
export function setMotion(state: MergeState, body: BodyRow, twist: Twist): void {
  // A dynamic cluster is given its velocity as a whole, but a kinematic parent must drag what is welded to it.
  if (state.hasFragileWelds && state.engine.typeOf(body) === KINEMATIC)
    while (breakUnderCall(state, body, clampVelocity(copyTwist(rootTwist, twist), state.engine, body)));
  changeMotion(state, body, motionOfTwist, twist);
}

export function applyImpulse(state: MergeState, body: BodyRow, impulse: Wrench): void {
  if (state.hasFragileWelds) {
    const { engine } = state;
    releasePile(state, body, 'load');
    do {
      const root = engine.rootOf(body);
      if (engine.typeOf(root) !== DYNAMIC) loadTwist(rootTwist, engine.bodies.data, root + BODY.velocity);
      else clampVelocity(motionOfImpulse(rootTwist, engine, body, impulse), engine, root);
    } while (breakUnderCall(state, body, rootTwist, impulse));
  }
  changeMotion(state, body, motionOfImpulse, impulse);
}

/** Call this when gravity has changed. Parents that move are looked at in their next step. */
export function feelNewGravity(state: MergeState): void {
  const { engine } = state;
  for (const body of engine.bodies.rows()) if (engine.rootOf(body) === body) wake(engine, body);
  if (state.hasFragileWelds) for (const weld of state.welds.rows()) state.strainedWelds.add(weld);
  for (const root of parentsOf(state)) {
    if (!engine.awakeBodies.has(root)) releaseOverloaded(state, root, new Twist());
  }
}

export function setEnabled(state: MergeState, isEnabled: boolean): void {
  const { engine } = state;
  if (isEnabled === (state.setting(SETTINGS.isEnabled) !== 0)) return;
  state.settings.set(SETTINGS_ROW, SETTINGS.isEnabled, isEnabled ? 1 : 0);
  // Only bodies that are awake can be seen to be calm.
  if (isEnabled) for (const body of engine.bodies.rows()) wake(engine, body);
  else for (const root of parentsOf(state)) releaseAll(state, root, 'disabled');
}
