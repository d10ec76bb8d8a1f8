// Where each jointed body is as the sub-steps go by. It is worked out once, for all of the body's joints.
import { Pose, rotate, setAxes } from '../../../fixed/pose.js';
import { loadQuaternion, storeQuaternion } from '../../../fixed/quaternion.js';
import { FIXED_ONE, shift } from '../../../fixed/rounding.js';
import { add, divideBy, load, store, Vector, ZERO } from '../../../fixed/vector.js';
import { isIsotropic } from '../../bodies/dynamics.js';
import { poseOf } from '../../bodies/motion.js';
import type { Engine } from '../../engine.js';
import type { BodyRow } from '../../tables.js';
import { BODY } from '../../tables.js';
import type { SolverBodyRow } from '../solver-body.js';
import { SOLVER_BODY, writeSolverInertia } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { BODY_POSE } from './layout.js';

const pose = new Pose();
const offset = new Vector();

/** The record of a body's pose. `solver.records` may be a new array afterwards. */
export function bodyPoseOf(engine: Engine, root: BodyRow, body: SolverBodyRow): number {
  const { solver } = engine;
  const { solverBodies } = solver;
  if (solverBodies[body + SOLVER_BODY.bodyPose] !== 0) return solverBodies[body + SOLVER_BODY.bodyPose] | 0;
  const bodyPose = solver.claim(BODY_POSE.stride);
  const { records } = solver;
  copyInverseInertia(solver, body, bodyPose);
  store(records, bodyPose + BODY_POSE.halfTurn, ZERO);
  if (body === 0) {
    poseOf(pose, engine, root);
    rotate(offset, pose.axes, load(offset, engine.bodies.data, root + BODY.totalCenter));
    add(pose.position, pose.position, offset);
    storeBodyPose(records, bodyPose, pose);
  } else {
    solverBodies[body + SOLVER_BODY.bodyPose] = bodyPose;
    updateBodyPose(solver, body);
  }
  return bodyPose;
}

/** Copies a solver body's inverse inertia, in the format of a point constraint. */
function copyInverseInertia({ solverBodies, records }: SolverMemory, body: SolverBodyRow, bodyPose: number): void {
  for (let entry = 0; entry < 9; entry++) {
    records[bodyPose + BODY_POSE.inverseInertia + entry] = shift(
      solverBodies[body + SOLVER_BODY.inverseInertia + entry],
      solverBodies[body + SOLVER_BODY.inertiaScale] * FIXED_ONE,
    );
  }
}

/** Call this once the bodies have moved. */
export function updateBodyPoses(engine: Engine): void {
  const { solver } = engine;
  const { solverBodies, solverBodiesEnd } = solver;
  for (let body = solver.firstBody; body < solverBodiesEnd; body += SOLVER_BODY.stride) {
    if (solverBodies[body + SOLVER_BODY.bodyPose] === 0) continue;
    updateBodyPose(solver, body);
    if (solverBodies[body + SOLVER_BODY.isDynamic] !== 0) updateInertia(engine, body);
  }
}

/** A joint pulls at a spinning body all the time. Through an inertia that lagged behind it, that would add energy. */
function updateInertia(engine: Engine, body: SolverBodyRow): void {
  const { solverBodies } = engine.solver;
  const { data } = engine.bodies;
  const root: BodyRow = solverBodies[body + SOLVER_BODY.root] | 0;
  if (isIsotropic(data, root)) return;
  writeSolverInertia(solverBodies, body, data);
  copyInverseInertia(engine.solver, body, solverBodies[body + SOLVER_BODY.bodyPose] | 0);
}

function updateBodyPose({ solverBodies, records, travelDivisor }: SolverMemory, body: SolverBodyRow): void {
  divideBy(offset, load(offset, solverBodies, body + SOLVER_BODY.velocitySum), travelDivisor);
  add(pose.position, load(pose.position, solverBodies, body + SOLVER_BODY.center), offset);
  setAxes(pose.axes, loadQuaternion(pose.rotation, solverBodies, body + SOLVER_BODY.rotation));
  storeBodyPose(records, solverBodies[body + SOLVER_BODY.bodyPose] | 0, pose);
}

function storeBodyPose(records: Float64Array, bodyPose: number, pose: Pose): void {
  store(records, bodyPose + BODY_POSE.center, pose.position);
  storeQuaternion(records, bodyPose + BODY_POSE.rotation, pose.rotation);
  store(records, bodyPose + BODY_POSE.axes, pose.axes.x);
  store(records, bodyPose + BODY_POSE.axes + 3, pose.axes.y);
  store(records, bodyPose + BODY_POSE.axes + 6, pose.axes.z);
}
