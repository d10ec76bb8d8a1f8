// The rows that keep two bodies apart. These are the hottest loops, so they call only helpers that are always inlined.
import { FIXED_ONE, roundFixed, shift } from '../../../fixed/rounding.js';
import { divide, hypotenuse } from '../../../fixed/wide.js';
import { isLarge } from '../../collision/prefetch.js';
import { PUSH_OUT_SPEED } from '../../constants.js';
import type { Engine } from '../../engine.js';
import { fetchAhead } from '../prefetch.js';
import { round18, SLOT } from '../solver-body.js';
import { AXIS, BLOCK, CONSTRAINT, DISC, FRICTION_ONE, LEVER, POINT, TWIST } from './layout.js';

export const PUSH_OUT = 0;
export const RELAX = 1;
export const LAST_RELAX = 2;
/** No move follows the last pass, so it must not slow a body for a gap that only the next step could close. */
const LAST_LEEWAY = 64;
/** 4096 m/s: a wider gap acts as this one. */
export const MAX_GAP = 0x1_0000_0000;

/** m/s. One sweep loads the first point most, so after a larger change a box that landed flat would spin away. */
const SETTLED_CHANGE = FIXED_ONE / 64;
const MAX_SWEEPS = 12;

/**
 * In PUSH_OUT a contact is a damped spring; otherwise it only stops motion, which takes back the speed that pushing
 * out added. `age` counts half sub-steps.
 */
export function solveNormals(
  rows: Float64Array,
  constraint: number,
  slots: Float64Array,
  pass: number,
  age: number,
): void {
  for (let sweep = 1; sweepPoints(rows, constraint, slots, pass, age) && sweep < MAX_SWEEPS; sweep++);
  if (pass !== PUSH_OUT) rows[constraint + CONSTRAINT.loadSum] += rows[constraint + CONSTRAINT.load];
}

/**
 * One Gauss-Seidel sweep, which says whether another is needed. The velocities are read once and written once; in
 * between, each point sees the impulses before it through its couplings.
 */
