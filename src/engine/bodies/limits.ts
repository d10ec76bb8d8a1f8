// The limits on a body's size and mass, which the bit budget relies on.

import { CairnError } from '../../errors.js';
import { bigDivide, bigMax, bigSqrt } from '../../fixed/big.js';
import { Axes, axisOf, setAxes } from '../../fixed/pose.js';
import { FIXED_ONE, nearest, twoTo } from '../../fixed/rounding.js';
import type { Tensor } from '../../fixed/tensor.js';
import { mapEntries, principalAxes, ZERO_TENSOR } from '../../fixed/tensor.js';
import { largestComponent, Vector } from '../../fixed/vector.js';
import {
  MASS_BITS,
  MAX_BODY_KG,
  MAX_FIXED_WIDTH,
  MAX_MOVING_WIDTH,
  MIN_BODY_KG,
  MIN_FIXED_WIDTH,
  MIN_MOVING_WIDTH,
} from '../constants.js';
import { DYNAMIC } from '../tables.js';
import { farthestFromAxis } from './dynamics.js';
import { extentOfPieces, fitsMovingLimit } from './extent.js';
import { type MassProperties, type Piece, propertiesOfPieces } from './mass.js';

/** 1 kg in the format of masses. */
export const KILOGRAM = twoTo(MASS_BITS);

/** m, of a given inertia. */
const [MIN_GYRATION_RADIUS, MAX_GYRATION_RADIUS] = [FIXED_ONE / 8192, 100 * FIXED_ONE];
/** Nor may it be under 1/16 of how far the body reaches from that axis, or a contact's K could pass its format. */
const GYRATION_PER_WIDTH_BITS = 4;

function shown(value: number): number {
  return Number(value.toPrecision(4));
}

function metres(length: number): string {
  return `${shown(length / FIXED_ONE)} m`;
}

function outOfRange(message: string): CairnError {
  return new CairnError('out-of-range', message);
}

export function checkSizes(type: number, pieces: readonly Piece[]): void {
  const isDynamic = type === DYNAMIC;
  const [min, max] = isDynamic ? [MIN_MOVING_WIDTH, MAX_MOVING_WIDTH] : [MIN_FIXED_WIDTH, MAX_FIXED_WIDTH];
  for (const { shape } of pieces) {
    if (isDynamic && shape.surface) {
      const message = 'A mesh or a heightfield needs a static or kinematic body. Give a dynamic body hulls instead.';
      throw new CairnError('invalid-argument', message);
    }
    const widest = 2 * largestComponent(shape.halfExtents);
    // Triangles have no thickness.
    const narrowest = shape.surface ? widest : 2 * shape.thickness;
    if (narrowest >= min - 1 && widest <= max) continue;
    const kind = isDynamic ? 'dynamic' : 'static or kinematic';
    const found = metres(widest > max ? widest : narrowest);
    throw outOfRange(
      `A shape of a ${kind} body must be from ${metres(min)} to ${metres(max)} across, but ${shape.sizeField} makes it ${found}.`,
    );
  }
  if (!isDynamic) return;
  if (pieces.length === 0)
    throw new CairnError('invalid-argument', 'A dynamic body needs a shape, or at least one geometry.');
  if (!fitsMovingLimit(extentOfPieces(pieces))) {
    const limit = metres(MAX_MOVING_WIDTH);
    throw outOfRange(
      `The geometries of a dynamic body must span at most ${limit}, and lie within ${limit} of its origin.`,
    );
  }
}

/** A body's own mass properties. A given mass scales the inertia; a given centre leaves the inertia as it is. */
export function measureBody(
  type: number,
  pieces: readonly Piece[],
  givenMass?: number,
  givenCenter?: Vector,
  givenInertia?: Tensor,
): MassProperties {
  if (type !== DYNAMIC) return { mass: givenMass ?? 0, center: givenCenter ?? new Vector(), gyration: ZERO_TENSOR };
  const natural = propertiesOfPieces(pieces);
  const mass = givenMass ?? natural.mass;
  if (mass < nearest(MIN_BODY_KG * KILOGRAM) || mass > MAX_BODY_KG * KILOGRAM) {
    const range = `from ${MIN_BODY_KG} to ${MAX_BODY_KG} kg`;
    throw outOfRange(
      `A body's mass must be ${range}, but its size and density give ${shown(mass / KILOGRAM)} kg. Set mass or density.`,
    );
  }
  if (givenCenter && largestComponent(givenCenter) > MAX_MOVING_WIDTH) {
    throw outOfRange(
      `centerOfMass must lie within ${metres(MAX_MOVING_WIDTH)} of a dynamic body's origin, but is ${metres(largestComponent(givenCenter))} away.`,
    );
  }
  const center = givenCenter ?? natural.center;
  if (!givenInertia) return { mass, center, gyration: natural.gyration };
  const gyration = mapEntries(givenInertia, (entry) => bigDivide(entry, BigInt(mass)));
  const { moments, rotation } = principalAxes(gyration);
  moments.forEach((moment, index) => {
    const radius = Number(bigSqrt(bigMax(moment, 0n)));
    const width = farthestFromAxis(
      extentOfPieces(pieces).corners(),
      center,
      axisOf(setAxes(new Axes(), rotation), index),
    );
    const min = Math.max(width >> GYRATION_PER_WIDTH_BITS, MIN_GYRATION_RADIUS);
    if (radius >= min && radius <= MAX_GYRATION_RADIUS) return;
    const range = `from ${metres(min)} to ${metres(MAX_GYRATION_RADIUS)}`;
    throw outOfRange(
      `A radius of gyration, √(inertia ÷ mass), must be ${range} for this body, but is ${metres(radius)}.`,
    );
  });
  return { mass, center, gyration };
}
