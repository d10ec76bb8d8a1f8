// The last guard against passing through static geometry. Speculative contacts stop a body on the course that it had
// when the step began; one that is hit or deflected during the step is swept here along the way that it really goes.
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
import { CONSTRAINT } from '../constraints/contact/layout.js';
import { SLOT, SUM_BITS, slotOf } from '../constraints/solver-body.js';
import type { Engine } from '../engine.js';
import { AABB } from '../shapes/aabb.js';
import { Shape, SPHERE } from '../shapes/shape.js';
import { BODY, GEOMETRY, STATIC, WORLD, WORLD_ROW } from '../tables.js';

/** A ball that fits in any dynamic shape. While it stays outside, a contact pushes its body back to the right side. */
const CORE = new Shape(SPHERE, vector(MIN_MOVING_WIDTH >> 2, 0, 0));

const pair = new ShapePair();
const hit = new SweepHit();
const path = new AABB();
const nearby = new IntList();
const travel = new Vector();
const velocity = new Vector();
const heading = new Vector();
const arm = new Vector();
const point = new Vector();
const rotation = new Quaternion();
const axes = new Axes();

/** How far the last solve moves the centre of a geometry that has been placed. */
export function solvedTravel(out: Vector, engine: Engine, geometry: number): Vector {
  const root = engine.rootOf(engine.bodyOf(geometry));
  const slot = slotOf(engine, root);
  const { slots, substepRate } = engine.solver;
  if (slot === 0) return set(out, 0, 0, 0);
  divideBy(out, load(out, slots, slot + SLOT.velocitySum), substepRate * 0x4_0000);
  subtract(arm, load(arm, engine.geometries.data, geometry + GEOMETRY.center), load(point, slots, slot + SLOT.center));
  if (isZero(arm)) return out;
  unrotate(point, setAxes(axes, loadQuaternion(rotation, engine.bodies.data, root + BODY.rotation)), arm);
  rotate(point, setAxes(axes, loadQuaternion(rotation, slots, slot + SLOT.rotation)), point);
  return add(out, out, subtract(point, point, arm));
}

/** Shortens the move of each dynamic root that would end in or beyond static geometry. */
export function stopFastBodies(engine: Engine): void {
  const { slots, slotsEnd } = engine.solver;
  const contactCount = engine.contacts.count;
  noteSinking(engine);
  for (let slot = SLOT.stride; slot < slotsEnd; slot += SLOT.stride) {
    if (slots[slot + SLOT.isDynamic] === 0) continue;
    const root = slots[slot + SLOT.body] | 0;
    let fraction = clearFraction(engine, root);
    const children = engine.childrenOfBody;
    if (children.first(root) !== 0 && hasLeftCourse(engine, root, slot)) {
      for (let child = children.first(root); child !== 0; child = children.next(child))
        fraction = Math.min(fraction, clearFraction(engine, child));
    }
    if (fraction < UNIT_ONE) shortenMove(engine, slot, fraction);
  }
  if (engine.contacts.count > contactCount) listNearContacts(engine);
}

/**
 * The body keeps its velocity, so that the contact of the next step can stop or bounce it. It gives back only the speed
 * that gravity and forces added over the way that it has not gone, or one that is held would gain speed for ever.
 */
function shortenMove({ solver: { slots }, bodies, substeps }: Engine, slot: number, fraction: number): void {
  scaleByRatio(travel, load(travel, slots, slot + SLOT.velocitySum), fraction, UNIT_ONE);
  store(slots, slot + SLOT.velocitySum, travel);
  if (!normalize(heading, load(velocity, slots, slot + SLOT.velocity))) return;
  load(point, bodies.data, (slots[slot + SLOT.body] | 0) + BODY.velocity);
  const gained = dotUnit(velocity, heading) - length(point) * twoTo(SUM_BITS - VELOCITY_BITS);
  const unearned = Math.min(gained, substeps * dotUnit(load(point, slots, slot + SLOT.gain), heading));
  if (unearned <= 0) return;
  moveAlong(velocity, velocity, heading, multiplyDivide(unearned, fraction - UNIT_ONE, UNIT_ONE));
  store(slots, slot + SLOT.velocity, velocity);
}

/** Notes how deep each root lies in what cannot move. One that is being crushed needs only a small move to go through. */
function noteSinking({ solver: { constraints, rows, slots }, manifolds }: Engine): void {
  for (let index = 0; index < constraints.length; index++) {
    const constraint = constraints.items[index];
    const slotA = rows[constraint + CONSTRAINT.slotA] | 0;
    const slotB = rows[constraint + CONSTRAINT.slotB] | 0;
    if (slotA !== 0 && slotB !== 0) continue;
    const at = slotA + slotB + SLOT.sinking;
    slots[at] = Math.max(slots[at], -manifolds.separation(rows[constraint + CONSTRAINT.manifold] | 0));
  }
}

/** A group on its course is guarded by its speculative contacts, and must cost the same at any size. */
function hasLeftCourse({ solver, bodies, tickRate }: Engine, root: number, slot: number): boolean {
  divideBy(travel, load(travel, solver.slots, slot + SLOT.velocitySum), solver.substepRate * 0x4_0000);
  divideBy(point, load(point, bodies.data, root + BODY.velocity), tickRate * TO_VELOCITY);
  return taxicabLength(subtract(travel, travel, point)) > 2 * MAX_SLOP;
}

/** The share of its move that a body's geometries can make, with 24 fractional bits. */
function clearFraction(engine: Engine, body: number): number {
  const { geometries, geometriesOfBody } = engine;
  const sinking = engine.solver.slots[slotOf(engine, engine.rootOf(body)) + SLOT.sinking];
  let fraction = UNIT_ONE;
  for (let geometry = geometriesOfBody.first(body); geometry !== 0; geometry = geometriesOfBody.next(geometry)) {
    place(engine, geometry);
    const shape = geometries.attachment(geometry);
    if (2 * (taxicabLength(solvedTravel(travel, engine, geometry)) + sinking) <= shape.thickness) continue;
    path.setAroundShape(shape, loadPlacement(pair.poseB, geometries.data, geometry)).sweep(travel);
    queryBVH(nearby, engine.nodes, engine.world.link(WORLD_ROW, WORLD.treeRoot), path);
    for (let index = 0; index < nearby.length; index++) {
      if (nearby.items[index] > 0) fraction = Math.min(fraction, fractionBefore(engine, nearby.items[index], geometry));
    }
  }
  return fraction;
}

/** `pair.poseB` and `travel` must be those of `geometry`. */
function fractionBefore(engine: Engine, obstacle: number, geometry: number): number {
  const { geometries } = engine;
  if (geometries.get(obstacle, GEOMETRY.isSensor) + geometries.get(geometry, GEOMETRY.isSensor) > 0) {
    // A sensor off the expected course has no contact yet to notice the visit.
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
