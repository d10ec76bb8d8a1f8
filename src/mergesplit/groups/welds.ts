// Direct merges and splits.

import { hasEnabledJoint } from '../../engine/bodies/joint-links.js';
import { poseOf } from '../../engine/bodies/motion.js';
import { addEvent, MERGE } from '../../engine/events.js';
import { wake, wakeNeighbors } from '../../engine/solver/sleep.js';
import type { BodyRow } from '../../engine/tables.js';
import { BODY, DYNAMIC, STATIC } from '../../engine/tables.js';
import { Pose, relativePose, storePose } from '../../fixed/pose.js';
import { release, releaseAll, releasePile, reportSplit, restartCalm } from '../split/release.js';
import { MERGE_ANY, MERGE_STATIC, type MergeState, type SplitReason, WELD } from '../state.js';
import {
  clusterOf,
  countFragile,
  hangsOnFragileWeld,
  headOf,
  isAutomaticChild,
  moveToCluster,
  touchedBy,
  weldOf,
  weldParent,
} from './clusters.js';
import { absorb, letGo } from './groups.js';
import { checkWeldFits } from './limits.js';

/** What ends a weld: any impact, and a load over so many N·s unless that is 0. */
export interface Strength {
  readonly isBreakable: boolean;
  readonly breakImpulse: number;
}

function mayWeld(state: MergeState, child: BodyRow, parent: BodyRow): boolean {
  const { engine } = state;
  if (engine.typeOf(child) !== DYNAMIC || weldOf(state, child) !== 0 || headOf(state, parent) === child) return false;
  if (hasEnabledJoint(engine, child) || engine.isDisabled(child) || engine.isDisabled(parent)) return false;
  const option = engine.bodies.link(child, BODY.merge);
  return option === MERGE_ANY || (option === MERGE_STATIC && engine.typeOf(parent) === STATIC);
}

/** Welds two bodies where they are, and says whether it did. If it throws, the caller must undo what it has done. */
export function weld(state: MergeState, child: BodyRow, parent: BodyRow, strength: Strength): boolean {
  if (!mayWeld(state, child, parent)) return false;
  const { engine } = state;
  // The weld may change the motion of either side, which automatic cargo must be free to feel.
  if (isAutomaticChild(state, child)) release(state, engine.rootOf(child), [child], 'call');
  releasePile(state, parent, 'call');
  releaseAll(state, child, 'call');
  if (engine.typeOf(engine.rootOf(parent)) === DYNAMIC) releaseAll(state, engine.rootOf(parent), 'call');
  for (const member of clusterOf(state, child)) wakeNeighbors(engine, member);
  if (strength.breakImpulse > 0 || hangsOnFragileWeld(state, parent))
    for (const neighbor of touchedBy(state, child)) releasePile(state, neighbor, 'call');
  checkWeldFits(state, child, parent);
  fasten(state, child, parent, strength, weldPoseNow(state, child, parent));
  addEvent(engine, MERGE, child, parent);
  return true;
}

export function weldPoseNow({ engine }: MergeState, child: BodyRow, parent: BodyRow): Pose {
  return relativePose(new Pose(), poseOf(new Pose(), engine, parent), poseOf(new Pose(), engine, child));
}

/** Makes the weld itself. `child` is a root, and `pose` is in the parent's frame. */
export function fasten(state: MergeState, child: BodyRow, parent: BodyRow, strength: Strength, pose: Pose): void {
  const { engine, welds } = state;
  const root = engine.rootOf(parent);
  const row = welds.add(engine.idOf(child));
  welds.data[row + WELD.parentId] = engine.idOf(parent);
  welds.data[row + WELD.isBreakable] = strength.isBreakable ? 1 : 0;
  welds.data[row + WELD.breakImpulse] = strength.breakImpulse;
  countFragile(state, row, 1);
  // Its weight alone may be too much.
  if (state.hasFragileWelds) state.strainedWelds.add(row);
  storePose(welds.data, row + WELD.position, pose);
  state.weldsOfParent.insert(parent, row);
  moveToCluster(state, child, headOf(state, parent));
  wake(engine, root);
  absorb(state, root, [child]);
}

/** Ends a child's weld without an event. */
export function unfasten(state: MergeState, child: BodyRow): void {
  const row = weldOf(state, child);
  letGo(state, state.engine.rootOf(child), [child]);
  state.weldsOfParent.remove(weldParent(state, row), row);
  countFragile(state, row, -1);
  state.strainedWelds.delete(row);
  state.welds.remove(row);
  moveToCluster(state, child, child);
}

/** Frees a child, with what is welded to it, and says whether it was one. */
export function split(state: MergeState, child: BodyRow, reason: SplitReason): boolean {
  const row = weldOf(state, child);
  const root = state.engine.rootOf(child);
  if (root === child) return false;
  if (row === 0) release(state, root, [child], reason);
  else {
    reportSplit(state, child, weldParent(state, row), reason);
    unfasten(state, child);
    restartCalm(state, child);
  }
  return true;
}
