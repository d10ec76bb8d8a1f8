// The two changes that a group can undergo: it takes in other roots, or lets clusters go. Both keep the books.

import { setDynamics } from '../../engine/bodies/dynamics.js';
import {
  clampVelocity,
  loadTwist,
  poseOf,
  shiftTwist,
  storeTwist,
  Twist,
  totalCenterOf,
} from '../../engine/bodies/motion.js';
import { followCargo } from '../../engine/collision/broadphase/proxies.js';
import { attach, detach, localPoseOf, rejoinScene } from '../../engine/lifecycle/carrying.js';
import { membersOf, wake } from '../../engine/solver/sleep.js';
import type { BodyRow } from '../../engine/tables.js';
import { BODY, DYNAMIC, STATIC } from '../../engine/tables.js';
import { composePoses, Pose, relativePose } from '../../fixed/pose.js';
import { subtract, Vector } from '../../fixed/vector.js';
import { GROUP, type MergeState } from '../state.js';
import { clusterOf, weldOf, weldParent, weldPose } from './clusters.js';
import {
  addTerms,
  type MovingMass,
  movingMassOf,
  readLedger,
  sharedTwist,
  termsOf,
  totalDynamics,
  writeLedger,
} from './ledger.js';

/** Enters children in their parent's books, or strikes them out. Each must be attached when this is called. */
function book(state: MergeState, root: BodyRow, children: readonly BodyRow[], sign: 1n | -1n): void {
  const { engine, groups } = state;
  const group = groups.find(engine.idOf(root)) || groups.add(engine.idOf(root));
  engine.bodies.set(root, BODY.group, group);
  const automaticCount = children.filter((child) => weldOf(state, child) === 0).length;
  groups.set(group, GROUP.automaticCount, groups.get(group, GROUP.automaticCount) + Number(sign) * automaticCount);
  if (engine.typeOf(root) !== DYNAMIC) return;
  let ledger = readLedger(state, group);
  for (const child of children) ledger = addTerms(ledger, termsOf(engine, child, localPoseOf(engine, child)), sign);
  writeLedger(state, group, ledger);
}

/** Brings a root up to date with its mass and its children. Its points keep their velocities, so its centre's may change. */
export function refreshRoot(state: MergeState, root: BodyRow): void {
  const { engine, groups } = state;
  const group = groups.find(engine.idOf(root));
  if (group !== 0 && engine.childrenOfBody.first(root) === 0) {
    groups.remove(group);
    engine.bodies.set(root, BODY.group, 0);
  }
  moveCenter(state, root, [BODY.velocity, BODY.steppedVelocity]);
  restrainRoot(state, root);
  followCargo(engine, root);
}

/** Gives a root the dynamics of its books, and carries the twists in these columns along to its new centre. */
function moveCenter(state: MergeState, root: BodyRow, columns: readonly number[]): void {
  const { engine } = state;
  const previousCenter = totalCenterOf(new Vector(), engine, root);
  setDynamics(engine, root, totalDynamics(state, root));
  const moved = subtract(previousCenter, totalCenterOf(new Vector(), engine, root), previousCenter);
  for (const column of columns) {
    storeTwist(
      engine.bodies.data,
      root + column,
      shiftTwist(loadTwist(new Twist(), engine.bodies.data, root + column), moved),
    );
  }
}

/** Holds a root to the speed caps and to its locks, which take only the angular momentum about their own axes. */
function restrainRoot(state: MergeState, root: BodyRow): void {
  const { engine } = state;
  if (engine.bodies.link(root, BODY.locks) >> 3 !== 0 && engine.typeOf(root) === DYNAMIC)
    shareMomentum(state, root, [movingMassOf(state, root)]);
  for (const at of [root + BODY.velocity, root + BODY.steppedVelocity]) {
    storeTwist(
      engine.bodies.edit(root),
      at,
      clampVelocity(loadTwist(new Twist(), engine.bodies.data, at), engine, root),
    );
  }
}

