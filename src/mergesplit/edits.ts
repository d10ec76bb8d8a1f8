// What a caller's change to a body means for its group. Every change is about the body itself, merged or not.

import { addImpulse, type Wrench } from '../engine/bodies/forces.js';
import {
  centerOf,
  clampVelocity,
  copyTwist,
  isCarried,
  loadTwist,
  poseOf,
  shiftTwist,
  storeTwist,
  Twist,
  totalCenterOf,
} from '../engine/bodies/motion.js';
import { activateContacts } from '../engine/collision/contacts.js';
import { WORLD_LIMIT } from '../engine/constants.js';
import { setPose } from '../engine/lifecycle/bodies.js';
import { rejoinScene } from '../engine/lifecycle/carrying.js';
import { wake, wakeNeighbors } from '../engine/solver/sleep.js';
import type { BodyRow } from '../engine/tables.js';
import { BODY, DYNAMIC, STATIC } from '../engine/tables.js';
import { CairnError } from '../errors.js';
import { composePoses, Pose } from '../fixed/pose.js';
import { FIXED_ONE } from '../fixed/rounding.js';
import { isZero, largestComponent, subtract, Vector } from '../fixed/vector.js';
import { clusterOf, touchedBy, weldedTo, weldOf, weldParent, weldPose } from './groups/clusters.js';
import { refreshRoot } from './groups/groups.js';
import { checkWeldFits } from './groups/limits.js';
import { fasten, split, unfasten, weldPoseNow } from './groups/welds.js';
import { releaseOverloaded } from './split/overload.js';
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

/** A weld that has been undone for a moment. */
interface LooseWeld {
  readonly child: BodyRow;
  readonly parent: BodyRow;
  readonly isBreakable: boolean;
  readonly pose: Pose;
}

function loosen(state: MergeState, child: BodyRow): LooseWeld {
  const row = weldOf(state, child);
  const isBreakable = state.welds.get(row, WELD.isBreakable) !== 0;
  const loose = { child, parent: weldParent(state, row), isBreakable, pose: weldPose(state, row) };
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
  rejoinScene(state.engine, body);
  for (const { child, parent, isBreakable, pose } of looseWelds) {
    if (mayGrow) checkWeldFits(state, child, parent);
    fasten(state, child, parent, isBreakable, pose);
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
  const resumeMotion = keepMotion(state, engine.rootOf(body));
  const loose = weldOf(state, body) === 0 ? undefined : loosen(state, body);
  setPose(engine, body, pose);
  for (const child of clusterOf(state, body).slice(1)) {
    // A parent that can move carries its children; those of a static one hold poses of their own.
    if (isCarried(engine, child)) activateContacts(engine, child);
    else followWeld(state, child);
  }
  if (!loose) return;
  checkWeldFits(state, body, loose.parent);
  fasten(state, body, loose.parent, loose.isBreakable, weldPoseNow(state, body, loose.parent));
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

/** Gives a body's root the motion that `twistOfRoot` works out. Cargo that could not follow so sudden a change is let go first. */
function changeMotion(state: MergeState, body: BodyRow, twistOfRoot: (root: BodyRow) => Twist): void {
  const { engine } = state;
  releasePile(state, body, 'load');
  const root = engine.rootOf(body);
  if (root !== body && engine.typeOf(root) !== DYNAMIC) return;
  let twist = clampVelocity(twistOfRoot(root), engine, root);
  while (releaseOverloaded(state, root, twist)) twist = clampVelocity(twistOfRoot(root), engine, root);
  storeTwist(engine.bodies.edit(root), root + BODY.velocity, twist);
  wake(engine, root);
}

/** `twist` is at the body's own centre of mass. */
export function setMotion(state: MergeState, body: BodyRow, twist: Twist): void {
  const { engine } = state;
  changeMotion(state, body, (root) => {
    const rootTwist = copyTwist(new Twist(), twist);
    if (isZero(twist.angular)) return rootTwist;
    const center = totalCenterOf(new Vector(), engine, root);
    return shiftTwist(rootTwist, subtract(center, center, centerOf(new Vector(), engine, body)));
  });
}

export function applyImpulse(state: MergeState, body: BodyRow, impulse: Wrench): void {
  const { engine } = state;
  changeMotion(state, body, (root) =>
    addImpulse(loadTwist(new Twist(), engine.bodies.data, root + BODY.velocity), engine, body, impulse, 1),
  );
}

/** Call this when gravity has changed. Parents that move are looked at in their next step. */
export function feelNewGravity(state: MergeState): void {
  const { engine } = state;
  for (const body of engine.bodies.rows()) if (engine.rootOf(body) === body) wake(engine, body);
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
