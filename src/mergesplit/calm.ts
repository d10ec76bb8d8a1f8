// Counts for how long the two sides of each contact have moved as one.
import { loadTwist, TO_VELOCITY, Twist } from '../engine/bodies/motion.js';
import { isSolidTouch } from '../engine/collision/contacts.js';
import { nearestManifold, slopOf } from '../engine/collision/touching.js';
import { SPECULATIVE_SLOPS } from '../engine/constants.js';
import type { Engine } from '../engine/engine.js';
import { SLOT } from '../engine/solver/memory.js';
import { slotOf } from '../engine/solver/slots.js';
import { BODY, CONTACT, DYNAMIC, FORCE } from '../engine/tables.js';

import {
  add,
  crossFixed,
  divideBy,
  isZero,
  largestComponent,
  length,
  load,
  shiftBy,
  subtract,
  Vector,
} from '../fixed/vector.js';
import { divide, multiplyFixed } from '../fixed/wide.js';
import { IntList } from '../state/arrays.js';
import { type MergeState, SETTINGS } from './state.js';

/** A quarter of a second, and at least this many ticks. */
const FEWEST_CALM_TICKS = 4;

/** The contacts that are ready to merge, and what keeps each root from being a child. */
export class Calm {
  readonly contacts = new IntList();
  /** Stamps for BODY.mark. A root that moves against something immovable may still join a free group. */
  sliding = 0;
  disturbed = 0;

  isStill({ bodies }: Engine, root: number): boolean {
    return bodies.data[root + BODY.mark] < this.sliding;
  }

  isUndisturbed({ bodies }: Engine, root: number): boolean {
    return bodies.data[root + BODY.mark] < this.disturbed;
  }
}

const calm = new Calm();
const inner = new Twist();
const outer = new Twist();
const now = new Twist();
const before = new Twist();
const offset = new Vector();
const term = new Vector();

/** The motion of root `small` against root `large`, at the former's centre, which is `offset` from the latter's. */
function relativeMotion(out: Twist, data: Float64Array, small: number, large: number, column: number): Twist {
  loadTwist(inner, data, small + column);
  loadTwist(outer, data, large + column);
  shiftBy(out.linear, subtract(out.linear, inner.linear, outer.linear), -12);
  shiftBy(out.angular, subtract(out.angular, inner.angular, outer.angular), -12);
  if (!isZero(outer.angular))
    subtract(out.linear, out.linear, crossFixed(term, shiftBy(term, outer.angular, -12), offset));
  return out;
}

/** The fastest that any point within `reach` moves. */
function isUnder({ linear, angular }: Twist, reach: number, limit: number): boolean {
  return largestComponent(linear) <= limit && length(linear) + multiplyFixed(length(angular), reach) <= limit;
}

/** What a contact's count of calm ticks becomes: 0 if its sides move, 1 if they only begin to, or else one more. */
function countCalm(state: MergeState, contact: number, rootA: number, rootB: number): number {
  const { engine } = state;
  const { data } = engine.bodies;
  const { slots } = engine.solver;
  const usesA =
    engine.typeOf(rootB) !== DYNAMIC ||
    (engine.typeOf(rootA) === DYNAMIC && data[rootA + BODY.reach] < data[rootB + BODY.reach]);
  const small = usesA ? rootA : rootB;
  const large = usesA ? rootB : rootA;
  const [smallSlot, largeSlot] = [slotOf(engine, small), slotOf(engine, large)];
  if (smallSlot === 0) return 0;
  // The solver still holds the centres as they were before the step. Velocities go with the moves that they made.
  subtract(offset, load(offset, slots, smallSlot + SLOT.center), load(term, slots, largeSlot + SLOT.center));
  relativeMotion(before, data, small, large, BODY.steppedVelocity);
  subtract(term, load(term, data, small + BODY.velocity), load(outer.linear, data, large + BODY.velocity));
  add(offset, offset, divideBy(term, term, engine.tickRate * TO_VELOCITY));
  relativeMotion(now, data, small, large, BODY.velocity);
  const reach = data[small + BODY.reach];
  if (!isUnder(now, reach, state.setting(SETTINGS.velocityThreshold))) return 0;
  subtract(now.linear, now.linear, before.linear);
  subtract(now.angular, now.angular, before.angular);
  if (!isUnder(now, reach, divide(state.setting(SETTINGS.accelerationThreshold), engine.tickRate))) return 1;
  const isDeep =
    engine.manifolds.separation(nearestManifold(engine, contact)) < -SPECULATIVE_SLOPS * slopOf(engine, contact);
  return isDeep ? 1 : engine.contacts.link(contact, CONTACT.calmTicks) + 1;
}

/** Call this once the bodies have moved, while their stepped velocities are still those of the tick before. */
export function measureCalm(state: MergeState): Calm {
  const { engine } = state;
  const { contacts } = engine;
  const { data } = engine.bodies;
  const enoughTicks = Math.max(FEWEST_CALM_TICKS, engine.tickRate >> 2);
  calm.contacts.length = 0;
  calm.sliding = engine.newStamp();
  calm.disturbed = engine.newStamp();
  const active = engine.activeContacts.current();
  for (let index = 0; index < active.length; index++) {
    const contact = active.items[index];
    if (!isSolidTouch(engine, contact)) continue;
    const rootA = engine.rootOf(engine.bodyA(contact));
    const rootB = engine.rootOf(engine.bodyB(contact));
    const dynamicCount = (engine.typeOf(rootA) === DYNAMIC ? 1 : 0) + (engine.typeOf(rootB) === DYNAMIC ? 1 : 0);
    if (rootA === rootB || dynamicCount === 0) continue;
    const ticks = Math.min(countCalm(state, contact, rootA, rootB), enoughTicks);
    if (ticks !== contacts.link(contact, CONTACT.calmTicks)) contacts.set(contact, CONTACT.calmTicks, ticks);
    if (ticks === enoughTicks) calm.contacts.push(contact);
    else {
      const mark = dynamicCount === 2 ? calm.disturbed : calm.sliding;
      data[rootA + BODY.mark] = Math.max(data[rootA + BODY.mark], mark);
      data[rootB + BODY.mark] = Math.max(data[rootB + BODY.mark], mark);
    }
  }
  const forces = engine.pendingForces.current();
  for (let index = 0; index < forces.length; index++) {
    data[engine.rootOf(engine.bodies.find(engine.forces.get(forces.items[index], FORCE.bodyId))) + BODY.mark] =
      calm.disturbed;
  }
  return calm;
}
