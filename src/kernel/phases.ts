// The parts of a step that are compiled to WebAssembly, with all that they call.
import { findPairs } from '../engine/collision/broadphase/pairs.js';
import { collideContacts } from '../engine/collision/narrow-phase.js';
import { storeJoints } from '../engine/constraints/joint/store.js';
import { BEGUN, COLLIDED, ENDED, type Engine, SOLVED, STORED } from '../engine/engine.js';
import { publishEvents } from '../engine/events.js';
import { storeResults } from '../engine/solver/results.js';
import { revertRecollisions } from '../engine/solver/revert.js';
import { countRest, isNearSleeper } from '../engine/solver/sleep.js';
import { solve } from '../engine/solver/solve.js';
import { WORLD, WORLD_ROW } from '../engine/tables.js';
import { measureCalm } from '../mergesplit/merge/calm.js';
import { findContactSplits } from '../mergesplit/split/on-contact.js';
import { findOverloaded, findSlipping } from '../mergesplit/split/overload.js';
import type { MergeState } from '../mergesplit/state.js';

// Only what is exported has a name in a profile.
export { collideContacts, findOverloaded, findPairs, findSlipping, solve, storeJoints, storeResults };

export function findContacts(engine: Engine): void {
  revertRecollisions(engine);
  findPairs(engine);
  collideContacts(engine);
}

/** Takes a step on from its stage, and stops at one where the TypeScript must see whether anything wakes or splits. */
export function advanceStep(state: MergeState): void {
  const { engine } = state;
  if (engine.stage === BEGUN) {
    findContacts(engine);
    engine.stage = COLLIDED;
    findContactSplits(state);
    if (state.search.splits.length > 0 || isNearSleeper(engine)) return;
  }
  if (engine.stage === COLLIDED) {
    solve(engine);
    findOverloaded(state);
    engine.stage = SOLVED;
    if (state.hasFragileWelds || engine.solver.hasWedged) return;
    if (engine.solver.pressedPairs.length > 0 || (state.search.isUrgent && state.search.leavers.length > 0)) return;
  }
  storeResults(engine);
  storeJoints(engine);
  measureCalm(state);
  engine.stage = STORED;
  const changes = state.calm.contacts.length + state.search.leavers.length + engine.solver.overloadedJoints.length;
  if (changes + engine.targets.count + engine.materials.count > 0) return;
  endTick(engine);
  if (engine.expectsHash) refreshDigests(state);
}

/** All that is left after this is to put to sleep what has rested. */
export function endTick(engine: Engine): void {
  countRest(engine);
  publishEvents(engine);
  engine.world.set(WORLD_ROW, WORLD.tick, engine.world.get(WORLD_ROW, WORLD.tick) + 1);
  engine.stage = ENDED;
}

/** Does the bulk of a hash: the rows of the tables that most steps write to. */
export function refreshDigests(state: MergeState): void {
  const { engine } = state;
  engine.world.refreshDigests();
  engine.bodies.refreshDigests();
  engine.geometries.refreshDigests();
  engine.joints.refreshDigests();
  engine.contacts.refreshDigests();
  engine.patches.refreshDigests();
  engine.cachedManifolds.refreshDigests();
  engine.forces.refreshDigests();
  engine.events.refreshDigests();
  state.groups.refreshDigests();
  state.shadows.refreshDigests();
}
