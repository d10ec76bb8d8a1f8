// Finds the merges that a pass's manifolds tell against. The step then looks again, so that nothing meets a false wall.

import { isOnBelt } from '../../engine/bodies/materials.js';
import { TO_VELOCITY } from '../../engine/bodies/motion.js';
import { isTouching } from '../../engine/collision/contacts.js';
import { NEAR } from '../../engine/collision/near-contacts.js';
import { closingSpeed, nearestManifold, slopOf } from '../../engine/collision/touching.js';
import type { Engine } from '../../engine/engine.js';
import { willTouch } from '../../engine/solver/sleep.js';
import type { BodyRow, ContactRow } from '../../engine/tables.js';
import { BODY, DYNAMIC } from '../../engine/tables.js';
import { multiplyDivide } from '../../fixed/wide.js';
import { isAutomaticChild } from '../groups/clusters.js';
import { speedAgainst } from '../groups/supports.js';
import { FOR_IMPACT, FOR_LOAD, FOR_SUPPORT, type MergeState, SETTINGS } from '../state.js';
import { MIN_SUPPORT_SPEED } from '../tuning.js';

const MAX_MASS = Number.MAX_SAFE_INTEGER;

/** Whether a contact on this body could end a merge. Nothing that hits a static or kinematic parent itself can. */
function isExposed(engine: Engine, body: BodyRow): boolean {
  return engine.rootOf(body) !== body || (engine.childrenOfBody.first(body) !== 0 && engine.typeOf(body) === DYNAMIC);
}

/** Looks for impacts and for supports that move. */
export function findContactSplits(state: MergeState): void {
  const { engine, search } = state;
  const { data: near, end } = engine.near;
  search.clearSplits();
  if (state.groups.count === 0) return;
  for (let at = 0; at < end; at += NEAR.stride) {
    if (near[at + NEAR.manifoldCount] === 0 || near[at + NEAR.rootA] === near[at + NEAR.rootB]) continue;
    for (let side = 0; side < 2; side++) {
      const body: BodyRow = near[at + NEAR.bodyA + side];
      if (isExposed(engine, body)) checkContact(state, near[at + NEAR.contact], body, near[at + NEAR.rootB - side]);
    }
  }
}

/** @cold */
function checkContact(state: MergeState, contact: ContactRow, body: BodyRow, otherRoot: BodyRow): void {
  const { engine, search } = state;
  const manifold = nearestManifold(engine, contact);
  const speed = closingSpeed(engine, contact, manifold);
  if (!willTouch(engine, contact, speed)) return;
  const root = engine.rootOf(body);
  const threshold = state.setting(SETTINGS.velocityThreshold);
  if (speed > state.setting(SETTINGS.impactThreshold)) {
    if (joltOf(engine, root, otherRoot, speed) > threshold) search.shaken.push(root);
    search.noteSplit(body, FOR_IMPACT);
  } else if (!isAutomaticChild(state, body)) return;
  else if (isOnBelt(engine, contact)) search.noteSplit(body, FOR_SUPPORT);
  else if (!isTouching(engine, contact) && engine.manifolds.separation(manifold) < -slopOf(engine, contact))
    search.noteSplit(body, FOR_LOAD);
  else if (engine.typeOf(otherRoot) !== DYNAMIC && engine.typeOf(root) !== DYNAMIC) {
    const tearing = speedAgainst(engine, contact, root, otherRoot);
    if (tearing <= MIN_SUPPORT_SPEED) return;
    // The gate for pushes follows what a support drags from body to body, but would be late to see so slow a move.
    if (tearing <= threshold * TO_VELOCITY) search.creeping.push(body);
    search.noteSplit(body, FOR_SUPPORT);
  }
}

/** m/s that a root gains when another, moving at `speed`, sticks to it: Δv = speed × m₂ / (m₁ + m₂). */
function joltOf(engine: Engine, root: BodyRow, otherRoot: BodyRow, speed: number): number {
  if (engine.typeOf(otherRoot) !== DYNAMIC) return speed;
  const otherMass = engine.bodies.get(otherRoot, BODY.totalMass);
  return multiplyDivide(speed, otherMass, Math.min(otherMass + engine.bodies.get(root, BODY.totalMass), MAX_MASS));
}
