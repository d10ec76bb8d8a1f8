// Continuous collision against static geometry. Speculative contacts stop a body on the path that it had when the step
// began; one that is hit or deflected during the step is swept here along its real path, and stopped at the time of impact.
import { Axes, rotate, setAxes, unrotate } from '../../fixed/pose.js';
import { loadQuaternion, Quaternion } from '../../fixed/quaternion.js';
import { twoTo, UNIT_ONE } from '../../fixed/rounding.js';
import {
  add,
  divideBy,
  dotUnit,
  isZero,
  length,
  load,
  moveAlong,
  normalize,
  scaleByRatio,
  set,
  store,
  subtract,
  taxicabLength,
  Vector,
  vector,
} from '../../fixed/vector.js';
import { multiplyDivide } from '../../fixed/wide.js';
import { IntList } from '../../state/arrays.js';
import { TO_VELOCITY } from '../bodies/motion.js';
import { loadPlacement, place } from '../bodies/placement.js';
import { queryBVH } from '../collision/broadphase/bvh.js';
import { mayCollide, pairUp } from '../collision/contacts.js';
import { SweepHit } from '../collision/continuous/time-of-impact.js';
import { sweepShapes } from '../collision/dispatch.js';
import { listNearContacts } from '../collision/narrow-phase.js';
import { ShapePair } from '../collision/shape-pair.js';
import { MAX_SLOP, MIN_MOVING_WIDTH, VELOCITY_BITS } from '../constants.js';
import { CONTACT_CONSTRAINT } from '../constraints/contact/layout.js';
import type { SolverBodyRow } from '../constraints/solver-body.js';
import { SOLVER_BODY, SUM_BITS, solverBodyOf } from '../constraints/solver-body.js';
import type { Engine } from '../engine.js';
import { AABB } from '../shapes/aabb.js';
import { Shape, SPHERE } from '../shapes/shape.js';
import type { BodyRow, GeometryRow } from '../tables.js';
import { BODY, GEOMETRY, STATIC, WORLD, WORLD_ROW } from '../tables.js';

/** A ball that fits in any dynamic shape. While it stays outside, a contact pushes its body back to the right side. */
const CORE = new Shape(SPHERE, vector(MIN_MOVING_WIDTH >> 2, 0, 0));

const pair = new ShapePair();
const hit = new SweepHit();
const path = new AABB();
const nearby = new IntList<GeometryRow>();
const travel = new Vector();
const velocity = new Vector();
const heading = new Vector();
const arm = new Vector();
const point = new Vector();
const rotation = new Quaternion();
const axes = new Axes();

/** How far the last solve moves the centre of a geometry that has been placed. */
export function solvedTravel(out: Vector, engine: Engine, geometry: GeometryRow): Vector {
  const root = engine.rootOf(engine.bodyOf(geometry));
  const body = solverBodyOf(engine, root);
  const { solverBodies, substepRate } = engine.solver;
  if (body === 0) return set(out, 0, 0, 0);
  divideBy(out, load(out, solverBodies, body + SOLVER_BODY.velocitySum), substepRate * 0x4_0000);
  subtract(
    arm,
    load(arm, engine.geometries.data, geometry + GEOMETRY.center),
    load(point, solverBodies, body + SOLVER_BODY.center),
  );
  if (isZero(arm)) return out;
  unrotate(point, setAxes(axes, loadQuaternion(rotation, engine.bodies.data, root + BODY.rotation)), arm);
  rotate(point, setAxes(axes, loadQuaternion(rotation, solverBodies, body + SOLVER_BODY.rotation)), point);
  return add(out, out, subtract(point, point, arm));
}

/** Shortens the move of each dynamic root that would end in or beyond static geometry. */
export function solveContinuous(engine: Engine): void {
  const { solverBodies, solverBodiesEnd } = engine.solver;
  const contactCount = engine.contacts.count;
  noteSinking(engine);
  for (let body = SOLVER_BODY.stride; body < solverBodiesEnd; body += SOLVER_BODY.stride) {
    if (solverBodies[body + SOLVER_BODY.isDynamic] === 0) continue;
    const root: BodyRow = solverBodies[body + SOLVER_BODY.root] | 0;
    let fraction = timeOfImpact(engine, root);
    const children = engine.childrenOfBody;
    if (children.first(root) !== 0 && hasLeftPrediction(engine, root, body)) {
      for (let child = children.first(root); child !== 0; child = children.next(child))
        fraction = Math.min(fraction, timeOfImpact(engine, child));
    }
    if (fraction < UNIT_ONE) shortenMove(engine, body, fraction);
  }
  if (engine.contacts.count > contactCount) listNearContacts(engine);
}

/**
 * The body keeps its velocity, so that the contact of the next step can stop or bounce it. It gives back only the speed
 * that gravity and forces added over the way that it has not gone, or one that is held would gain speed for ever.
 */
