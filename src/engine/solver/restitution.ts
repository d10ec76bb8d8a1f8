// Bounces, after the sub-steps have brought each impact to a stop. Their impulses are not kept for the next step.
import { clamp } from '../../fixed/rounding.js';
import { dotUnit, load, Vector } from '../../fixed/vector.js';
import { multiplyDivide, multiplyFixed } from '../../fixed/wide.js';
import { POINT_WIDTH, SEPARATION } from '../collision/manifold.js';
import { MANIFOLD } from '../collision/manifold-pool.js';
import { BOUNCE_TICKS, SLOWEST_BOUNCE } from '../constants.js';
import type { Engine } from '../engine.js';
import { BLOCK, CONSTRAINT, POINT, round18, SLOT } from './memory.js';
import { RowWriter } from './rows.js';

/** Sweeps, so that the points of a face share an impact evenly and it bounces without spin. */
const SWEEPS = 8;

const writer = new RowWriter();
const normal = new Vector();
const gravity = new Vector();

// The sub-steps are over, so two fields of each point are put to new use.
const TARGET = POINT.firstSpeed;
const BOUNCE = POINT.gap;

export function bounce(engine: Engine): void {
  const { bouncing, rows } = engine.solver;
  writer.bind(engine.solver);
  for (let sweep = 0; sweep <= SWEEPS; sweep++) {
    for (let index = 0; index < bouncing.length; index++) {
      const constraint = bouncing.items[index];
      if (rows[constraint + CONSTRAINT.wasPressed] === 0) continue;
      writer.setPair(rows[constraint + CONSTRAINT.slotA] | 0, rows[constraint + CONSTRAINT.slotB] | 0);
      if (sweep === 0) setTargets(engine, constraint);
      else solveBounce(constraint);
    }
  }
  writer.unbind();
}

function setTargets(engine: Engine, constraint: number): void {
  const { rows, slots, slotA, slotB } = writer;
  const { substepRate } = engine.solver;
  const manifold = rows[constraint + CONSTRAINT.manifold] | 0;
  load(normal, engine.manifolds.data, manifold + MANIFOLD.normal);
  const pull = Math.abs(dotUnit(engine.gravity(gravity), normal));
  const slowest = SLOWEST_BOUNCE + multiplyDivide(pull, BOUNCE_TICKS, engine.tickRate);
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