function sweepPoints(rows: Float64Array, constraint: number, slots: Float64Array, pass: number, age: number): boolean {
  const pushesOut = pass === PUSH_OUT;
  const halfLeeway = pass === LAST_RELAX ? LAST_LEEWAY / 2 : 1 / 2;
  const slotA = rows[constraint + CONSTRAINT.slotA] | 0;
  const slotB = rows[constraint + CONSTRAINT.slotB] | 0;
  const pointsEnd = rows[constraint + CONSTRAINT.pointsEnd] | 0;
  const axis = constraint + CONSTRAINT.axis;
  const limit = rows[constraint + BLOCK.limit];
  const spinAX = round18(slots[slotA + SLOT.spin]);
  const spinAY = round18(slots[slotA + SLOT.spin + 1]);
  const spinAZ = round18(slots[slotA + SLOT.spin + 2]);
  const spinBX = round18(slots[slotB + SLOT.spin]);
  const spinBY = round18(slots[slotB + SLOT.spin + 1]);
  const spinBZ = round18(slots[slotB + SLOT.spin + 2]);
  const linearSpeed =
    rows[axis] * round18(slots[slotB] - slots[slotA]) +
    rows[axis + 1] * round18(slots[slotB + 1] - slots[slotA + 1]) +
    rows[axis + 2] * round18(slots[slotB + 2] - slots[slotA + 2]) +
    rows[axis + AXIS.drift] * age * FIXED_ONE;

  let turnAX = 0;
  let turnAY = 0;
  let turnAZ = 0;
  let turnBX = 0;
  let turnBY = 0;
  let turnBZ = 0;
  let push = 0;
  let load = 0;
  let twistLimit = 0;
  let lastChange = 0;
  let secondLastChange = 0;
  let thirdLastChange = 0;
  let totalChange = 0;
  for (let point = constraint + CONSTRAINT.stride; point < pointsEnd; point += POINT.stride) {
    const speed = roundFixed(
      linearSpeed +
        (rows[point + LEVER.armA] * spinAX +
          rows[point + LEVER.armA + 1] * spinAY +
          rows[point + LEVER.armA + 2] * spinAZ) +
        (rows[point + LEVER.armB] * spinBX +
          rows[point + LEVER.armB + 1] * spinBY +
          rows[point + LEVER.armB + 2] * spinBZ) +
        rows[point + POINT.coupling + 2] * thirdLastChange +
        rows[point + POINT.coupling + 1] * secondLastChange +
        rows[point + POINT.coupling] * lastChange,
    );
    const gap = rows[point + POINT.gap];
    const previous = rows[point + POINT.impulse];
    const isSoft = pushesOut && gap <= 0;
    // An open gap may close in this sub-step, and no further.
    const bias = isSoft
      ? Math.max(shift(gap, rows[constraint + CONSTRAINT.bias]), -PUSH_OUT_SPEED)
      : Math.min((gap + Math.abs(gap)) * halfLeeway, MAX_GAP);
    let impulse = previous - round18(rows[point + POINT.mass] * (speed + bias));
    // The larger of the impulse and zero, without a branch that would often be mispredicted.
    impulse = (impulse + Math.abs(impulse)) * 0.5;
    if (impulse > limit) impulse = limit;
    if (isSoft) impulse = round18(impulse * rows[point + POINT.firmness]);
    const change = impulse - previous;
    rows[point + POINT.impulse] = impulse;
    thirdLastChange = secondLastChange;
    secondLastChange = lastChange;
    lastChange = change;
    load += impulse;
    twistLimit += rows[point + POINT.twistGrip] * impulse;
    if (change === 0) continue;
    totalChange += Math.abs(change);
    push += change;
    turnAX += rows[point + LEVER.responseA] * change;
    turnAY += rows[point + LEVER.responseA + 1] * change;
    turnAZ += rows[point + LEVER.responseA + 2] * change;
    turnBX += rows[point + LEVER.responseB] * change;
    turnBY += rows[point + LEVER.responseB + 1] * change;
    turnBZ += rows[point + LEVER.responseB + 2] * change;
  }
  rows[constraint + CONSTRAINT.load] = load;
  rows[constraint + CONSTRAINT.twistLimit] = twistLimit;
  if (load > 0) rows[constraint + CONSTRAINT.wasPressed] = 1;
  if (totalChange === 0) return false;

  const scaleA = rows[constraint + BLOCK.scaleA];
  if (scaleA !== 0) {
    slots[slotA] += shift(rows[axis + AXIS.responseA] * push, scaleA);
    slots[slotA + 1] += shift(rows[axis + AXIS.responseA + 1] * push, scaleA);
    slots[slotA + 2] += shift(rows[axis + AXIS.responseA + 2] * push, scaleA);
    slots[slotA + SLOT.spin] += shift(turnAX, scaleA);
    slots[slotA + SLOT.spin + 1] += shift(turnAY, scaleA);
    slots[slotA + SLOT.spin + 2] += shift(turnAZ, scaleA);
  }
  const scaleB = rows[constraint + BLOCK.scaleB];
  slots[slotB] += shift(rows[axis + AXIS.responseB] * push, scaleB);
  slots[slotB + 1] += shift(rows[axis + AXIS.responseB + 1] * push, scaleB);
  slots[slotB + 2] += shift(rows[axis + AXIS.responseB + 2] * push, scaleB);
  slots[slotB + SLOT.spin] += shift(turnBX, scaleB);
  slots[slotB + SLOT.spin + 1] += shift(turnBY, scaleB);
  slots[slotB + SLOT.spin + 2] += shift(turnBZ, scaleB);
  return totalChange > SETTLED_CHANGE && pointsEnd > constraint + CONSTRAINT.stride + POINT.stride;
}

