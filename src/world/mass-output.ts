import { AREA_BITS } from '../engine/bodies/mass.js';
import { MASS_BITS } from '../engine/constants.js';
import type { Quaternion } from '../fixed/quaternion.js';
import { twoTo } from '../fixed/rounding.js';
import { mapEntries, rotateTensor, type Tensor } from '../fixed/tensor.js';

/** kg·m², row by row, in world axes. */
export function toInertia(mass: bigint, gyration: Tensor, rotation: Quaternion): readonly number[] {
  const inertia = rotateTensor(
    mapEntries(gyration, (entry) => entry * mass),
    rotation,
  );
  const [xx, yy, zz, xy, xz, yz] = inertia.map((entry) => Number(entry) * twoTo(-MASS_BITS - AREA_BITS));
  return Object.freeze([xx, xy, xz, xy, yy, yz, xz, yz, zz]);
}
