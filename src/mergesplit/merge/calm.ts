// Counts for how long each contact has been calm, and finds the piles, and the parts of piles, that are.
import { islandOf, joinIslands, resetIslands } from '../engine/bodies/islands.js';
import { isSolidTouch } from '../engine/collision/contacts.js';
import { NEAR } from '../engine/collision/near-contacts.js';
import { nearestManifold, slopOf } from '../engine/collision/touching.js';
import { SLEEP_SPEED, SPECULATIVE_SLOPS } from '../engine/constants.js';
import type { Engine } from '../engine/engine.js';
import { isAwake, isDrowsy } from '../engine/solver/sleep.js';
import { BODY, CONTACT, DYNAMIC } from '../engine/tables.js';
import { divide } from '../fixed/wide.js';
import { IntList } from '../state/arrays.js';
import { islandOf, joinIslands, resetIslands } from '../../engine/bodies/islands.js';
import { isAwake, isDrowsy } from '../../engine/bodies/sleep.js';
import { isSolidTouch } from '../../engine/collision/contacts.js';
import { NEAR } from '../../engine/collision/near-contacts.js';
import { nearestManifold, slopOf } from '../../engine/collision/touching.js';
import { SLEEP_SPEED, SPECULATIVE_SLOPS } from '../../engine/constants.js';
import type { Engine } from '../../engine/engine.js';
import { BODY, CONTACT, DYNAMIC } from '../../engine/tables.js';
import { divide } from '../../fixed/wide.js';
import { IntList } from '../../state/arrays.js';
import { type MergeState, SETTINGS } from '../state.js';
import { countCalm } from './calm-contact.js';

/** A quarter of a second, and at least this many ticks. */
const MIN_CALM_TICKS = 4;

const NEVER = 0x4000_0000;
const PEER_MASS_RATIO = 8;
/** A part of a pile merges while the rest is not calm only after this many times as long. */
const PATIENCE = 2;

/** The contacts that are ready to merge, and the bodies that are not. */
export class Calm {
  readonly contacts = new IntList();
  /** Stamps for BODY.mark: a pile moves against something immovable, or within itself. */
  sliding = 0;
  restless = 0;
  /** Stamps for BODY.unrest: a contact of a neighbour, or of the body itself, has not been calm for long. */
  beside = 0;
  stirred = 0;

  /** Whether a dynamic root may become part of something immovable. */
  isStill(engine: Engine, root: number): boolean {
    return this.isCalmUnder(engine, root, this.sliding);
  }

  /** Whether a dynamic root may become part of another. */
  isRigid(engine: Engine, root: number): boolean {
    return this.isCalmUnder(engine, root, this.restless);
  }

  /** A pile merges whole if it can, which disturbs it least. One restless body must not hold up all the rest, though. */
  private isCalmUnder({ bodies: { data }, awakeBodies }: Engine, root: number, mark: number): boolean {
    return (
      awakeBodies.has(root) && (data[islandOf(data, root) + BODY.mark] < mark || data[root + BODY.unrest] < this.beside)
    );
  }
}

const calm = new Calm();

/** A pile may tremble. If it stays under the velocity threshold for this long, its mean acceleration is under that one. */
function ticksToEvenOut(state: MergeState): number {
  const widestChange = 2 * state.setting(SETTINGS.velocityThreshold) * state.engine.tickRate;
  const threshold = state.setting(SETTINGS.accelerationThreshold);
  return threshold === 0 ? NEVER : Math.min(divide(widestChange, threshold), NEVER);
}