/** Moves each point's gap by what the bodies have just moved. */
export function advanceGaps(rows: Float64Array, constraint: number, slots: Float64Array, age: number): void {
  const movedA = (rows[constraint + CONSTRAINT.slotA] | 0) + SLOT.moved;
  const movedB = (rows[constraint + CONSTRAINT.slotB] | 0) + SLOT.moved;
  const pointsEnd = rows[constraint + CONSTRAINT.pointsEnd] | 0;
  const axis = constraint + CONSTRAINT.axis;
  const spinAX = slots[movedA + 3];
  const spinAY = slots[movedA + 4];
  const spinAZ = slots[movedA + 5];
  const spinBX = slots[movedB + 3];
  const spinBY = slots[movedB + 4];
  const spinBZ = slots[movedB + 5];
  const linearSpeed =
    rows[axis] * (slots[movedB] - slots[movedA]) +
    rows[axis + 1] * (slots[movedB + 1] - slots[movedA + 1]) +
    rows[axis + 2] * (slots[movedB + 2] - slots[movedA + 2]) +
    rows[axis + AXIS.drift] * age * FIXED_ONE;
  for (let point = constraint + CONSTRAINT.stride; point < pointsEnd; point += POINT.stride) {
    rows[point + POINT.gap] += roundFixed(
      linearSpeed +
        (rows[point + LEVER.armA] * spinAX +
          rows[point + LEVER.armA + 1] * spinAY +
          rows[point + LEVER.armA + 2] * spinAZ) +
        (rows[point + LEVER.armB] * spinBX +
          rows[point + LEVER.armB + 1] * spinBY +
          rows[point + LEVER.armB + 2] * spinBZ),
    );
  }
}

// The rows that resist sliding, twisting and rolling. Like those in normals.ts, they are written out for speed.

/**
 * Whether an impulse lies within a circle, where its squares might pass 2^53.
 * @inline
 */
function isWithin(first: number, second: number, radius: number): boolean {
  return hypotenuse(first, second, 0) <= radius;
}

/**
 * The factor, with 20 fractional bits, that brings an impulse onto a circle if it lies outside.
 * @inline
 */
function shrinkFactor(first: number, second: number, radius: number): number {
  const size = hypotenuse(first, second, 0);
  return size <= radius ? FIXED_ONE : divide(radius * FIXED_ONE, size);
}

export function solveDisc(
  rows: Float64Array,
  constraint: number,
  disc: number,
  slots: Float64Array,
  age: number,
): void {
  const previous1 = rows[disc + DISC.impulse1];
  const previous2 = rows[disc + DISC.impulse2];
  const load = rows[constraint + CONSTRAINT.load];
  if (load === 0 && previous1 === 0 && previous2 === 0) return;
  const slotA = rows[constraint + CONSTRAINT.slotA] | 0;
  const slotB = rows[constraint + CONSTRAINT.slotB] | 0;
  const axis1 = disc + DISC.axis1;
  const axis2 = disc + DISC.axis2;
  const lever1 = disc + DISC.lever1;
  const lever2 = disc + DISC.lever2;
  let sum1 = rows[axis1 + AXIS.drift] * age * FIXED_ONE;
  let sum2 = rows[axis2 + AXIS.drift] * age * FIXED_ONE;
  for (let index = 0; index < 3; index++) {
    const velocity = round18(slots[slotB + index] - slots[slotA + index]);
    const spinA = round18(slots[slotA + SLOT.spin + index]);
    const spinB = round18(slots[slotB + SLOT.spin + index]);
    sum1 +=
      rows[axis1 + index] * velocity +
      rows[lever1 + LEVER.armA + index] * spinA +
      rows[lever1 + LEVER.armB + index] * spinB;
    sum2 +=
      rows[axis2 + index] * velocity +
      rows[lever2 + LEVER.armA + index] * spinA +
      rows[lever2 + LEVER.armB + index] * spinB;
  }
  const speed1 = roundFixed(sum1);
  const speed2 = roundFixed(sum2);
  const radius = shift(
    Math.min(load * rows[disc + DISC.grip], rows[disc + BLOCK.limit] * FRICTION_ONE),
    1 / FRICTION_ONE,
  );
  let impulse1 = previous1 - round18(rows[disc + DISC.mass11] * speed1 + rows[disc + DISC.mass12] * speed2);
  let impulse2 = previous2 - round18(rows[disc + DISC.mass12] * speed1 + rows[disc + DISC.mass22] * speed2);
  if (Math.abs(impulse1) + Math.abs(impulse2) > radius && !isWithin(impulse1, impulse2, radius)) {
    // It slides. With one mass for both rows, friction comes to oppose the slip exactly, so a body keeps its heading.
    impulse1 = previous1 - round18(rows[disc + DISC.slidingMass] * speed1);
    impulse2 = previous2 - round18(rows[disc + DISC.slidingMass] * speed2);
    const factor = shrinkFactor(impulse1, impulse2, radius);
    impulse1 = roundFixed(impulse1 * factor);
    impulse2 = roundFixed(impulse2 * factor);
  }
  rows[disc + DISC.impulse1] = impulse1;
  rows[disc + DISC.impulse2] = impulse2;
  rows[disc + DISC.sums] += impulse1;
  rows[disc + DISC.sums + 1] += impulse2;

  const change1 = impulse1 - previous1;
  const change2 = impulse2 - previous2;
  const scaleA = rows[disc + BLOCK.scaleA];
  const scaleB = rows[disc + BLOCK.scaleB];
  for (let index = 0; index < 3; index++) {
    slots[slotB + index] += shift(
      rows[axis1 + AXIS.responseB + index] * change1 + rows[axis2 + AXIS.responseB + index] * change2,
      scaleB,
    );
    slots[slotB + SLOT.spin + index] += shift(
      rows[lever1 + LEVER.responseB + index] * change1 + rows[lever2 + LEVER.responseB + index] * change2,
      scaleB,
    );
    if (scaleA === 0) continue;
    slots[slotA + index] += shift(
      rows[axis1 + AXIS.responseA + index] * change1 + rows[axis2 + AXIS.responseA + index] * change2,
      scaleA,
    );
    slots[slotA + SLOT.spin + index] += shift(
      rows[lever1 + LEVER.responseA + index] * change1 + rows[lever2 + LEVER.responseA + index] * change2,
      scaleA,
    );
  }
}

