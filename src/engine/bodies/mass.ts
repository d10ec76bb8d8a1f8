// Mass properties in BigInt: of a body from its geometries, and of several parts about a common origin.
import { bigDivide, bigShift } from '../../fixed/big.js';
import { type Pose, transformPoint } from '../../fixed/pose.js';
import type { Quaternion } from '../../fixed/quaternion.js';
import {
  addScaled,
  type BigVector,
  fromBigVector,
  mapEntries,
  pointInertia,
  rotateTensor,
  type Tensor,
  toBigVector,
  ZERO_TENSOR,
} from '../../fixed/tensor.js';
import { add, load, store, Vector } from '../../fixed/vector.js';
import { FIXED_BITS, GYRATION_BITS, MASS_BITS } from '../constants.js';
import type { Engine } from '../engine.js';
import type { Shape } from '../shapes/shape.js';
import { solidOf } from '../shapes/shape.js';
import type { BodyRow } from '../tables.js';
import { BODY } from '../tables.js';

/** Fractional bits of a squared length. */
export const AREA_BITS = 2 * FIXED_BITS;

/** Sums about one origin. Adding a part and taking it away again is exact. */
export interface Moments {
  readonly mass: bigint;
  /** Σ m r. */
  readonly first: BigVector;
  /** Σ m (gyration + |r|² E − r rᵀ): the inertia about the origin. */
  readonly second: Tensor;
}

const NO_MOMENTS: Moments = { mass: 0n, first: [0n, 0n, 0n], second: ZERO_TENSOR };

export interface MassProperties {
  /** kg, with MASS_BITS. */
  readonly mass: number;
  readonly center: Vector;
  /** Inertia per unit mass about the centre, with AREA_BITS. */
  readonly gyration: Tensor;
}

/** A geometry, as far as mass and size go. */
export interface Piece {
  readonly shape: Shape;
  readonly pose: Pose;
  /** kg/m³, with 20 fractional bits. */
  readonly density: number;
}

/** The parallel-axis theorem: I = m (R G Rᵀ + |r|² E − r rᵀ), for a gyration tensor G. */
function momentsOfPart(mass: bigint, center: Vector, gyration: Tensor, rotation: Quaternion): Moments {
  const offset = toBigVector(center);
  const aboutOrigin = addScaled(rotateTensor(gyration, rotation), pointInertia(offset), 1n);
  return {
    mass,
    first: mapEntries(offset, (entry) => entry * mass),
    second: mapEntries(aboutOrigin, (entry) => entry * mass),
  };
}

/** The moments of a body that has this pose in the frame of the sum. */
export function momentsAt({ mass, center, gyration }: MassProperties, pose: Pose): Moments {
  return momentsOfPart(BigInt(mass), transformPoint(new Vector(), pose, center), gyration, pose.rotation);
}

function addMoments(sum: Moments, part: Moments, sign: 1n | -1n = 1n): Moments {
  return {
    mass: sum.mass + sign * part.mass,
    first: addScaled(sum.first, part.first, sign),
    second: addScaled(sum.second, part.second, sign),
  };
}

/** The centre and the gyration about it, by the parallel-axis theorem, each rounded once. */
export function propertiesOf({ mass, first, second }: Moments): MassProperties {
  const shiftedOut = pointInertia(first);
  return {
    mass: Number(mass),
    center: fromBigVector(mapEntries(first, (entry) => bigDivide(entry, mass))),
    gyration: mapEntries(second, (entry, index) => bigDivide(entry * mass - shiftedOut[index], mass * mass)),
  };
}

/** Of a body's geometries. If none has a density, they are taken as equally dense, and the mass is 0. */
export function propertiesOfPieces(pieces: readonly Piece[]): MassProperties {
  const hasDensity = pieces.some(({ density }) => density > 0);
  let sum = NO_MOMENTS;
  for (const { shape, pose, density } of pieces) {
    const { volume, centroid, gyration } = solidOf(shape);
    const center = add(new Vector(), shape.center, centroid);
    transformPoint(center, pose, center);
    sum = addMoments(sum, momentsOfPart(volume * BigInt(hasDensity ? density : 1), center, gyration, pose.rotation));
  }
  const mass = hasDensity ? Number(bigShift(sum.mass, MASS_BITS - 4 * FIXED_BITS)) : 0;
  return { ...propertiesOf(sum), mass };
}

/** Of the body itself, in its own frame. */
export function ownProperties({ bodies }: Engine, body: BodyRow): MassProperties {
  const entryOf = (_: bigint, index: number): bigint =>
    bigShift(BigInt(bodies.get(body, BODY.gyration + index)), AREA_BITS - GYRATION_BITS);
  return {
    mass: bodies.get(body, BODY.mass),
    center: load(new Vector(), bodies.data, body + BODY.localCenterOfMass),
    gyration: mapEntries(ZERO_TENSOR, entryOf),
  };
}

/** Nothing may be welded to the body, nor it to anything. */
export function storeOwnProperties(
  { bodies }: Engine,
  body: BodyRow,
  { mass, center, gyration }: MassProperties,
): void {
  const data = bodies.edit(body);
  data[body + BODY.mass] = mass;
  data[body + BODY.cluster] = body;
  data[body + BODY.clusterMass] = mass;
  store(data, body + BODY.localCenterOfMass, center);
  gyration.forEach((entry, index) => {
    data[body + BODY.gyration + index] = Number(bigShift(entry, GYRATION_BITS - AREA_BITS));
  });
}
