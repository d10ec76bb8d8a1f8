// A quick arc tangent for the engine's hot paths. Its values stay under 2^31, so none is boxed.
import { shift } from './rounding.js';
import { divide } from './wide.js';

const ONE = 0x400_0000;
const QUARTER_PI = 0x324_3f6b;
const TAN_EIGHTH_PI = 0x1a8_279a;

/** 2π, with 20 fractional bits. */
export const FULL_TURN = 0x64_87ed;

/** The angle of (x, y), with 20 fractional bits and within one unit, for integers up to 2^26. */
export function fastAtan2(y: number, x: number): number {
  const rise = Math.abs(y);
  const run = Math.abs(x);
  const low = Math.min(rise, run);
  const high = Math.max(rise, run);
  if (high === 0) return 0;
  // atan t = π/4 + atan((t − 1) ÷ (t + 1)) keeps the argument of the series within tan(π/8).
  const isFolded = low * ONE > high * TAN_EIGHTH_PI;
  const slope = isFolded ? divide((low - high) * ONE, low + high) : divide(low * ONE, high);
  const square = shift(slope * slope, 1 / ONE);
  let sum = 0;
  for (let order = 15; order > 0; order -= 2) sum = ((ONE / order) | 0) - shift(square * sum, 1 / ONE);
  let angle = shift(slope * sum, 1 / ONE) + (isFolded ? QUARTER_PI : 0);
  if (rise > run) angle = 2 * QUARTER_PI - angle;
  if (x < 0) angle = 4 * QUARTER_PI - angle;
  return shift(y < 0 ? -angle : angle, 1 / 64);
}

/** The angle that differs from `angle` by whole turns and is nearest to `near`. */
export function unwrapAngle(angle: number, near: number): number {
  return angle + FULL_TURN * divide(near - angle, FULL_TURN);
}
