// Continuous collision against static geometry: the last guard, for a body that its contacts have failed to stop, as under
// a far heavier one. Its move in each sub-step is swept, and ends at the time of impact.

import { copyPose, Pose } from '../../fixed/pose.js';
import { shift, twoTo, UNIT_ONE } from '../../fixed/rounding.js';
import {
  copy,
  divideBy,
  dotUnit,
  load,
  normalize,
  subtract,
  taxicabLength,
  Vector,
  vector,
} from '../../fixed/vector.js';
import { divide, multiplyDivide } from '../../fixed/wide.js';
import { IntList } from '../../state/arrays.js';
import { hasVector, stopsAlong } from '../bodies/materials.js';
import { loadPlacement, place, shapePoseIn } from '../bodies/placement.js';
import { queryBVH } from '../collision/broadphase/bvh.js';
import { mayCollide } from '../collision/contacts.js';
import { SweepHit } from '../collision/continuous/time-of-impact.js';
import { sweepShapes } from '../collision/dispatch.js';
import { isThrough } from '../collision/one-way.js';
import { ShapePair } from '../collision/shape-pair.js';
import { MIN_MOVING_WIDTH, SPECULATIVE_SLOPS } from '../constants.js';
import type { SolverBodyRow } from '../constraints/solver-body.js';
import { round18, SOLVER_BODY, taxicabAt } from '../constraints/solver-body.js';
import type { SolverMemory } from '../constraints/solver-memory.js';
import { SUBSTEP } from '../constraints/solver-memory.js';
import type { Engine } from '../engine.js';
import { AABB } from '../shapes/aabb.js';
import { Shape, SPHERE } from '../shapes/shape.js';
import type { BodyRow, GeometryRow } from '../tables.js';
import { BODY, GEOMETRY, MATERIAL, STATIC, WORLD, WORLD_ROW } from '../tables.js';
import { RootPose } from './motion.js';

/** A ball that fits in any dynamic shape. While it stays outside, a contact pushes its body back to the right side. */
const CORE = new Shape(SPHERE, vector(MIN_MOVING_WIDTH >> 2, 0, 0));

const start = new RootPose();
const end = new RootPose();
const memberPose = new Pose();
const shapePose = new Pose();
const pair = new ShapePair();
const hit = new SweepHit();
const path = new AABB();
const nearby = new IntList();
const travel = new Vector();
const velocity = new Vector();
const heading = new Vector();

/** Whether a body's coming move is long enough to take it past the middle of what it sinks into. */
export function mayPassScenery({ solverBodies, substepRate }: SolverMemory, body: SolverBodyRow): boolean {
  // One that is being crushed needs only a small move to go through.
  let speed =
    solverBodies[body + SOLVER_BODY.sinking] +
    taxicabAt(solverBodies, body + SOLVER_BODY.moved) +
    taxicabAt(solverBodies, body + SOLVER_BODY.moved + 3);
  if (solverBodies[body + SOLVER_BODY.clock] !== 0) speed += round18(taxicabAt(solverBodies, body + SOLVER_BODY.lag));
  // A group on its predicted path is guarded by its speculative contacts, and must cost the same at any size.
  return (
    2 * speed > solverBodies[body + SOLVER_BODY.thickness] * substepRate ||
    solverBodies[body + SOLVER_BODY.guardsCargo] !== 0
  );
}

/** Shortens the coming move of a dynamic body that would end in or beyond static geometry. */
export function stopAtScenery(engine: Engine, body: SolverBodyRow): void {
  const { solverBodies, substepRate } = engine.solver;
  if (solverBodies[body + SOLVER_BODY.isDynamic] === 0) return;
  const sinking = solverBodies[body + SOLVER_BODY.sinking];
  const guardsCargo = solverBodies[body + SOLVER_BODY.guardsCargo] !== 0;
  const root = solverBodies[body + SOLVER_BODY.root] | 0;
  const children = engine.childrenOfBody;
  const depth = divide(sinking, substepRate);
  // The sweep is straight, from where the body really was before any impacts.
  start.set(engine, body, 0);
  divideBy(travel, load(travel, solverBodies, body + SOLVER_BODY.lag), substepRate * 0x4_0000);
  subtract(start.pose.position, start.pose.position, travel);
  end.set(engine, body, SUBSTEP);
  let fraction = timeOfImpact(engine, root, depth);
  for (let child = children.first(root); child !== 0 && guardsCargo; child = children.next(child))
    fraction = Math.min(fraction, timeOfImpact(engine, child, depth));
  if (fraction < UNIT_ONE) shortenMove(engine.solver, body, fraction);
}

