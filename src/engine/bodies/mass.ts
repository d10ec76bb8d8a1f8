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
import { rankGeometries } from './reach.js';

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

function addMoments(sum: Moments, part: Moments): Moments {
  return {
    mass: sum.mass + part.mass,
    first: addScaled(sum.first, part.first, 1n),
    second: addScaled(sum.second, part.second, 1n),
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

export function propertiesOfSum(parts: readonly Moments[]): MassProperties {
  return propertiesOf(parts.reduce(addMoments));
}

/** Of one or more geometries. If none has a density, they are taken as equally dense, and the mass is 0. */
export function propertiesOfPieces(pieces: readonly Piece[]): MassProperties {
  const hasDensity = pieces.some(({ density }) => density > 0);
  const toMass = (weight: bigint): number => (hasDensity ? Number(bigShift(weight, MASS_BITS - 4 * FIXED_BITS)) : 0);
  let sum = NO_MOMENTS;
  for (const { shape, pose, density } of pieces) {
    const { volume, centroid, gyration } = solidOf(shape);
    const weight = volume * BigInt(hasDensity ? density : 1);
    const center = add(new Vector(), shape.center, centroid);
    transformPoint(center, pose, center);
    // Moving one piece's inertia to the origin and back is exact, so it can be left out.
    if (pieces.length === 1) return { mass: toMass(weight), center, gyration: rotateTensor(gyration, pose.rotation) };
    sum = addMoments(sum, momentsOfPart(weight, center, gyration, pose.rotation));
  }
  return { ...propertiesOf(sum), mass: toMass(sum.mass) };
}

/** Reads six numbers in the format of `BODY.gyration`. */
export function loadGyration(data: ArrayLike<number>, at: number): Tensor {
  return mapEntries(ZERO_TENSOR, (_, index) => bigShift(BigInt(data[at + index]), AREA_BITS - GYRATION_BITS));
}

/** Of the body itself, in its own frame. */
export function ownProperties({ bodies: { data } }: Engine, body: BodyRow): MassProperties {
  return {
    mass: data[body + BODY.mass],
    center: load(new Vector(), data, body + BODY.localCenterOfMass),
    gyration: loadGyration(data, body + BODY.gyration),
  };
}

/** A dynamic body may have nothing welded to it, nor be welded to anything. */
export function storeOwnProperties(engine: Engine, body: BodyRow, { mass, center, gyration }: MassProperties): void {
  const data = engine.bodies.edit(body);
  data[body + BODY.mass] = mass;
  data[body + BODY.cluster] = body;
  data[body + BODY.clusterMass] = mass;
  store(data, body + BODY.localCenterOfMass, center);
  for (let index = 0; index < gyration.length; index++) {
    const entry = gyration[index];
    data[body + BODY.gyration + index] = entry === 0n ? 0 : Number(bigShift(entry, GYRATION_BITS - AREA_BITS));
  }
  rankGeometries(engine, body);
}
