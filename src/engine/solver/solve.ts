// The sub-stepped solver with soft constraints (Soft Step), after Erin Catto's "Solver2D" and Box2D v3. Islands that take
// the same number of sub-steps are solved as one batch. A solve can be taken back: see `revertRecollisions`.
import { relistContacts } from '../collision/narrow-phase.js';
import { NEAR } from '../collision/near-contacts.js';
import { MAX_SUBSTEP_LEVEL } from '../constants.js';
import { addContact, prepareContacts } from '../constraints/contact/prepare.js';
import { LAST_RELAX, RELAX, relaxContacts, solveContacts } from '../constraints/contact/solve.js';
import { rebuildWarmStarts } from '../constraints/contact/warm-start.js';
import { addJoint, beginJoints, finishJoints } from '../constraints/joint/prepare.js';
import { relaxJoints, solveJoints } from '../constraints/joint/solve.js';
import { warmStartJoints } from '../constraints/joint/warm-start.js';
import { isSolvedInBatch } from '../constraints/solver-body.js';
import type { Engine } from '../engine.js';
import { JOINT } from '../joint-table.js';
import type { BodyRow } from '../tables.js';
import { BODY } from '../tables.js';
import { prepareBodies, solverBodyInBatch } from './bodies.js';
import { rejectIfTooCoarse } from './budget.js';
import { resolveImpacts } from './impacts.js';
import { findDeviating, integratePositions, integrateVelocities } from './integrate.js';
import { formIslands, joinPressedOutsiders, noteIfOutside } from './islands.js';
import { recollideDeviating, recollideTurned } from './recollide.js';
import { revertRecollisions } from './revert.js';
import { measureStrain } from './strain.js';

/** Bodies that are knocked into each other by ordinary contacts are followed this far within one sub-step. */
const MAX_RECOLLISION_ROUNDS = 4;

/** If `solver.isRejected` is set afterwards, it has pressed on a sleeper, and the tick must be collided and solved again. */
export function solve(engine: Engine): void {
  const { solver, manifolds } = engine;
  const firstRecollided = manifolds.next;
  do {
    revertRecollisions(engine);
    manifolds.rewindTo(firstRecollided);
    solver.clear(engine.newStamp(), engine.substepRate);
    const levels = formIslands(engine);
    // The fine batches are the small ones, so a rejection mostly comes before the bulk of the work.
    for (let level = MAX_SUBSTEP_LEVEL; level >= (solver.isRejected ? 1 : 0); level--)
      if (((levels >> level) & 1) !== 0) solveBatch(engine, level);
  } while (solver.isRejected && !solver.hasPressedSleeper);
  if (!solver.isRejected) relistContacts(engine, solver.changedContacts);
}

function solveBatch(engine: Engine, level: number): void {
  const { solver } = engine;
  solver.beginBatch(engine.newStamp(), level, engine.substeps, engine.substepRate);
  solver.hasBelts = engine.materials.count > 0;
  prepareBodies(engine);
  // Joints come first, since they can change their bodies' inertia.
  prepareJoints(engine);
  addContacts(engine);
  prepareContacts(engine);
  while (solver.substep < solver.substeps) solveSubstep(engine);
  measureStrain(engine);
  rejectIfTooCoarse(engine);
  joinPressedOutsiders(engine);
}

/** Velocity Verlet with constraints (RATTLE; Andersen, 1983): half of the forces, a solve, the move, the rest, a solve. */
function solveSubstep(engine: Engine): void {
  const { solver } = engine;
  const age = 2 * solver.substep;
  resolveImpacts(engine);
  if (solver.hasStaleWarmStart) rebuildWarmStarts(solver);
  // This also warm starts the contacts.
  integrateVelocities(solver);
  if (solver.hasJoints) warmStartJoints(solver);
  solveContacts(solver, 0, age + 1);
  // Joints are solved last, so that what crushes a machine sinks into it rather than tearing it apart.
  if (solver.hasJoints) solveJoints(solver);
  for (let round = 0; findDeviating(engine) && round < MAX_RECOLLISION_ROUNDS; round++)
    solveContacts(solver, recollideDeviating(engine), age + 1);
  integratePositions(engine);
  solver.substep++;
  recollideTurned(engine);
  if (solver.hasJoints) relaxJoints(engine);
  relaxContacts(engine, solver.substep === solver.substeps ? LAST_RELAX : RELAX, age + 2);
}

function addContacts(engine: Engine): void {
  const { data: near, end } = engine.near;
  const { data } = engine.bodies;
  const { batchStamp } = engine.solver;
  for (let at = 0; at < end; at += NEAR.stride) {
    const contact = near[at + NEAR.contact];
    const rootA: BodyRow = near[at + NEAR.rootA];
    const rootB: BodyRow = near[at + NEAR.rootB];
    const count = near[at + NEAR.manifoldCount];
    const movesA = data[rootA + BODY.solvedAt] === batchStamp;
    const movesB = data[rootB + BODY.solvedAt] === batchStamp;
    if (count === 0 || rootA === rootB || !(movesA || movesB)) continue;
    const bodyA = solverBodyInBatch(engine, rootA);
    const bodyB = solverBodyInBatch(engine, rootB);
    if (!movesA || !movesB) noteIfOutside(engine, contact, rootA, rootB);
    addContact(
      engine,
      contact,
      near[at + NEAR.geometryA],
      near[at + NEAR.geometryB],
      bodyA,
      bodyB,
      near[at + NEAR.firstManifold],
      count,
    );
  }
}

function prepareJoints(engine: Engine): void {
  const { joints } = engine;
  const active = engine.activeJoints.current();
  beginJoints(engine.solver);
  for (let index = 0; index < active.length; index++) {
    const joint = active.items[index];
    const rootA = joints.link(joint, JOINT.bodyA);
    const rootB = joints.link(joint, JOINT.bodyB);
    if (isSolvedInBatch(engine, rootA, rootB))
      addJoint(engine, joint, solverBodyInBatch(engine, rootA), solverBodyInBatch(engine, rootB));
  }
  if (engine.solver.hasJoints) finishJoints(engine);
}
