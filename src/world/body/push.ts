// Forces, torques and impulses from callers.

import { addForce, ScaledVector, Wrench } from '../../engine/bodies/forces.js';
import { centerOf } from '../../engine/bodies/motion.js';
import { wake } from '../../engine/solver/sleep.js';
import type { BodyRow } from '../../engine/tables.js';
import { DYNAMIC } from '../../engine/tables.js';
import { nearest, twoTo } from '../../fixed/rounding.js';
import { set, subtract, Vector } from '../../fixed/vector.js';
import { applyImpulse } from '../../mergesplit/edits.js';
import { releasePile } from '../../mergesplit/split/release.js';
import type { Core } from '../core.js';
import { exponentOf, readComponents, toVector } from '../input.js';

const MANTISSA_BITS = 30;
const MAX_PUSH = twoTo(60);
/** Far under what can turn the lightest and smallest body. */
const NEGLIGIBLE = twoTo(-80);

/** The exponent that three numbers share. */
function exponentOfParts(parts: readonly number[]): number {
  return exponentOf(Math.max(Math.abs(parts[0]), Math.abs(parts[1]), Math.abs(parts[2])), MANTISSA_BITS);
}

/** Three numbers, rounded to 30 bits below the top of the largest. */
export function readScaled(field: string, value: unknown): number[] {
  const parts = readComponents(field, value, 3, -MAX_PUSH, MAX_PUSH);
  if (Math.max(Math.abs(parts[0]), Math.abs(parts[1]), Math.abs(parts[2])) < NEGLIGIBLE) return [0, 0, 0];
  const unit = twoTo(exponentOfParts(parts));
  for (let axis = 0; axis < 3; axis++) parts[axis] = nearest(parts[axis] / unit) * unit;
  return parts;
}

const wrench = new Wrench();
const mantissa = new Vector();
const arm = new Vector();
const center = new Vector();

function setScaled(out: ScaledVector, parts: readonly number[]): void {
  const exponent = exponentOfParts(parts);
  const unit = twoTo(exponent);
  out.set(set(mantissa, parts[0] / unit, parts[1] / unit, parts[2] / unit), exponent);
}

const NOTHING = new ScaledVector();

export interface Push {
  readonly isImpulse: boolean;
  readonly isAngular: boolean;
}

/**
 * Only a dynamic body can be pushed; an explosion need not ask which are. `point` is in the world, and by default the
 * body's centre of mass.
 */
export function push(
  { engine, merging }: Core,
  body: BodyRow,
  { isImpulse, isAngular }: Push,
  value: readonly number[],
  point: readonly number[] | undefined,
): void {
  if (
    engine.typeOf(body) !== DYNAMIC ||
    engine.isDisabled(body) ||
    (value[0] === 0 && value[1] === 0 && value[2] === 0)
  )
    return;
  setScaled(isAngular ? wrench.angular : wrench.linear, value);
  if (point)
    wrench.angular.setMoment(subtract(arm, toVector(point, arm), centerOf(center, engine, body)), wrench.linear);
  else (isAngular ? wrench.linear : wrench.angular).copy(NOTHING);
  if (isImpulse) {
    applyImpulse(merging, body, wrench);
    return;
  }
  releasePile(merging, body, 'load');
  wake(engine, body);
  addForce(engine, body, wrench);
}