/** Call this once the bodies have moved, while their stepped velocities are still those of the tick before. */
export function measureCalm(state: MergeState): Calm {
  const { engine } = state;
  const { contacts } = engine;
  const { data } = engine.bodies;
  const enoughTicks = Math.max(MIN_CALM_TICKS, engine.tickRate >> 2);
  // Sleep serves only what cannot merge, so what is about to sleep counts as calm, unless the thresholds ask for more.
  const trustsSleep =
    state.setting(SETTINGS.velocityThreshold) >= SLEEP_SPEED && state.setting(SETTINGS.accelerationThreshold) > 0;
  const meanTicks = Math.max(ticksToEvenOut(state), enoughTicks);
  calm.contacts.length = 0;
  calm.sliding = engine.newStamp();
  calm.restless = engine.newStamp();
  calm.beside = engine.newStamp();
  calm.stirred = engine.newStamp();
  resetIslands(engine);
  const { data: near, end } = engine.near;
  for (let at = 0; at < end; at += NEAR.stride) {
    const contact = near[at + NEAR.contact];
    if (!isSolidTouch(engine, contact)) continue;
    const rootA = near[at + NEAR.rootA];
    const rootB = near[at + NEAR.rootB];
    const dynamicCount = (engine.typeOf(rootA) === DYNAMIC ? 1 : 0) + (engine.typeOf(rootB) === DYNAMIC ? 1 : 0);
    if (rootA === rootB || dynamicCount === 0) continue;
    if (dynamicCount === 2 && arePeers(engine, rootA, rootB)) joinIslands(data, rootA, rootB);
    const isResting = trustsSleep && isDrowsy(engine, rootA) && isDrowsy(engine, rootB);
    const counted = countCalm(state, contact, rootA, rootB);
    const slowTicks =
      counted === 0 ? 0 : Math.min(contacts.get(contact, CONTACT.slowTicks) + 1, meanTicks + enoughTicks);
    if (slowTicks !== contacts.get(contact, CONTACT.slowTicks)) contacts.set(contact, CONTACT.slowTicks, slowTicks);
    const earned = Math.max(counted, isResting ? enoughTicks : 0, slowTicks - meanTicks + enoughTicks);
    let ticks = Math.min(earned, PATIENCE * enoughTicks);
    if (ticks > 1 && isDeep(engine, contact)) ticks = 1;
    if (ticks !== contacts.link(contact, CONTACT.calmTicks)) contacts.set(contact, CONTACT.calmTicks, ticks);
    if (ticks < PATIENCE * enoughTicks) data[rootA + BODY.unrest] = data[rootB + BODY.unrest] = calm.stirred;
    if (ticks >= enoughTicks) calm.contacts.push(contact);
    else {
      raiseMark(data, rootA, dynamicCount === 2 ? calm.restless : calm.sliding);
      raiseMark(data, rootB, dynamicCount === 2 ? calm.restless : calm.sliding);
    }
  }
  for (let index = 0; index < calm.contacts.length; index++) {
    const rootA = engine.rootOf(engine.bodyA(calm.contacts.items[index]));
    const rootB = engine.rootOf(engine.bodyB(calm.contacts.items[index]));
    spreadUnrest(engine, rootA, rootB);
    spreadUnrest(engine, rootB, rootA);
  }
  const awake = engine.awakeBodies.current();
  for (let index = 0; index < awake.length; index++) {
    const root = awake.items[index];
    raiseMark(data, islandOf(data, root), data[root + BODY.mark]);
  }
  return calm;
}

/** Whether two dynamic roots belong to one pile. What lies at the two ends of a bed does not. */
function arePeers(engine: Engine, first: number, second: number): boolean {
  const [firstMass, secondMass] = [engine.bodies.get(first, BODY.totalMass), engine.bodies.get(second, BODY.totalMass)];
  const isAlike = Math.max(firstMass, secondMass) < PEER_MASS_RATIO * Math.min(firstMass, secondMass);
  const hasCargo = engine.childrenOfBody.first(firstMass > secondMass ? first : second) !== 0;
  return (isAlike || !hasCargo) && isAwake(engine, first) && isAwake(engine, second);
}

/** Leaves a layer of free bodies around one that stirs. A bed is not stirred by what rattles at its other end. */
function spreadUnrest(engine: Engine, from: number, to: number): void {
  const { data } = engine.bodies;
  const isPeer =
    engine.typeOf(from) === DYNAMIC && data[from + BODY.totalMass] < PEER_MASS_RATIO * data[to + BODY.totalMass];
  if (isPeer && data[from + BODY.unrest] === calm.stirred)
    data[to + BODY.unrest] = Math.max(data[to + BODY.unrest], calm.beside);
}

function raiseMark(bodyData: Float64Array, root: number, mark: number): void {
  bodyData[root + BODY.mark] = Math.max(bodyData[root + BODY.mark], mark);
}

function isDeep(engine: Engine, contact: number): boolean {
  return engine.manifolds.separation(nearestManifold(engine, contact)) < -SPECULATIVE_SLOPS * slopOf(engine, contact);
}
