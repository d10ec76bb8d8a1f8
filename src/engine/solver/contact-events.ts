// Whether each contact touches, and the events when that changes. Both depend on the solve: on its impulses, and for
// a sensor on the way that it really moves the two bodies.

import { Axes, rotate, setAxes, unrotate } from '../../fixed/pose.js';
import { loadQuaternion, Quaternion } from '../../fixed/quaternion.js';
import { FIXED_ONE } from '../../fixed/rounding.js';
import {
  add,
  copy,
  divideBy,
  isZero,
  load,
  moveAlong,
  negate,
  scaleByRatio,
  set,
  store,
  subtract,
  Vector,
  ZERO,
} from '../../fixed/vector.js';
import { loadPlacement, place } from '../bodies/placement.js';
import { isReportedFromB, isSensorContact, isTouching, setTouching } from '../collision/contacts.js';
import { SweepHit } from '../collision/continuous/time-of-impact.js';
import { sweepShapes } from '../collision/dispatch.js';
import { MANIFOLD, NO_MANIFOLD, UNMEASURED } from '../collision/manifold/pool.js';
import { ShapePair } from '../collision/shape-pair.js';
import { closingSpeed, deepestPointOf, nearestManifold, touchingDistance } from '../collision/touching.js';
import { wasPressed } from '../constraints/contact/lifecycle.js';
import { SOLVER_BODY, solverBodyOf } from '../constraints/solver-body.js';
import { WAYPOINT } from '../constraints/solver-memory.js';
import type { Engine } from '../engine.js';
import type { ContactRow, EventRow, GeometryRow } from '../tables.js';
import { BODY, CONTACT, EVENT, GEOMETRY } from '../tables.js';
import { isRecollided } from './revert.js';

const pair = new ShapePair();
const hit = new SweepHit();
const travel = new Vector();
const travelOfA = new Vector();
const point = new Vector();
const normal = new Vector();
const lead = new Vector();
const arm = new Vector();
const start = new Vector();
const legStart = new Vector();
const legEnd = new Vector();
const leg = new Vector();
const rotation = new Quaternion();
const axes = new Axes();

/** A visit begins with any overlap during the step, however brief, and ends with a step that leaves the two a slop apart. */
function isSensed(engine: Engine, contact: ContactRow): boolean {
  const { contacts, geometries } = engine;
  const geometryA = contacts.link(contact, CONTACT.geometryA);
  const geometryB = contacts.link(contact, CONTACT.geometryB);
  place(engine, geometryA);
  place(engine, geometryB);
  loadPlacement(pair.poseA, geometries.data, geometryA);
  loadPlacement(pair.poseB, geometries.data, geometryB);
  pair.set(geometries.attachment(geometryA), geometries.attachment(geometryB));
  subtract(travel, solvedTravel(travel, engine, geometryB), solvedTravel(travelOfA, engine, geometryA));
  if (!isTouching(engine, contact)) return isEntered(engine, contact);
  add(pair.poseB.position, pair.poseB.position, travel);
  sweepShapes(hit, pair.set(pair.shapeA, pair.shapeB), ZERO, pair.slop);
  return hit.startDistance <= pair.slop;
}

/** Sweeps `pair` along `travel`, by way of the places at which either side has had an impact. */
function isEntered(engine: Engine, contact: ContactRow): boolean {
  const { solverBodies, records } = engine.solver;
  const bodyA = solverBodyOf(engine, engine.rootOf(engine.bodyA(contact)));
  const bodyB = solverBodyOf(engine, engine.rootOf(engine.bodyB(contact)));
  const followsB = solverBodies[bodyB + SOLVER_BODY.lastWaypoint] !== 0;
  const body = followsB ? bodyB : bodyA;
  copy(start, pair.poseB.position);
  copy(legEnd, travel);
  divideBy(arm, load(arm, solverBodies, body + SOLVER_BODY.velocitySum), engine.solver.travelDivisor);
  let waypoint = solverBodies[body + SOLVER_BODY.lastWaypoint] | 0;
  for (; waypoint !== 0; waypoint = records[waypoint + WAYPOINT.previous] | 0) {
    // How far the waypoint lies off the straight way is the same between the two shapes.
    const share = records[waypoint + WAYPOINT.share];
    subtract(leg, load(leg, records, waypoint + WAYPOINT.travel), scaleByRatio(legStart, arm, share, FIXED_ONE));
    add(legStart, scaleByRatio(legStart, travel, share, FIXED_ONE), followsB ? leg : negate(leg, leg));
    if (meetsOnLeg(legStart, legEnd)) return true;
    copy(legEnd, legStart);
  }
  return meetsOnLeg(ZERO, legEnd);
}

