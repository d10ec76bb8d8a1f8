// The impulses of one impact, by Newton's law: each struck point leaves at restitution × the speed at which it came.
// It is solved with the joints and the dead contacts behind it, so a ball feels the floor under a plank. It works on
// copies of the constraints, so that no warm start repeats it.

import { SCALAR } from '../../fixed/lanes.js';
import { clamp, FIXED_ONE, shift, twoTo } from '../../fixed/rounding.js';
import { component, load, subtract, taxicabLength, Vector } from '../../fixed/vector.js';
import { multiplyDivide, multiplyFixed } from '../../fixed/wide.js';
import { layout } from '../../state/schema.js';
import { Twist } from '../bodies/motion.js';
import {
  addImpactSums,
  contactPower,
  copyContactConstraint,
  isNearAt,
  moveSide,
} from '../constraints/contact/impact.js';
import { bodyOn, dotOfRows, normalSpeed } from '../constraints/contact/jacobians.js';
import { CONTACT_CONSTRAINT, firstPointOf, MAX_SEPARATION, POINT } from '../constraints/contact/layout.js';
import { ensureFriction, firstContactOf, nextContactOf } from '../constraints/contact/lifecycle.js';
import { solveStruckContacts } from '../constraints/contact/solve.js';
import { JOINT_CONSTRAINT, nextJointOf } from '../constraints/joint/layout.js';
import { copyJointConstraint, solveStruckJoint } from '../constraints/joint/solve.js';
import { isInFreeFlight, round18, SOLVER_BODY, saturate } from '../constraints/solver-body.js';
import type { SolverMemory } from '../constraints/solver-memory.js';
import type { Engine } from '../engine.js';

const MAX_SWEEPS = 24;
/** The joints and dead contacts that one impact takes in. */
const MAX_SUPPORTS = 32;
/** Of the fastest closing speed: a sweep that changes less is the last, and a body that changes less needs no support. */
const SETTLED_SHARE = 1 / 1024;
const FELT_SHARE = 1 / 64;
/** Of 60°, as for a ball that lies between others. */
const MIN_BACKING_COSINE = (FIXED_ONE * FIXED_ONE) / 2;
/** Bits that are dropped from impulse × speed. */
const POWER_BITS = 16;

/** A body as the impact found it. */
const MEMBER = layout({ body: 1, velocity: 6, fall: 6, isSupported: 1 });

const change = new Twist();
const previous = new Vector();

/** Changes the velocities of the bodies that `impact.struck` joins, at this time within the sub-step. */
export function solveImpact(engine: Engine, time: number): void {
  const { solver } = engine;
  const { impact } = solver;
  impact.keptEnd = solver.recordsEnd;
  for (let index = 0; index < impact.struck.length; index++) copyContact(engine, impact.struck.items[index], time);
  let fastest = 0;
  let bounces = false;
  for (let index = 0; index < impact.contacts.length; index++) {
    const copy = impact.contacts.items[index];
    addMembersOf(solver, copy + CONTACT_CONSTRAINT.bodyA, SCALAR, time);
    fastest = Math.max(fastest, aimContact(solver, copy, true));
    bounces ||= solver.records[copy + CONTACT_CONSTRAINT.restitution] > 0;
  }
  impact.struckBodyCount = impact.members.length;
  for (let sweep = 0; sweep < MAX_SWEEPS; sweep++) {
    for (let index = 0; index < impact.joints.length; index++) solveStruckJoint(solver, impact.joints.items[index]);
    const changed = solveStruckContacts(engine);
    const hasGrown = addSupports(engine, time, shift(fastest, FELT_SHARE));
    if (!hasGrown && changed <= shift(fastest, SETTLED_SHARE)) break;
  }
  const share = bounces ? harmlessShare(solver) : FIXED_ONE;
  for (let index = 0; index < impact.contacts.length; index++)
    addImpactSums(solver.records, impact.contacts.items[index], share);
  for (let index = 0; index < impact.members.length; index++)
    finishMember(solver, impact.members.items[index], time, share);
  solver.recordsEnd = impact.keptEnd;
}

/** The copy has no impulses, and its separations are those at `time`, or 0 where it touches. */
function copyContact(engine: Engine, constraint: number, time: number): number {
  const { solver } = engine;
  if (ensureFriction(engine, constraint)) solver.impact.keptEnd = solver.recordsEnd;
  const copy = copyContactConstraint(solver, constraint);
  const { records } = solver;
  const pointsEnd = records[copy + CONTACT_CONSTRAINT.pointsEnd] | 0;
  for (let point = firstPointOf(copy); point < pointsEnd; point += POINT.stride) {
    const closing = -normalSpeed(solver, copy, point);
    const separation = records[point + POINT.separation] - multiplyFixed(closing, time);
    records[point + POINT.separation] = isNearAt(solver, copy, point, closing, time) ? 0 : separation;
  }
  solver.impact.contacts.push(copy);
  return copy;
}

