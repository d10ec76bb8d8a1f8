// Mass properties in BigInt: of a body from its geometries, and of several parts about a common origin.
import { bigDivide, bigShift } from '../../fixed/big.js';
import { type Pose, transformPoint } from '../../fixed/pose.js';
import { type Quaternion, sameRotation } from '../../fixed/quaternion.js';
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
import { add, equals, load, store, Vector } from '../../fixed/vector.js';
import { FIXED_BITS, GYRATION_BITS, MASS_BITS } from '../constants.js';
import type { Engine } from '../engine.js';
import type { Shape } from '../shapes/shape.js';
import { solidOf } from '../shapes/shape.js';
import type { BodyRow } from '../tables.js';
import { BODY, INERTIA } from '../tables.js';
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

function addMoments(sum: Moments, part: Moments, sign: 1n | -1n): Moments {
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

export function propertiesOfSum(parts: readonly Moments[]): MassProperties {
  return propertiesOf(parts.reduce((sum, part) => addMoments(sum, part, 1n)));
}

/** Its volume × density, its centre in its body's frame, and its gyration in its own axes. */
function weighPiece({ shape, pose, density }: Piece): { weight: bigint; center: Vector; gyration: Tensor } {
  const { volume, centroid, gyration } = solidOf(shape);
  const center = add(new Vector(), shape.center, centroid);
  return { weight: volume * BigInt(density), center: transformPoint(center, pose, center), gyration };
}

function addPieces(start: Moments, pieces: readonly Piece[], sign: 1n | -1n): Moments {
  return pieces.reduce((sum, piece) => {
    const { weight, center, gyration } = weighPiece(piece);
    return addMoments(sum, momentsOfPart(weight, center, gyration, piece.pose.rotation), sign);
  }, start);
}

function areAlike(first: Piece, second: Piece): boolean {
  return (
    first.shape === second.shape &&
    first.density === second.density &&
    equals(first.pose.position, second.pose.position) &&
    sameRotation(first.pose.rotation, second.pose.rotation)
  );
}

let lastPieces: readonly Piece[] = [];
let lastSum = NO_MOMENTS;

/** A body is edited a piece at a time, and sums are exact, so this starts from the last sum if that is less work. */
function sumPieces(pieces: readonly Piece[]): Moments {
  const shared = Math.min(pieces.length, lastPieces.length);
  let [head, tail] = [0, 0];
  while (head < shared && areAlike(pieces[head], lastPieces[head])) head++;
  while (head + tail < shared && areAlike(pieces[pieces.length - 1 - tail], lastPieces[lastPieces.length - 1 - tail]))
    tail++;
  const [gone, added] = [lastPieces, pieces].map((list) => list.slice(head, list.length - tail));
  lastSum =
    gone.length < head + tail ? addPieces(addPieces(lastSum, gone, -1n), added, 1n) : addPieces(NO_MOMENTS, pieces, 1n);
  lastPieces = pieces;
  return lastSum;
}

function toMass(weight: bigint): number {
  return Number(bigShift(weight, MASS_BITS - 4 * FIXED_BITS));
}

/**
 * Of one or more geometries, which may not change afterwards. If none has a density, they are taken as equally dense,
 * and the mass is 0.
 */
export function propertiesOfPieces(pieces: readonly Piece[]): MassProperties {
  if (pieces.every(({ density }) => density === 0))
    return { ...propertiesOfPieces(pieces.map((piece) => ({ ...piece, density: 1 }))), mass: 0 };
  if (pieces.length === 1) {
    // Moving one piece's inertia to the origin and back is exact, so it can be left out.
    const { weight, center, gyration } = weighPiece(pieces[0]);
    return { mass: toMass(weight), center, gyration: rotateTensor(gyration, pieces[0].pose.rotation) };
  }
  const sum = sumPieces(pieces);
  return { ...propertiesOf(sum), mass: toMass(sum.mass) };
}

/** Reads six numbers in the format of `BODY.gyration`. */
export function loadGyration(data: ArrayLike<number>, at: number): Tensor {
  return mapEntries(ZERO_TENSOR, (_, index) => bigShift(BigInt(data[at + index]), AREA_BITS - GYRATION_BITS));
}

/** Reads six mantissas and their exponent, and gives kg·m² with MASS_BITS + AREA_BITS. */
export function loadInertia(data: ArrayLike<number>, at: number): Tensor {
  return mapEntries(ZERO_TENSOR, (_, index) =>
    bigShift(BigInt(data[at + index]), data[at + 6] + MASS_BITS + AREA_BITS),
  );
}

export function givenInertiaOf(engine: Engine, body: BodyRow): Tensor | undefined {
  const row = engine.inertias.find(engine.idOf(body));
  return row === 0 ? undefined : loadInertia(engine.inertias.data, row + INERTIA.mantissas);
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