/**
 * The body keeps its velocity, so that a contact can stop or bounce it. It gives back only the speed that gravity and
 * forces add over the way that it does not go, or one that is held would gain speed for ever.
 */
function shortenMove({ solverBodies, travelScale }: SolverMemory, body: SolverBodyRow, fraction: number): void {
  const lost = UNIT_ONE - fraction;
  for (let at = body; at < body + 3; at++) {
    const held = multiplyDivide(solverBodies[at] + solverBodies[at + SOLVER_BODY.lag], lost, UNIT_ONE);
    solverBodies[at + SOLVER_BODY.velocitySum] -= shift(held, travelScale);
    solverBodies[at + SOLVER_BODY.moved] -= round18(held);
  }
  // Whatever it has met must get a contact.
  solverBodies[body + SOLVER_BODY.deviation] = 2 * solverBodies[body + SOLVER_BODY.maxDeviation] + twoTo(34);
  if (!normalize(heading, load(velocity, solverBodies, body + SOLVER_BODY.velocity))) return;
  if (dotUnit(load(velocity, solverBodies, body + SOLVER_BODY.acceleration), heading) <= 0) return;
  for (let at = body; at < body + 3; at++)
    solverBodies[at + SOLVER_BODY.secondHalf] -= multiplyDivide(
      solverBodies[at + SOLVER_BODY.acceleration],
      lost,
      UNIT_ONE,
    );
}

/** The share of the move from `start` to `end` that a body's geometries can make, with 24 fractional bits. */
function timeOfImpact(engine: Engine, member: BodyRow, sinking: number): number {
  const { geometries, geometriesOfBody } = engine;
  let fraction = UNIT_ONE;
  for (let geometry = geometriesOfBody.first(member); geometry !== 0; geometry = geometriesOfBody.next(geometry)) {
    if (geometries.get(geometry, GEOMETRY.isSensor) !== 0) continue;
    const shape = geometries.attachment(geometry);
    copy(travel, shapePoseIn(shapePose, engine, geometry, end.poseOf(memberPose, engine, member)).position);
    copyPose(pair.poseB, shapePoseIn(shapePose, engine, geometry, start.poseOf(memberPose, engine, member)));
    if (2 * (taxicabLength(subtract(travel, travel, pair.poseB.position)) + sinking) <= shape.thickness) continue;
    path.setAroundShape(shape, pair.poseB).sweep(travel);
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
  const cluster = engine.bodies.link(engine.bodyOf(obstacle), BODY.cluster);
  const isWall = engine.typeOf(cluster) === STATIC && geometries.get(obstacle, GEOMETRY.isSensor) === 0;
  if (!isWall || !mayCollide(engine, geometry, obstacle)) return UNIT_ONE;
  place(engine, obstacle);
  loadPlacement(pair.poseA, geometries.data, obstacle);
  const wall = geometries.attachment(obstacle);
  if (!sweepShapes(hit, pair.set(wall, CORE), travel, 0) || hit.startDistance < -CORE.radius) return UNIT_ONE;
  const { fraction, normal } = hit;
  if (!stopsAlong(engine, obstacle, normal, 1) || !stopsAlong(engine, geometry, normal, -1)) return UNIT_ONE;
  if (!isThrough(engine, obstacle, geometry, normal, 1)) return UNIT_ONE;
  // It is going through. Stop it where its surface arrives, if that is sooner.
  const isHit = sweepShapes(hit, pair.set(wall, geometries.attachment(geometry)), travel, 0);
  const isOneWay = hasVector(engine, obstacle, MATERIAL.oneWay) || hasVector(engine, geometry, MATERIAL.oneWay);
  if (isOneWay && hit.startDistance < -SPECULATIVE_SLOPS * pair.slop) return UNIT_ONE;
  return isHit ? Math.min(fraction, hit.fraction) : fraction;
}