/** Attaches bodies that are roots without children. One that is welded comes after its weld's parent, and sits where the weld says. */
function attachAll(state: MergeState, root: BodyRow, bodies: readonly BodyRow[]): void {
  const { engine } = state;
  const rootPose = poseOf(new Pose(), engine, root);
  for (const body of bodies) {
    const weld = weldOf(state, body);
    let pose = poseOf(new Pose(), engine, body);
    if (engine.typeOf(root) !== STATIC) {
      if (weld === 0) pose = relativePose(new Pose(), rootPose, pose);
      else if (weldParent(state, weld) === root) pose = weldPose(state, weld);
      else pose = composePoses(new Pose(), localPoseOf(engine, weldParent(state, weld)), weldPose(state, weld));
    }
    attach(engine, body, root, pose);
  }
  book(state, root, bodies, 1n);
}

/** Makes each child of a root a bare root, and returns all of them with it, each after its weld's parent. */
function takeApart(state: MergeState, root: BodyRow): number[] {
  const { engine } = state;
  const members = membersOf(engine, root);
  if (members.length === 1) return members;
  for (const child of members.slice(1)) detach(engine, child);
  refreshRoot(state, root);
  return members
    .filter((member) => member === root || weldOf(state, member) === 0)
    .flatMap((head) => clusterOf(state, head));
}

/** Makes dynamic roots, and all that they carry, children of `root`. Under a dynamic root, momentum is kept. */
export function absorb(state: MergeState, root: BodyRow, others: readonly BodyRow[]): void {
  const { engine } = state;
  const isFree = engine.typeOf(root) === DYNAMIC;
  const parts = isFree ? [root, ...others].map((part) => movingMassOf(state, part)) : [];
  const newcomers = others.flatMap((other) => takeApart(state, other));
  attachAll(state, root, newcomers);
  refreshRoot(state, root);
  for (const newcomer of newcomers) rejoinScene(engine, newcomer);
  if (isFree) shareMomentum(state, root, parts);
}

/** Gives a dynamic root the momentum of these parts of it. */
function shareMomentum(state: MergeState, root: BodyRow, parts: readonly MovingMass[]): void {
  const { engine } = state;
  const rotationLocks = engine.bodies.link(root, BODY.locks) >> 3;
  const twist = clampVelocity(sharedTwist(movingMassOf(state, root), parts, rotationLocks), engine, root);
  storeTwist(engine.bodies.edit(root), root + BODY.velocity, twist);
}

/** Makes each of these children the root of what is welded to it. It leaves with the group's velocity at its place. */
export function letGo(state: MergeState, root: BodyRow, heads: readonly BodyRow[]): void {
  const { engine } = state;
  const clusters = heads.map((head) => clusterOf(state, head));
  const leavers = clusters.flat();
  if (engine.typeOf(root) === DYNAMIC) wake(engine, root);
  book(state, root, leavers, -1n);
  for (const leaver of leavers) detach(engine, leaver);
  refreshRoot(state, root);
  for (const [head, ...welded] of clusters) {
    if (welded.length === 0) restrainRoot(state, head);
    else {
      attachAll(state, head, welded);
      refreshRoot(state, head);
    }
  }
  for (const leaver of leavers) rejoinScene(engine, leaver);
}

/** Attaches what is welded to a root, for a snapshot that came without its groups. The bodies already move as one. */
export function attachWelded(state: MergeState, root: BodyRow): void {
  attachAll(state, root, clusterOf(state, root).slice(1));
  refreshRoot(state, root);
}

/** Opens the books of a root whose children were attached by a snapshot. */
export function openBooks(state: MergeState, root: BodyRow): void {
  const { engine } = state;
  book(state, root, engine.childrenOfBody.sorted(root), 1n);
  engine.bodies.set(root, BODY.hasIdleCargo, 1);
  // A snapshot gives the velocity of the root's own centre. Moving it back to the group's is exact.
  moveCenter(state, root, [BODY.velocity]);
  followCargo(engine, root);
}
