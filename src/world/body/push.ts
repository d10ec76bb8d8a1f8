// Forces, torques and impulses from callers.

import type { ScaledVector } from '../../engine/bodies/forces.js';
import { addForce, Wrench } from '../../engine/bodies/forces.js';
import { centerOf } from '../../engine/bodies/motion.js';
import { wake } from '../../engine/solver/sleep.js';
import type { BodyRow } from '../../engine/tables.js';
import { DYNAMIC } from '../../engine/tables.js';
import { twoTo } from '../../fixed/rounding.js';
import { load, subtract, Vector } from '../../fixed/vector.js';
import { applyImpulse } from '../../mergesplit/edits.js';
import { releasePile } from '../../mergesplit/split/release.js';
import type { Core } from '../core.js';
import { readComponents, toMantissas, toVector } from '../input.js';

const MANTISSA_BITS = 30;
const MAX_PUSH = twoTo(60);
/** Far under what can turn the lightest and smallest body. */
const NEGLIGIBLE = twoTo(-80);

/** Three numbers, rounded to 30 bits below the top of the largest. */
export function readScaled(field: string, value: unknown): number[] {
  const parts = readComponents(field, value, 3, -MAX_PUSH, MAX_PUSH);
  if (parts.every((part) => Math.abs(part) < NEGLIGIBLE)) return [0, 0, 0];
  const { mantissas, exponent } = toMantissas(parts, MANTISSA_BITS);
  return mantissas.map((mantissa) => mantissa * twoTo(exponent));
}

function setScaled(out: ScaledVector, parts: readonly number[]): void {
  const { mantissas, exponent } = toMantissas(parts, MANTISSA_BITS);
  out.set(load(new Vector(), mantissas, 0), exponent);
}

export interface Push {
  readonly isImpulse: boolean;
  readonly isAngular: boolean;
  readonly value: readonly number[];
  /** In the world. Default the body's centre of mass. */
  readonly point?: readonly number[];
}

/** Only a dynamic body can be pushed; an explosion need not ask which are. */
export function push({ engine, merging }: Core, body: BodyRow, { isImpulse, isAngular, value, point }: Push): void {
  if (engine.typeOf(body) !== DYNAMIC || value.every((part) => part === 0)) return;
  const wrench = new Wrench();
  setScaled(isAngular ? wrench.angular : wrench.linear, value);
  if (point)
    wrench.angular.setMoment(
      subtract(new Vector(), toVector(point), centerOf(new Vector(), engine, body)),
      wrench.linear,
    );
  if (isImpulse) {
    applyImpulse(merging, body, wrench);
    return;
  }
  releasePile(merging, body, 'load');
  wake(engine, body);
  addForce(engine, body, wrench);
}