export function solveTwist(rows: Float64Array, constraint: number, twist: number, slots: Float64Array): void {
  const previous = rows[twist + TWIST.impulse];
  const hold = rows[constraint + CONSTRAINT.twistLimit];
  if (hold === 0 && previous === 0) return;
  const spinA = (rows[constraint + CONSTRAINT.slotA] | 0) + SLOT.spin;
  const spinB = (rows[constraint + CONSTRAINT.slotB] | 0) + SLOT.spin;
  const lever = twist + TWIST.lever;
  let sum = 0;
  for (let index = 0; index < 3; index++) {
    sum +=
      rows[lever + LEVER.armA + index] * round18(slots[spinA + index]) +
      rows[lever + LEVER.armB + index] * round18(slots[spinB + index]);
  }
  const limit = shift(Math.min(hold, rows[twist + BLOCK.limit] * FRICTION_ONE), 1 / FRICTION_ONE);
  let impulse = previous - round18(rows[twist + TWIST.mass] * roundFixed(sum));
  if (Math.abs(impulse) > limit) impulse = impulse < 0 ? -limit : limit;
  rows[twist + TWIST.impulse] = impulse;
  const change = impulse - previous;
  const scaleA = rows[twist + BLOCK.scaleA];
  const scaleB = rows[twist + BLOCK.scaleB];
  for (let index = 0; index < 3; index++) {
    slots[spinA + index] += shift(rows[lever + LEVER.responseA + index] * change, scaleA);
    slots[spinB + index] += shift(rows[lever + LEVER.responseB + index] * change, scaleB);
  }
}

export function pushOut(engine: Engine, age: number): void {
  const { constraints, rows, slots } = engine.solver;
  for (let index = 0; index < constraints.length; index++) {
    if (isLarge(engine)) fetchAhead(engine, index);
    solveNormals(rows, constraints.items[index], slots, PUSH_OUT, age);
  }
}

export function relax(engine: Engine, pass: number, age: number): void {
  const { constraints, rows, slots } = engine.solver;
  for (let index = 0; index < constraints.length; index++) {
    if (isLarge(engine)) fetchAhead(engine, index);
    const constraint = constraints.items[index];
    advanceGaps(rows, constraint, slots, age);
    solveNormals(rows, constraint, slots, pass, age);
    const twist = rows[constraint + CONSTRAINT.twist] | 0;
    const rolling = rows[constraint + CONSTRAINT.rolling] | 0;
    const friction = rows[constraint + CONSTRAINT.friction] | 0;
    if (twist !== 0) solveTwist(rows, constraint, twist, slots);
    if (rolling !== 0) solveDisc(rows, constraint, rolling, slots, age);
    if (friction !== 0) solveDisc(rows, constraint, friction, slots, age);
  }
}
