// Ends the merges that a pass's manifolds tell against. The step then looks again, so that nothing meets a false wall.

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
import { type MergeState, SETTINGS, type SplitReason } from '../state.js';
import { MIN_SUPPORT_SPEED } from '../tuning.js';
import type { Findings } from './findings.js';

/** Whether a contact on this body could end a merge. Nothing that hits a static or kinematic parent itself can. */
function isExposed(engine: Engine, body: BodyRow): boolean {
  return engine.rootOf(body) !== body || (engine.childrenOfBody.first(body) !== 0 && engine.typeOf(body) === DYNAMIC);
}

/** Looks for impacts and for supports that move, and says whether it freed anything. */
export function splitOnContact(state: MergeState, findings: Findings): boolean {
  const { engine } = state;
  const { data: near, end } = engine.near;
  if (end === 0 || state.groups.count === 0) return false;
  findings.clear();
  for (let at = 0; at < end; at += NEAR.stride) {
    if (near[at + NEAR.manifoldCount] === 0 || near[at + NEAR.rootA] === near[at + NEAR.rootB]) continue;
    const contact: ContactRow = near[at + NEAR.contact];
    const bodyA: BodyRow = near[at + NEAR.bodyA];
    const bodyB: BodyRow = near[at + NEAR.bodyB];
    if (isExposed(engine, bodyA)) findings.noteSplit(bodyA, contactReason(state, findings, contact, bodyA, bodyB));
    if (isExposed(engine, bodyB)) findings.noteSplit(bodyB, contactReason(state, findings, contact, bodyB, bodyA));
  }
  return findings.apply(state);
}

function contactReason(
  state: MergeState,
  findings: Findings,
  contact: ContactRow,
  body: BodyRow,
  other: BodyRow,
): SplitReason | undefined {
  const { engine } = state;
  const manifold = nearestManifold(engine, contact);
  const speed = closingSpeed(engine, contact, manifold);
  if (!willTouch(engine, contact, speed)) return undefined;
  const root = engine.rootOf(body);
  const otherRoot = engine.rootOf(other);
  if (speed > state.setting(SETTINGS.impactThreshold)) {
    if (joltOf(engine, root, otherRoot, speed) > state.setting(SETTINGS.velocityThreshold)) findings.noteShaken(root);
    return 'impact';
  }
  if (!isAutomaticChild(state, body)) return undefined;
  if (isOnBelt(engine, contact)) return 'support';
  const touched = isTouching(engine, contact);
  if (!touched && engine.manifolds.separation(manifold) < -slopOf(engine, contact)) return 'load';
  if (engine.typeOf(otherRoot) === DYNAMIC) return undefined;
  const tearing = engine.typeOf(root) === DYNAMIC ? 0 : speedAgainst(engine, contact, root, otherRoot);
  if (tearing <= MIN_SUPPORT_SPEED) return undefined;
  // The gate for pushes follows what a support drags from body to body, but would be late to see so slow a move.
  if (tearing <= state.setting(SETTINGS.velocityThreshold) * TO_VELOCITY) findings.noteCreeping(body);
  return 'support';
}

/** m/s that a root gains when another, moving at `speed`, sticks to it: Δv = speed × m₂ / (m₁ + m₂). */
function joltOf(engine: Engine, root: BodyRow, otherRoot: BodyRow, speed: number): number {
  if (engine.typeOf(otherRoot) !== DYNAMIC) return speed;
  const otherMass = engine.bodies.get(otherRoot, BODY.totalMass);
  return multiplyDivide(
    speed,
    otherMass,
    Math.min(otherMass + engine.bodies.get(root, BODY.totalMass), Number.MAX_SAFE_INTEGER),
  );
}