function shortenMove(
  { solver: { solverBodies }, bodies, substeps }: Engine,
  body: SolverBodyRow,
  fraction: number,
): void {
  scaleByRatio(travel, load(travel, solverBodies, body + SOLVER_BODY.velocitySum), fraction, UNIT_ONE);
  store(solverBodies, body + SOLVER_BODY.velocitySum, travel);
  if (!normalize(heading, load(velocity, solverBodies, body + SOLVER_BODY.velocity))) return;
  load(point, bodies.data, (solverBodies[body + SOLVER_BODY.root] | 0) + BODY.velocity);
  const gained = dotUnit(velocity, heading) - length(point) * twoTo(SUM_BITS - VELOCITY_BITS);
  const unearned = Math.min(
    gained,
    substeps * dotUnit(load(point, solverBodies, body + SOLVER_BODY.acceleration), heading),
  );
  if (unearned <= 0) return;
  moveAlong(velocity, velocity, heading, multiplyDivide(unearned, fraction - UNIT_ONE, UNIT_ONE));
  store(solverBodies, body + SOLVER_BODY.velocity, velocity);
}

/** Notes how deep each root lies in what cannot move. One that is being crushed needs only a small move to go through. */
function noteSinking({ solver: { contactConstraints, records, solverBodies }, manifolds }: Engine): void {
  for (let index = 0; index < contactConstraints.length; index++) {
    const constraint = contactConstraints.items[index];
    const bodyA = records[constraint + CONTACT_CONSTRAINT.bodyA] | 0;
    const bodyB = records[constraint + CONTACT_CONSTRAINT.bodyB] | 0;
    if (bodyA !== 0 && bodyB !== 0) continue;
    const at = bodyA + bodyB + SOLVER_BODY.sinking;
    solverBodies[at] = Math.max(
      solverBodies[at],
      -manifolds.separation(records[constraint + CONTACT_CONSTRAINT.manifold] | 0),
    );
  }
}

/** A group on its predicted path is guarded by its speculative contacts, and must cost the same at any size. */
function hasLeftPrediction({ solver, bodies, tickRate }: Engine, root: BodyRow, body: SolverBodyRow): boolean {
  divideBy(travel, load(travel, solver.solverBodies, body + SOLVER_BODY.velocitySum), solver.substepRate * 0x4_0000);
  divideBy(point, load(point, bodies.data, root + BODY.velocity), tickRate * TO_VELOCITY);
  return taxicabLength(subtract(travel, travel, point)) > 2 * MAX_SLOP;
}

/** The share of its move that a body's geometries can make, with 24 fractional bits. */
function timeOfImpact(engine: Engine, member: BodyRow): number {
  const { geometries, geometriesOfBody } = engine;
  const sinking = engine.solver.solverBodies[solverBodyOf(engine, engine.rootOf(member)) + SOLVER_BODY.sinking];
  let fraction = UNIT_ONE;
  for (let geometry = geometriesOfBody.first(member); geometry !== 0; geometry = geometriesOfBody.next(geometry)) {
    place(engine, geometry);
    const shape = geometries.attachment(geometry);
    if (2 * (taxicabLength(solvedTravel(travel, engine, geometry)) + sinking) <= shape.thickness) continue;
    path.setAroundShape(shape, loadPlacement(pair.poseB, geometries.data, geometry)).sweep(travel);
    queryBVH(nearby, engine.nodes, engine.world.link(WORLD_ROW, WORLD.treeRoot), path);
    for (let index = 0; index < nearby.length; index++) {
      if (nearby.items[index] > 0)
        fraction = Math.min(fraction, timeOfImpactWith(engine, nearby.items[index], geometry, pair, travel));
    }
  }
  return fraction;
}

/** `pair.poseB` and `travel` are those of `geometry`. */
function timeOfImpactWith(
  engine: Engine,
  obstacle: GeometryRow,
  geometry: GeometryRow,
  pair: ShapePair,
  travel: Vector,
): number {
  const { geometries } = engine;
  if (geometries.get(obstacle, GEOMETRY.isSensor) + geometries.get(geometry, GEOMETRY.isSensor) > 0) {
    // A sensor off the predicted path has no contact yet to notice the visit.
    pairUp(engine, obstacle, geometry);
    return UNIT_ONE;
  }
  const cluster = engine.bodies.link(engine.bodyOf(obstacle), BODY.cluster);
  if (engine.typeOf(cluster) !== STATIC || !mayCollide(engine, geometry, obstacle)) return UNIT_ONE;
  place(engine, obstacle);
  loadPlacement(pair.poseA, geometries.data, obstacle);
  const wall = geometries.attachment(obstacle);
  if (!sweepShapes(hit, pair.set(wall, CORE), travel, 0) || hit.startDistance < -CORE.radius) return UNIT_ONE;
  const { fraction } = hit;
  // It is going through. Stop it where its surface arrives, if that is sooner.
  return sweepShapes(hit, pair.set(wall, geometries.attachment(geometry)), travel, 0)
    ? Math.min(fraction, hit.fraction)
    : fraction;
}
