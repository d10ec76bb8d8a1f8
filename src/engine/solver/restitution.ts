// Bounces, after the sub-steps have brought each impact to a stop. Their impulses are not kept for the next step.

import { Axes, rotate, setAxes } from '../../fixed/pose.js';
import { conjugate, loadQuaternion, multiplyQuaternions, Quaternion } from '../../fixed/quaternion.js';
import { clamp } from '../../fixed/rounding.js';
import { add, dotUnit, load, store, subtract, Vector } from '../../fixed/vector.js';
import { multiplyDivide, multiplyFixed } from '../../fixed/wide.js';
import { isIsotropic } from '../bodies/dynamics.js';
import { POINT_WIDTH, SEPARATION } from '../collision/manifold/manifold.js';
import { MANIFOLD } from '../collision/manifold/pool.js';
import { BOUNCE_TICKS, MIN_BOUNCE_SPEED } from '../constants.js';
import { RowWriter } from '../constraints/contact/jacobian-writer.js';
import { BLOCK, CONSTRAINT, POINT } from '../constraints/contact/layout.js';
import { LINKAGE, PIVOT, ROW, rowAt } from '../constraints/joint/layout.js';
import { solveJoint } from '../constraints/joint/stages.js';
import { round18, SLOT } from '../constraints/solver-body.js';
import type { SolverMemory } from '../constraints/solver-memory.js';
import type { Engine } from '../engine.js';
import { BODY, ROTATION_LOCKS } from '../tables.js';

/** Sweeps, so that the points of a face share an impact evenly and it bounces without spin. */
const SWEEPS = 8;

const writer = new RowWriter();
const normal = new Vector();
const gravity = new Vector();
const spin = new Vector();
const change = new Vector();
const rotation = new Quaternion();
const turn = new Quaternion();
const axes = new Axes();

// The sub-steps are over, so two fields of each point, and one of each slot, are put to new use.
const TARGET = POINT.firstSpeed;
const BOUNCE = POINT.gap;
const UNBOUNCED_SPIN = SLOT.unpushed + SLOT.spin;

export function bounce(engine: Engine): void {
  const { bouncing, rows } = engine.solver;
  if (bouncing.length === 0) return;
  writer.bind(engine.solver);
  for (let sweep = 0; sweep <= SWEEPS; sweep++) {
    for (let index = 0; index < bouncing.length; index++) {
      const constraint = bouncing.items[index];
      if (rows[constraint + CONSTRAINT.wasPressed] === 0) continue;
      writer.setPair(rows[constraint + CONSTRAINT.slotA] | 0, rows[constraint + CONSTRAINT.slotB] | 0);
      if (sweep === 0) setTargets(engine, constraint);
      else solveBounce(constraint);
    }
    if (sweep === 0) beginRebound(engine.solver);
    else passOnRebound(engine.solver);
  }
  endRebound(engine.solver);
  writer.unbind();
  for (let index = 0; index < bouncing.length; index++) {
    const constraint = bouncing.items[index];
    if (rows[constraint + CONSTRAINT.wasPressed] === 0) continue;
    turnBounce(engine, rows[constraint + CONSTRAINT.slotA] | 0);
    turnBounce(engine, rows[constraint + CONSTRAINT.slotB] | 0);
  }
}

/**
 * A bounce is worked out for the pose at the start of the step. Its change of spin turns with the body since then, or what
 * was cheap about a long axis would be dear about a short one.
 */
function turnBounce({ solver: { slots }, bodies: { data } }: Engine, slot: number): void {
  const root = slots[slot + SLOT.body] | 0;
  if (slots[slot + SLOT.isDynamic] === 0 || slots[slot + SLOT.slender] !== 0 || isIsotropic(data, root)) return;
  if ((slots[slot + SLOT.locks] & ROTATION_LOCKS) !== 0 || slots[slot + SLOT.isJointed] !== 0) return;
  subtract(change, load(change, slots, slot + SLOT.spin), load(spin, slots, slot + UNBOUNCED_SPIN));
  conjugate(turn, loadQuaternion(turn, data, root + BODY.rotation));
  setAxes(axes, multiplyQuaternions(turn, loadQuaternion(rotation, slots, slot + SLOT.rotation), turn));
  add(spin, spin, rotate(change, axes, change));
  store(slots, slot + SLOT.spin, spin);
  store(slots, slot + UNBOUNCED_SPIN, spin);
}