/** Replaces a copy's separations by the bias that each point is solved with. Returns its fastest closing speed. */
function aimContact(solver: SolverMemory, copy: number, isStruck: boolean): number {
  const { records } = solver;
  const restitution = records[copy + CONTACT_CONSTRAINT.restitution];
  const pointsEnd = records[copy + CONTACT_CONSTRAINT.pointsEnd] | 0;
  let fastest = 0;
  for (let point = firstPointOf(copy); point < pointsEnd; point += POINT.stride) {
    const closing = Math.max(-normalSpeed(solver, copy, point), 0);
    // A point that is still apart has its own bounce later.
    if (records[point + POINT.separation] > 0 && restitution > 0) records[point + POINT.separation] = MAX_SEPARATION;
    if (records[point + POINT.separation] > 0) continue;
    records[point + POINT.separation] = isStruck ? -multiplyFixed(closing, restitution) : closing;
    fastest = Math.max(fastest, closing);
  }
  return fastest;
}

/** Takes in the two bodies that are named in two fields of this width from `at`, with the velocities that they have at `time`. */
function addMembersOf(solver: SolverMemory, at: number, width: number, time: number): void {
  const { solverBodies, impact } = solver;
  for (let side = 0; side < 2; side++) {
    const body = solver.records[at + side * width] | 0;
    if (solverBodies[body + SOLVER_BODY.isDynamic] === 0 || solverBodies[body + SOLVER_BODY.joinedAt] === impact.stamp)
      continue;
    const member = solver.claim(MEMBER.stride);
    const { records } = solver;
    const fallTime = isInFreeFlight(solverBodies, body) ? time : 0;
    solverBodies[body + SOLVER_BODY.joinedAt] = impact.stamp;
    records[member + MEMBER.body] = body;
    records[member + MEMBER.isSupported] = 0;
    for (let part = 0; part < 6; part++) {
      const fall = multiplyFixed(solverBodies[body + SOLVER_BODY.acceleration + part], fallTime);
      records[member + MEMBER.fall + part] = fall;

      records[member + MEMBER.velocity + part] = solverBodies[body + part] += fall;
      solverBodies[body + SOLVER_BODY.moved + part] = round18(solverBodies[body + part]);
    }
    impact.members.push(member);
  }
}

/** Takes in the joints and dead contacts of each body that has changed by more than `felt`. Says whether there were any. */
function addSupports(engine: Engine, time: number, felt: number): boolean {
  const { solver } = engine;
  const { impact, solverBodies } = solver;
  const before = impact.supportCount;
  const memberCount = impact.members.length;
  for (let index = 0; index < memberCount; index++) {
    const member = impact.members.items[index];
    if (solver.records[member + MEMBER.isSupported] !== 0) continue;
    changeOf(change, solver, member);
    if (round18(taxicabLength(change.linear) + taxicabLength(change.angular)) <= felt) continue;
    solver.records[member + MEMBER.isSupported] = 1;
    const body = solver.records[member + MEMBER.body] | 0;
    let joint = solverBodies[body + SOLVER_BODY.firstJoint] | 0;
    for (; joint !== 0 && impact.supportCount < MAX_SUPPORTS; joint = nextJointOf(solver.records, joint, body)) {
      if (solver.records[joint + JOINT_CONSTRAINT.joinedAt] === impact.stamp) continue;
      solver.records[joint + JOINT_CONSTRAINT.joinedAt] = impact.stamp;
      impact.joints.push(copyJointConstraint(solver, joint));
      addMembersOf(solver, joint + JOINT_CONSTRAINT.bodyA, 1, time);
    }
    let contact = firstContactOf(solver.records, solverBodies, body);
    for (
      ;
      contact !== 0 && impact.supportCount < MAX_SUPPORTS;
      contact = nextContactOf(solver.records, contact, body)
    ) {
      if (!isSupport(solver, contact) || impact.has(solver.records, contact)) continue;
      solver.records[contact + CONTACT_CONSTRAINT.joinedAt] = impact.stamp;
      addMembersOf(solver, contact + CONTACT_CONSTRAINT.bodyA, SCALAR, time);
      aimContact(solver, copyContact(engine, contact, time), false);
    }
  }
  return impact.supportCount > before;
}

