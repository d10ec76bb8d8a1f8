// Where each jointed body is as the sub-steps go by. It is worked out once, for all of the body's joints.

import { anyLane, LANES } from '../../../fixed/lanes.js';
import { Pose, setAxes, transformPoint } from '../../../fixed/pose.js';
import { loadQuaternion, storeQuaternion } from '../../../fixed/quaternion.js';
import { FIXED_ONE, shift } from '../../../fixed/rounding.js';
import { add, divideBy, load, store, Vector } from '../../../fixed/vector.js';
import { isIsotropic } from '../../bodies/dynamics.js';
import { poseOf } from '../../bodies/motion.js';
import type { Engine } from '../../engine.js';
import type { BodyRow } from '../../tables.js';
import { BODY } from '../../tables.js';
import type { SolverBodyRow } from '../solver-body.js';
import { bodySize, MAX_VELOCITY, SOLVER_BODY, saturateMotion, taxicabAt, writeSolverInertia } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { MAX_GAP } from './common-point.js';
import { JOINTED_BODY, XX, XY, XZ, YY, YZ, ZZ } from './layout.js';

/** A point constraint's longest arm: in m, in units of the body's L, and of its smallest radius of gyration. */
const MAX_POINT_ARM = 128 * FIXED_ONE;
const MAX_ARM_PER_SIZE = 4;
const MAX_ARM_PER_GYRATION = 32;
/** The most that L may be of that radius. */
const MAX_SIZE_PER_GYRATION = 64;

const pose = new Pose();
const offset = new Vector();

/** `anchor` is where the joint's anchor on it is in the joints' data. `solver.records` may be a new array afterwards. */
export function jointedBodyOf(engine: Engine, root: BodyRow, body: SolverBodyRow, anchor: number): number {
  const known = engine.solver.solverBodies[body + SOLVER_BODY.jointedBody] | 0;
  return known === 0 ? addJointedBody(engine, root, body, anchor) : known;
}

function addJointedBody(engine: Engine, root: BodyRow, body: SolverBodyRow, anchor: number): number {
  const { solver, bodies } = engine;
  const jointed = solver.claimBlock(JOINTED_BODY.stride);
  const { records, solverBodies } = solver;
  for (let lane = 0; lane < JOINTED_BODY.stride; lane++) records[jointed + lane] = 0;
  if (body === 0) {
    poseOf(pose, engine, root);
    transformPoint(offset, pose, load(offset, engine.joints.data, anchor));
    storePoseOf(records, jointed, offset, true);
    return jointed;
  }
  records[jointed + JOINTED_BODY.body] = body;
  records[jointed + JOINTED_BODY.root] = root;
  records[jointed + JOINTED_BODY.jointIsland] = jointed;
  if (solverBodies[body + SOLVER_BODY.isDynamic] === 0 || isIsotropic(bodies.data, root))
    records[jointed + JOINTED_BODY.isIsotropic] = 1;
  else solver.jointBatch.anisotropic.push(jointed);
  records[jointed + JOINTED_BODY.maxPointArm] = maxPointArm(solverBodies, body);
  const spin = taxicabAt(solverBodies, body + SOLVER_BODY.moved + 3);
  records[jointed + JOINTED_BODY.spin] = shift(spin, solverBodies[body + SOLVER_BODY.sizeScale]);
  solverBodies[body + SOLVER_BODY.jointedBody] = jointed;
  bodies.data[root + BODY.island] = root;
  solver.jointBatch.bodies.push(jointed);
  return jointed;
}

/** It leaves room for a gap. Negative if a body is locked, or too slender for any. */
function maxPointArm(solverBodies: Float64Array, body: SolverBodyRow): number {
  const size = bodySize(solverBodies, body);
  const gyration = solverBodies[body + SOLVER_BODY.gyrationRadius];
  if (solverBodies[body + SOLVER_BODY.locks] !== 0 || size > MAX_SIZE_PER_GYRATION * gyration) return -1;
  return (
    Math.min(MAX_POINT_ARM, MAX_ARM_PER_SIZE * size, MAX_ARM_PER_GYRATION * gyration) - shift(gyration, 2 * MAX_GAP)
  );
}

/** Copies a solver body's W, in the format of a point constraint. */
export function copyInverseInertia(
  { solverBodies, records }: SolverMemory,
  jointed: number,
  body: SolverBodyRow,
): void {
  const from = body + SOLVER_BODY.inverseInertia;
  const to = jointed + JOINTED_BODY.inverseInertia;
  const scale = solverBodies[body + SOLVER_BODY.inertiaScale] * FIXED_ONE;
  records[to + XX] = shift(solverBodies[from], scale);
  records[to + XY] = shift(solverBodies[from + 1], scale);
  records[to + XZ] = shift(solverBodies[from + 2], scale);
  records[to + YY] = shift(solverBodies[from + 4], scale);
  records[to + YZ] = shift(solverBodies[from + 5], scale);
  records[to + ZZ] = shift(solverBodies[from + 8], scale);
}

/** Call this once the bodies have moved. */
export function updateJointedBodies({ solver, bodies }: Engine): void {
  const { records, solverBodies } = solver;
  const { items, length } = solver.jointBatch.anisotropic;
  updatePoses(solver);
  for (let index = 0; index < length; index++) {
    const body: SolverBodyRow = records[items[index] + JOINTED_BODY.body] | 0;
    // A joint pulls at a spinning body all the time. Through an inertia that lagged behind it, that would add energy.
    writeSolverInertia(solverBodies, body, bodies.data);
    copyInverseInertia(solver, items[index], body);
  }
}

export function updatePoses({ solverBodies, records, travelDivisor, jointBatch }: SolverMemory): void {
  const { items, length } = jointBatch.bodies;
  for (let first = 0; first < length; first += LANES) {
    for (let lane = 0; lane < LANES; lane++) {
      // Spare lanes do the last again.
      const jointed = items[Math.min(first + lane, length - 1)];
      const body: SolverBodyRow = records[jointed + JOINTED_BODY.body] | 0;
      divideBy(offset, load(offset, solverBodies, body + SOLVER_BODY.velocitySum), travelDivisor);
      add(offset, offset, load(pose.position, solverBodies, body + SOLVER_BODY.center));
      setAxes(pose.axes, loadQuaternion(pose.rotation, solverBodies, body + SOLVER_BODY.rotation));
      storePoseOf(records, jointed, offset, jointBatch.general.length > 0);
    }
  }
}

/** Point constraints read only the axes. */
function storePoseOf(records: Float64Array, jointed: number, center: Vector, withRotation: boolean): void {
  store(records, jointed + JOINTED_BODY.center, center);
  if (withRotation) storeQuaternion(records, jointed + JOINTED_BODY.rotation, pose.rotation);
  store(records, jointed + JOINTED_BODY.axes, pose.axes.x);
  store(records, jointed + JOINTED_BODY.axes + 3, pose.axes.y);
  store(records, jointed + JOINTED_BODY.axes + 6, pose.axes.z);
}

/** Call this after a pass over point constraints, which may leave velocities past what other constraints can read. */
export function saturateJointedBodies({ records, solverBodies, jointBatch: { bodies, points } }: SolverMemory): void {
  if (points.length === 0) return;
  for (let index = 0; index < bodies.length; index++) {
    const body: SolverBodyRow = records[bodies.items[index] + JOINTED_BODY.body] | 0;
    for (let lane = 0; lane < 6; lane++)
      if (anyLane(Math.abs(solverBodies[body + lane]) > MAX_VELOCITY)) saturateMotion(solverBodies, body);
  }
}