function setTargets(engine: Engine, constraint: number): void {
  const { rows, slots, slotA, slotB } = writer;
  const { substepRate } = engine.solver;
  store(slots, slotA + UNBOUNCED_SPIN, load(spin, slots, slotA + SLOT.spin));
  store(slots, slotB + UNBOUNCED_SPIN, load(spin, slots, slotB + SLOT.spin));
  const manifold = rows[constraint + CONSTRAINT.manifold] | 0;
  load(normal, engine.manifolds.data, manifold + MANIFOLD.normal);
  const pull = Math.abs(dotUnit(engine.gravity(gravity), normal));
  const slowest = MIN_BOUNCE_SPEED + multiplyDivide(pull, BOUNCE_TICKS, engine.tickRate);
  const closingGain = closingGainOf(slots, slotA) - closingGainOf(slots, slotB);
  let source = manifold + MANIFOLD.points;
  for (
    let point = constraint + CONSTRAINT.stride;
    point < rows[constraint + CONSTRAINT.pointsEnd];
    point += POINT.stride, source += POINT_WIDTH
  ) {
    let closing = -rows[point + POINT.firstSpeed];
    const gap = Math.max(rows[point + POINT.gap], 0);
    // A point that is being slowed short of the surface must bounce now: the next step would not know its speed.
    const hasHit = closing > slowest && (4 * gap < closing || rows[point + POINT.impulse] > 0);
    const crossed = Math.max(engine.manifolds.data[source + SEPARATION] * substepRate - gap, 0);
    // It went on falling across the gap that it had at the start of the step.
    if (hasHit) closing += multiplyDivide(closingGain, Math.min(crossed, closing * engine.substeps), closing);
    rows[point + TARGET] = hasHit ? multiplyFixed(Math.max(closing, 0), rows[constraint + CONSTRAINT.restitution]) : 0;
    rows[point + BOUNCE] = 0;
    if (rows[point + TARGET] === 0) continue;
    strike(slots, slotA);
    strike(slots, slotB);
  }
}

/** What a slot gains along the normal in a sub-step. */
function closingGainOf(slots: Float64Array, slot: number): number {
  return round18(dotUnit(load(gravity, slots, slot + SLOT.gain), normal));
}

function solveBounce(constraint: number): void {
  const { rows, slots, slotA, slotB } = writer;
  const axis = constraint + CONSTRAINT.axis;
  for (
    let point = constraint + CONSTRAINT.stride;
    point < rows[constraint + CONSTRAINT.pointsEnd];
    point += POINT.stride
  ) {
    if (rows[point + TARGET] === 0) continue;
    for (let at = 0; at < 6; at++) {
      slots[slotA + SLOT.moved + at] = round18(slots[slotA + at]);
      slots[slotB + SLOT.moved + at] = round18(slots[slotB + at]);
    }
    const shortfall = rows[point + TARGET] - writer.movedSpeed(axis, point);
    const impulse = clamp(
      rows[point + BOUNCE] + round18(rows[point + POINT.mass] * shortfall),
      0,
      rows[constraint + BLOCK.limit],
    );
    writer.push(constraint, axis, point, impulse - rows[point + BOUNCE]);
    rows[point + BOUNCE] = impulse;
  }
}

// A bounce passes through joints, so that a ball feels the hinge behind a paddle. Those impulses are not kept.

/** Notes that a slot is about to bounce. */
export function strike(slots: Float64Array, slot: number): void {
  if (slots[slot + SLOT.jointCount] !== 0) slots[(slots[slot + SLOT.assembly] | 0) + SLOT.isStruck] = 1;
}

function isStruck(rows: Float64Array, linkage: number, slots: Float64Array): boolean {
  return slots[(rows[linkage + LINKAGE.assembly] | 0) + SLOT.isStruck] !== 0;
}

export function beginRebound(solver: SolverMemory): void {
  copyImpulses(solver, true);
}

/** One sweep over the joints of all that is struck. */
export function passOnRebound({ linkages, rows, slots }: SolverMemory): void {
  for (let index = 0; index < linkages.length; index++)
    if (isStruck(rows, linkages.items[index], slots)) solveJoint(rows, linkages.items[index], slots, false);
}

export function endRebound(solver: SolverMemory): void {
  copyImpulses(solver, false);
}

function copyImpulses({ linkages, rows, slots }: SolverMemory, isKeeping: boolean): void {
  for (let index = 0; index < linkages.length; index++) {
    const linkage = linkages.items[index];
    if (!isStruck(rows, linkage, slots)) continue;
    for (let at = linkage; at < linkage + 3 && rows[linkage + LINKAGE.isPivot] !== 0; at++)
      copyImpulse(rows, at + PIVOT.impulse, at + PIVOT.keptImpulse, isKeeping);
    for (let row = rowAt(linkage, 0); row < rowAt(linkage, rows[linkage + LINKAGE.rowCount] | 0); row += ROW.stride)
      copyImpulse(rows, row + ROW.impulse, row + ROW.keptImpulse, isKeeping);
  }
}

function copyImpulse(rows: Float64Array, impulse: number, kept: number, isKeeping: boolean): void {
  if (isKeeping) rows[kept] = rows[impulse];
  else rows[impulse] = rows[kept];
}