function meetsOnLeg(from: Vector, to: Vector): boolean {
  add(pair.poseB.position, start, from);
  return sweepShapes(hit, pair.set(pair.shapeA, pair.shapeB), subtract(leg, to, from), 0) || hit.startDistance < 0;
}

/** How far the last solve moves the centre of a geometry that has been placed. */
function solvedTravel(out: Vector, engine: Engine, geometry: GeometryRow): Vector {
  const root = engine.rootOf(engine.bodyOf(geometry));
  const body = solverBodyOf(engine, root);
  const { solverBodies, travelDivisor } = engine.solver;
  if (body === 0) return set(out, 0, 0, 0);
  divideBy(out, load(out, solverBodies, body + SOLVER_BODY.velocitySum), travelDivisor);
  load(arm, engine.geometries.data, geometry + GEOMETRY.center);
  if (isZero(subtract(arm, arm, load(point, solverBodies, body + SOLVER_BODY.center)))) return out;
  unrotate(point, setAxes(axes, loadQuaternion(rotation, engine.bodies.data, root + BODY.rotation)), arm);
  rotate(point, setAxes(axes, loadQuaternion(rotation, solverBodies, body + SOLVER_BODY.rotation)), point);
  return add(out, out, subtract(point, point, arm));
}

function doSolidsTouch(engine: Engine, contact: ContactRow): boolean {
  if (engine.contacts.link(contact, CONTACT.manifoldCount) === 0) return false;
  return (
    wasPressed(engine, contact) ||
    engine.manifolds.separation(nearestManifold(engine, contact)) <= touchingDistance(engine, contact)
  );
}

/** Call this after the solve and before the bodies move. */
export function updateTouching(engine: Engine, contact: ContactRow): void {
  const touches = isSensorContact(engine, contact) ? isSensed(engine, contact) : doSolidsTouch(engine, contact);
  if (touches === isTouching(engine, contact)) return;
  const event = setTouching(engine, contact, touches);
  if (touches && !isSensorContact(engine, contact)) describeStart(engine, contact, event);
}

function describeStart(engine: Engine, contact: ContactRow, event: EventRow): void {
  const { data } = engine.events;
  const pressed = isRecollided(engine, contact) ? engine.contacts.get(contact, CONTACT.firstPressed) | 0 : NO_MANIFOLD;
  const manifold = pressed === NO_MANIFOLD ? nearestManifold(engine, contact) : pressed;
  const speed = engine.manifolds.data[manifold + MANIFOLD.closingSpeed];
  data[event + EVENT.speed] = speed === UNMEASURED ? Math.max(closingSpeed(engine, contact, manifold), 0) : speed;
  deepestPointOf(point, engine, manifold);
  load(normal, engine.manifolds.data, manifold + MANIFOLD.normal);
  // The surfaces may have been apart when the step began. They met on that of the larger shape, as near as is known.
  add(point, point, load(lead, engine.manifolds.data, manifold + MANIFOLD.lead));
  store(data, event + EVENT.point, moveAlong(point, point, normal, -engine.manifolds.separation(manifold)));
  store(data, event + EVENT.normal, isReportedFromB(engine, contact) ? negate(normal, normal) : normal);
}
