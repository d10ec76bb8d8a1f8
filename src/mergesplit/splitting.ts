// Finds the merges that a step must end. Both searches say whether they ended any; the step then looks again, so that
// nothing meets a false wall.
import { Twist } from '../engine/bodies/motion.js';
import { willTouch } from '../engine/bodies/sleep.js';
import { isSensorContact, isTouching } from '../engine/collision/contacts.js';
import { MANIFOLD } from '../engine/collision/manifold-pool.js';
import { closingSpeed, nearestManifold, slopOf } from '../engine/collision/touching.js';
import type { Engine } from '../engine/engine.js';
import { CONSTRAINT, SLOT } from '../engine/solver/memory.js';
import { frictionImpulseOf, normalImpulseOf, rescaled } from '../engine/solver/results.js';
import { solvedTwist } from '../engine/solver/slots.js';
import { BODY, CONTACT, DYNAMIC, PATCH } from '../engine/tables.js';
import { shift } from '../fixed/rounding.js';
import { divide } from '../fixed/wide.js';
import { IntList } from '../state/arrays.js';
import { isAutomaticChild, weldedTo, weldOf, weldParent } from './clusters.js';
import { loadHolds } from './load.js';
import { releaseAll, releaseAround } from './release.js';
import { type MergeState, SETTINGS, SPLIT_REASONS, type SplitReason, WELD } from './state.js';
import { moveAgainstEachOther } from './supports.js';
import { split } from './welds.js';

/** Bodies, each followed by the index of a reason. Splitting waits until a search is over, since it changes the lists. */
const findings = new IntList();
const twist = new Twist();

function note(body: number, reason: SplitReason | undefined): void {
  if (reason === undefined) return;
  findings.push(body);
  findings.push(SPLIT_REASONS.indexOf(reason));
}

/**
 * What the freed bodies then do to their neighbours shows in the next search. Each further search in a step frees
 * twice as many layers around a finding, so that even a blow through a whole pile takes few of them.
 */
function actOnFindings(state: MergeState): boolean {
  if (findings.length === 0) return false;
  const { engine } = state;
  const eventCount = engine.events.count;
  const layers = state.nextLayers();
  const found = findings.toArray();
  findings.length = 0;
  for (const [code, reason] of SPLIT_REASONS.entries()) {
    const bodies = found.filter((_, index) => index % 2 === 0 && found[index + 1] === code);
    const others = bodies.filter((body) => !isAutomaticChild(state, body));
    // A support that moves away takes no load with it that could be followed from body to body.
    releaseAround(state, bodies, reason === 'support' ? Number.POSITIVE_INFINITY : layers, reason);
    for (const body of others) {
      const root = engine.rootOf(body);
      if (reason === 'impact' ? engine.typeOf(root) === DYNAMIC : body === root) releaseAll(state, root, reason);
    }
    if (reason === 'impact') for (const body of bodies) breakWelds(state, body);
  }
  return engine.events.count > eventCount;
}

function isBreakable(state: MergeState, body: number): boolean {
  return state.welds.get(weldOf(state, body), WELD.isBreakable) !== 0;
}

/** Breaks the nearest breakable weld that holds a body that was hit, and those that hold others to it. */
function breakWelds(state: MergeState, body: number): void {
  if (state.welds.count === 0) return;
  let held = body;
  while (weldOf(state, held) !== 0 && !isBreakable(state, held)) held = weldParent(state, weldOf(state, held));
  if (isBreakable(state, held)) split(state, held, 'impact');
  if (state.engine.typeOf(state.engine.rootOf(body)) !== DYNAMIC) return;
  for (const child of weldedTo(state, body)) if (isBreakable(state, child)) split(state, child, 'impact');
}

/** Whether a contact on this body could end a merge. Nothing that hits a static or kinematic parent itself can. */
function isExposed(engine: Engine, body: number): boolean {
  return engine.rootOf(body) !== body || (engine.childrenOfBody.first(body) !== 0 && engine.typeOf(body) === DYNAMIC);
}

/** Ends the merges that this pass's manifolds tell against: impacts, and supports that move. */
export function splitOnContact(state: MergeState): boolean {
  if (state.groups.count === 0) return false;
  const { engine } = state;
  const active = engine.activeContacts.current();
  for (let index = 0; index < active.length; index++) {
    const contact = active.items[index];
    if (engine.contacts.link(contact, CONTACT.manifoldCount) === 0) continue;
    const bodyA = engine.bodyA(contact);
    const bodyB = engine.bodyB(contact);
    if (engine.rootOf(bodyA) === engine.rootOf(bodyB) || isSensorContact(engine, contact)) continue;
    if (isExposed(engine, bodyA)) note(bodyA, contactReason(state, contact, bodyA, bodyB));
    if (isExposed(engine, bodyB)) note(bodyB, contactReason(state, contact, bodyB, bodyA));
  }
  return actOnFindings(state);
}

