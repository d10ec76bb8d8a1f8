// Whether two roots that are calm against each other may merge, and which would be the parent.
import { hasEnabledJoint } from '../engine/bodies/joint-links.js';
import type { Engine } from '../engine/engine.js';
import { isAwake } from '../engine/solver/sleep.js';
import { BODY, DYNAMIC, STATIC } from '../engine/tables.js';
import { FIXED_ONE } from '../fixed/rounding.js';
import { isAwake } from '../../engine/bodies/sleep.js';
import type { Engine } from '../../engine/engine.js';
import { hasEnabledJoint } from '../../engine/joints/links.js';
import { BODY, DYNAMIC, STATIC } from '../../engine/tables.js';
import { FIXED_ONE } from '../../fixed/rounding.js';
import { mergeOptionOf } from '../groups/clusters.js';
import { isDriven, touchesImmovable } from '../groups/supports.js';
import { MERGE_ANY, MERGE_NEVER, type MergeState } from '../state.js';
import type { Calm } from './calm.js';

/** Whether a dynamic root may become a child of a static or kinematic one. */
export function mayRide(state: MergeState, calm: Calm, root: number, anchor: number): boolean {
  const { engine } = state;
  const { bodies } = engine;
  if (!calm.isStill(engine, root) || isDriven(engine, root)) return false;
  const strictest = Math.max(bodies.link(anchor, BODY.merge), mergeOptionOf(state, root));
  if (engine.typeOf(anchor) === STATIC) return strictest !== MERGE_NEVER;
  return (
    strictest === MERGE_ANY &&
    bodies.get(root, BODY.locks) === 0 &&
    bodies.get(root, BODY.totalGravityScale) === FIXED_ONE
  );
}

/** Of two dynamic roots, the one that would be the parent: that with a joint, or the heavier, or the older. */
export function leaderOf(engine: Engine, first: number, second: number): number {
  const { bodies } = engine;
  if (hasEnabledJoint(engine, first)) return first;
  if (hasEnabledJoint(engine, second)) return second;
  const difference = bodies.get(first, BODY.totalMass) - bodies.get(second, BODY.totalMass);
  return (difference === 0 ? bodies.compare(first, second) < 0 : difference > 0) ? first : second;
}

/** Whether two dynamic roots may become one. */
export function mayJoin(state: MergeState, calm: Calm, first: number, second: number): boolean {
  const { engine } = state;
  const { bodies } = engine;
  const parent = leaderOf(engine, first, second);
  const child = parent === first ? second : first;
  return (
    calm.isRigid(engine, child) &&
    !isDriven(engine, child) &&
    isAwake(engine, parent) &&
    bodies.get(first, BODY.locks) === bodies.get(second, BODY.locks) &&
    bodies.get(first, BODY.totalGravityScale) === bodies.get(second, BODY.totalGravityScale) &&
    mergeOptionOf(state, first) === MERGE_ANY &&
    mergeOptionOf(state, second) === MERGE_ANY &&
    // Once rigid, nothing would tell how the ground and the parent's drive share the child's load.
    !(isDriven(engine, parent) && touchesImmovable(engine, child))
  );
}

function mayMerge(state: MergeState, calm: Calm, rootA: number, rootB: number): boolean {
  if (state.engine.typeOf(rootA) !== DYNAMIC) return mayRide(state, calm, rootB, rootA);
  if (state.engine.typeOf(rootB) !== DYNAMIC) return mayRide(state, calm, rootA, rootB);
  return mayJoin(state, calm, rootA, rootB);
}

/** A quick test, which spares most steps the planning and its garbage. */
export function mayMergeAny(state: MergeState, calm: Calm): boolean {
  const { engine } = state;
  for (let index = 0; index < calm.contacts.length; index++) {
    const rootA = engine.rootOf(engine.bodyA(calm.contacts.items[index]));
    const rootB = engine.rootOf(engine.bodyB(calm.contacts.items[index]));
    if (mayMerge(state, calm, rootA, rootB)) return true;
  }
  return false;
}
