// What a caller's change to a body means for its group. Every change is about the body itself, merged or not.
import { rejoinScene } from '../engine/bodies/carrying.js';
import { addResponse, type Wrench } from '../engine/bodies/forces.js';
import { jumpTo } from '../engine/bodies/lifecycle.js';
import {
  centerOf,
  copyTwist,
  isCarried,
  loadTwist,
  poseOf,
  restrain,
  shiftTwist,
  storeTwist,
  Twist,
  totalCenterOf,
} from '../engine/bodies/motion.js';
import { wake, wakeNeighbors } from '../engine/bodies/sleep.js';
import { activateContacts } from '../engine/collision/contacts.js';
import { BODY, DYNAMIC } from '../engine/tables.js';
import { composePoses, Pose } from '../fixed/pose.js';
import { subtract, Vector } from '../fixed/vector.js';
import { clusterOf, weldedTo, weldOf, weldParent, weldPose } from './clusters.js';
import { refreshRoot } from './groups.js';
import { loadHolds } from './load.js';
import { parentsOf, releaseAll, releasePile, touchedBy } from './release.js';
import { type MergeState, SETTINGS, SETTINGS_ROW, WELD } from './state.js';
import { fasten, split, unfasten, weldPoseNow } from './welds.js';

/** Frees and wakes all that merged with a body or rests on it, before it is changed, moved or removed. */
export function freeSurroundings(state: MergeState, body: number): void {
  const { engine } = state;
  releasePile(state, body, 'edit');
  if (engine.rootOf(body) === body) releaseAll(state, body, 'support');
  for (const neighbor of touchedBy(state, body)) releasePile(state, neighbor, 'support');
  for (const member of clusterOf(state, body)) wakeNeighbors(engine, member);
  wake(engine, body);
}

/** Undoes a weld, and returns a function that makes it again: where it was, or where the child has been put. */
function loosen(state: MergeState, child: number, keepsPose: boolean): () => void {
  const row = weldOf(state, child);
  const parent = weldParent(state, row);
  const [pose, isBreakable] = [weldPose(state, row), state.welds.get(row, WELD.isBreakable) !== 0];
  unfasten(state, child);
  return () => fasten(state, child, parent, isBreakable, keepsPose ? pose : weldPoseNow(state, child, parent));
}

/** Runs a change to a body's mass, shape, type or attributes while it is a root with no children. */
export function editAlone(state: MergeState, body: number, change: () => void): void {
  freeSurroundings(state, body);
  const refastenings = weldedTo(state, body).map((child) => loosen(state, child, true));
  if (weldOf(state, body) !== 0) refastenings.push(loosen(state, body, true));
  change();
  refreshRoot(state, body);
  rejoinScene(state.engine, body);
  for (const refasten of refastenings) refasten();
}

/** Teleports a body, and what is welded to it. A body that is welded itself stays so, in its new place. */
export function teleport(state: MergeState, body: number, pose: Pose): void {
  const { engine } = state;
  freeSurroundings(state, body);
  const refasten = weldOf(state, body) === 0 ? undefined : loosen(state, body, false);
  jumpTo(engine, body, pose);
  for (const child of clusterOf(state, body).slice(1)) {
    const row = weldOf(state, child);
    const parentPose = poseOf(new Pose(), engine, weldParent(state, row));
    // A parent that can move carries its children; those of a static one hold poses of their own.
    if (isCarried(engine, child)) activateContacts(engine, child);
    else jumpTo(engine, child, composePoses(new Pose(), parentPose, weldPose(state, row)));
  }
  refasten?.();
}

export function removeFromGroups(state: MergeState, body: number): void {
  freeSurroundings(state, body);
  for (const child of weldedTo(state, body)) split(state, child, 'edit');
  split(state, body, 'edit');
}

/** Gives a body's root the motion that `twistOfRoot` works out. Cargo that could not follow so sudden a change is let go first. */
function changeMotion(state: MergeState, body: number, twistOfRoot: (root: number) => Twist): void {
  const { engine } = state;
  releasePile(state, body, 'load');
  const root = engine.rootOf(body);
  if (root !== body && engine.typeOf(root) !== DYNAMIC) return;
  let twist = restrain(twistOfRoot(root), engine, root);
  if (state.hasAutomaticChildren(root) && !loadHolds(state, root, twist)) {
    releaseAll(state, root, 'load');
    twist = restrain(twistOfRoot(root), engine, root);
  }
  storeTwist(engine.bodies.edit(root), root + BODY.velocity, twist);
  wake(engine, root);
}

/** `twist` is at the body's own centre of mass. */
export function setMotion(state: MergeState, body: number, twist: Twist): void {
  const { engine } = state;
  changeMotion(state, body, (root) => {
    const offset = subtract(
      new Vector(),
      totalCenterOf(new Vector(), engine, root),
      centerOf(new Vector(), engine, body),
    );
    return shiftTwist(copyTwist(new Twist(), twist), offset);
  });
}

export function applyImpulse(state: MergeState, body: number, impulse: Wrench): void {
  const { engine } = state;
  changeMotion(state, body, (root) =>
    addResponse(loadTwist(new Twist(), engine.bodies.data, root + BODY.velocity), engine, body, impulse, 1),
  );
}

/** Call this when gravity has changed. Parents that move are looked at in their next step. */
export function feelNewGravity(state: MergeState): void {
  const { engine } = state;
  for (const body of engine.bodies.rows()) if (engine.rootOf(body) === body) wake(engine, body);
  for (const root of parentsOf(state)) {
    if (!engine.awakeBodies.has(root) && !loadHolds(state, root, new Twist())) releaseAll(state, root, 'load');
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
