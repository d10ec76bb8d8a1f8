// The rows that resist sliding, twisting and rolling. Like those in normals.ts, they are written out for speed.
import { FIXED_ONE, roundFixed, shift } from '../../fixed/rounding.js';
import { divide, hypotenuse } from '../../fixed/wide.js';
import { AXIS, BLOCK, CONSTRAINT, DISC, FRICTION_ONE, LEVER, round18, SLOT, TWIST } from './memory.js';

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
