// The parts of a step that are compiled to WebAssembly, with all that they call.
import { findPairs } from '../engine/collision/broadphase/pairs.js';
import { collideContacts } from '../engine/collision/narrow-phase.js';
import { storeJoints } from '../engine/constraints/joint/store.js';
import type { Engine } from '../engine/engine.js';
import { storeResults } from '../engine/solver/results.js';
import { revertRecollisions } from '../engine/solver/revert.js';
import { solve } from '../engine/solver/solve.js';
import { findOverloaded, findSlipping } from '../mergesplit/split/overload.js';
import type { MergeState } from '../mergesplit/state.js';

// Only what is exported has a name in a profile.
export { collideContacts, findOverloaded, findPairs, findSlipping, solve, storeJoints, storeResults };

export function findContacts(engine: Engine): void {
  revertRecollisions(engine);
  findPairs(engine);
  collideContacts(engine);
}

export function solveAndSearch(state: MergeState): void {
  solve(state.engine);
  findOverloaded(state);
}

/** Makes the last solve the new state. */
export function commitSolve(engine: Engine): void {
  storeResults(engine);
  storeJoints(engine);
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