function contactReason(state: MergeState, contact: number, body: number, other: number): SplitReason | undefined {
  const { engine } = state;
  if (!willTouch(engine, contact)) return undefined;
  const manifold = nearestManifold(engine, contact);
  if (closingSpeed(engine, contact, manifold) > state.setting(SETTINGS.impactThreshold)) return 'impact';
  if (!isAutomaticChild(state, body)) return undefined;
  const [root, otherRoot] = [engine.rootOf(body), engine.rootOf(other)];
  const touched = isTouching(engine, contact);
  if (!touched && engine.manifolds.separation(manifold) < -slopOf(engine, contact)) return 'load';
  if (engine.typeOf(otherRoot) === DYNAMIC) {
    // A weight that rolls along a plank changes no impulse, and yet tips it.
    const isMoving = touched && engine.contacts.link(contact, CONTACT.calmTicks) === 0;
    return isMoving && bearsLoad(engine, manifold) ? 'load' : undefined;
  }
  const isTorn = engine.typeOf(root) !== DYNAMIC && moveAgainstEachOther(engine, contact, root, otherRoot);
  return isTorn ? 'support' : undefined;
}

function bearsLoad({ manifolds, patches: { data } }: Engine, manifold: number): boolean {
  const impulses = (manifolds.data[manifold + MANIFOLD.patch] | 0) + PATCH.normalImpulses;
  return data[impulses] + data[impulses + 1] + data[impulses + 2] + data[impulses + 3] > 0;
}

/** Ends the merges that the solve tells against: a parent's load has changed, or what a child's contact bears has. */
export function splitOnLoad(state: MergeState): boolean {
  if (state.groups.count === 0 || state.setting(SETTINGS.isEnabled) === 0) return false;
  const { engine } = state;
  const { slots, slotsEnd, constraints, rows } = engine.solver;
  for (let slot = SLOT.stride; slot < slotsEnd; slot += SLOT.stride) {
    const root = slots[slot + SLOT.body] | 0;
    if (state.hasAutomaticChildren(root) && !loadHolds(state, root, solvedTwist(twist, engine, slot)))
      note(root, 'load');
  }
  for (let index = 0; index < constraints.length; index++) {
    const constraint = constraints.items[index];
    const contact = rows[constraint + CONSTRAINT.contact] | 0;
    const bodyA = engine.bodyA(contact);
    const bodyB = engine.bodyB(contact);
    if (isAutomaticChild(state, bodyA)) note(bodyA, impulseReason(state, constraint, bodyA, bodyB));
    if (isAutomaticChild(state, bodyB)) note(bodyB, impulseReason(state, constraint, bodyB, bodyA));
  }
  return actOnFindings(state);
}

/** The share of its former impulse by which a contact's may stray. */
const IMPULSE_TOLERANCE = 1 / 8;

function impulseReason(state: MergeState, constraint: number, child: number, other: number): SplitReason | undefined {
  const { engine } = state;
  const { rows, substepRate } = engine.solver;
  const { data } = engine.patches;
  const manifold = rows[constraint + CONSTRAINT.manifold] | 0;
  const patch = engine.manifolds.data[manifold + MANIFOLD.patch] | 0;
  const unit = rows[constraint + CONSTRAINT.massExponent];
  const formerNormal = rescaled(data[patch + PATCH.mergedNormalImpulse], data[patch + PATCH.massExponent] - unit);
  const formerFriction = rescaled(data[patch + PATCH.mergedFrictionImpulse], data[patch + PATCH.massExponent] - unit);
  const perSubstep = divide(state.setting(SETTINGS.accelerationThreshold), substepRate);
  const tolerance =
    rescaled(perSubstep, engine.bodies.link(child, BODY.massExponent) - unit) + shift(formerNormal, IMPULSE_TOLERANCE);
  const normal = normalImpulseOf(engine, constraint);
  if (engine.typeOf(engine.rootOf(other)) !== DYNAMIC && data[patch + PATCH.mergedNormalImpulse] > 0) {
    // A free group shares its weight among its feet anew once it is rigid. Any real change moves it, and is seen so.
    const isLost = engine.manifolds.separation(manifold) > slopOf(engine, rows[constraint + CONSTRAINT.contact] | 0);
    return isLost && formerNormal > tolerance ? 'separation' : undefined;
  }
  if (Math.abs(normal - formerNormal) + Math.abs(frictionImpulseOf(engine, constraint) - formerFriction) <= tolerance)
    return undefined;
  return normal === 0 ? 'separation' : 'load';
}