/**
 * Whether a hit drives either body into something else. The ordinary solve would take several sub-steps to pass that on,
 * and the impulses that it carries over would then throw the bodies back.
 */
export function isBacked(solver: SolverMemory, hit: number): boolean {
  const { records, solverBodies } = solver;
  for (let side = 0; side < 2; side++) {
    const body = bodyOn(records, hit, side);
    for (let at = firstContactOf(records, solverBodies, body); at !== 0; at = nextContactOf(records, at, body)) {
      const cosine = dotOfRows(records, hit + CONTACT_CONSTRAINT.linear, at + CONTACT_CONSTRAINT.linear);
      const opposition = bodyOn(records, at, side) === body ? -cosine : cosine;
      if (opposition > MIN_BACKING_COSINE && isSupport(solver, at)) return true;
    }
  }
  return false;
}

function isSupport(solver: SolverMemory, constraint: number): boolean {
  const { records } = solver;
  if (records[constraint + CONTACT_CONSTRAINT.restitution] > 0) return false;
  const pointsEnd = records[constraint + CONTACT_CONSTRAINT.pointsEnd] | 0;
  for (let point = firstPointOf(constraint); point < pointsEnd; point += POINT.stride)
    if (isNearAt(solver, constraint, point, 0, 0)) return true;
  return false;
}

function changeOf(out: Twist, { records, solverBodies }: SolverMemory, member: number): Twist {
  const body = records[member + MEMBER.body] | 0;
  saturate(solverBodies, body + SOLVER_BODY.velocity);
  saturate(solverBodies, body + SOLVER_BODY.spin);
  subtract(out.linear, load(out.linear, solverBodies, body), load(previous, records, member + MEMBER.velocity));
  subtract(
    out.angular,
    load(out.angular, solverBodies, body + 3),
    load(previous, records, member + MEMBER.velocity + 3),
  );
  return out;
}

/**
 * Newton's law can add energy where friction turns a slip round, or where the sweeps have not settled. With the powers
 * P = λ · J v before and after, the share α of the impulses adds α P₀ + α² (P₁ − P₀) ÷ 2. This is the most that adds none.
 */
function harmlessShare(solver: SolverMemory): number {
  const { impact, records, solverBodies } = solver;
  const before = impactPower(solver);
  for (let index = 0; index < impact.members.length; index++) {
    const body = records[impact.members.items[index] + MEMBER.body] | 0;
    saturate(solverBodies, body + SOLVER_BODY.velocity);
    saturate(solverBodies, body + SOLVER_BODY.spin);
    for (let at = body; at < body + 6; at++) solverBodies[at + SOLVER_BODY.moved] = round18(solverBodies[at]);
  }
  const after = impactPower(solver);
  if (after + before <= 0) return FIXED_ONE;
  return before >= 0 ? 0 : multiplyDivide(-2 * before, FIXED_ONE, after - before);
}

function impactPower(solver: SolverMemory): number {
  const { contacts } = solver.impact;
  const unit = solver.records[contacts.items[0] + CONTACT_CONSTRAINT.massExponent] + POWER_BITS;
  let power = 0;
  for (let index = 0; index < contacts.length; index++)
    power = clamp(power + contactPower(solver, contacts.items[index], unit | 0), -twoTo(50), twoTo(50));
  return power;
}

/** A body goes on as if it had always had its new velocity, from a start that is moved back by time × the change. */
function finishMember(solver: SolverMemory, member: number, time: number, share: number): void {
  const { records, solverBodies } = solver;
  const body = records[member + MEMBER.body] | 0;
  changeOf(change, solver, member);
  for (let part = 0; part < 6; part++) {
    const at = body + part;
    const gain = multiplyFixed(component(part < 3 ? change.linear : change.angular, part % 3), share);
    const lag = -multiplyFixed(gain, time);
    solverBodies[at] = records[member + MEMBER.velocity + part] - records[member + MEMBER.fall + part] + gain;

    solverBodies[at + SOLVER_BODY.moved] = round18(lag);
    solverBodies[at + SOLVER_BODY.deviation] += round18(lag);
    if (part >= 3) solverBodies[at - 3 + SOLVER_BODY.spinSum] += lag;
    else {
      solverBodies[at + SOLVER_BODY.velocitySum] += shift(lag, solver.travelScale);
      solverBodies[at + SOLVER_BODY.lag] += lag;
    }
  }
  for (
    let at = firstContactOf(records, solverBodies, body);
    at !== 0 && time !== 0;
    at = nextContactOf(records, at, body)
  )
    moveSide(records, at, solverBodies, body);
  solverBodies[body + SOLVER_BODY.clock] = time;
  solver.impact.bodies.push(body);
}
