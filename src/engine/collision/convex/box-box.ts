// Two boxes that meet on a face, by SAT over their 15 axes (Gottschalk, Lin and Manocha, 1996) and clipping.
// The work is done in A's axes, with B's centre as the origin.
import { Axes, axisOf, relativeAxes, rotate, unrotate } from '../../../fixed/pose.js';
import { clamp, UNIT_ONE } from '../../../fixed/rounding.js';
import {
  component,
  copy,
  crossUnit,
  dotUnit,
  extentAlong,
  load,
  moveAlong,
  negate,
  normalize,
  set,
  setComponent,
  Vector,
  ZERO,
} from '../../../fixed/vector.js';
import { multiplyDivide, squareRoot, sumUnitProducts } from '../../../fixed/wide.js';
import type { Manifold } from '../manifold/manifold.js';
import { Polygon } from '../manifold/polygon.js';
import type { ShapePair } from '../shape-pair.js';

/** Edges within about half a degree of each other give no axis of their own. */
const MIN_EDGE_SINE = UNIT_ONE / 128;
/** The cosine of 0.1°. */
const EDGE_AS_FACE_COSINE = UNIT_ONE - 26;
/** 8 m. */
const MAX_SECOND_BOX = 0x80_0000;

const IDENTITY = new Axes();
const axesB = new Axes();
const centerB = new Vector();
const normal = new Vector();
const axis = new Vector();
const side = new Vector();
const corner = new Vector();
const face = new Polygon();

class BestAxis {
  separation = 0;
  /** A face's axis, or for two edges 3 × A's axis + B's. */
  index = 0;
}

const bestAxis = new BestAxis();

function findFaceOfA(best: BestAxis, halfA: Vector, halfB: Vector): void {
  for (let index = 0; index < 3; index++) {
    set(axis, component(axesB.x, index), component(axesB.y, index), component(axesB.z, index));
    const separation = Math.abs(component(centerB, index)) - component(halfA, index) - extentAlong(halfB, axis);
    if (index > 0 && separation <= best.separation) continue;
    best.separation = separation;
    best.index = index;
  }
}

function findFaceOfB(best: BestAxis, halfA: Vector, halfB: Vector): void {
  for (let index = 0; index < 3; index++) {
    const unit = axisOf(axesB, index);
    const separation = Math.abs(dotUnit(centerB, unit)) - component(halfB, index) - extentAlong(halfA, unit);
    if (index > 0 && separation <= best.separation) continue;
    best.separation = separation;
    best.index = index;
  }
}

/** Looks for a pair of edges that are further apart than `best.separation`. */
function findEdges(best: BestAxis, halfA: Vector, halfB: Vector): boolean {
  let isFound = false;
  for (let edgeA = 0; edgeA < 3; edgeA++) {
    const nextA = (edgeA + 1) % 3;
    const lastA = (edgeA + 2) % 3;
    for (let edgeB = 0; edgeB < 3; edgeB++) {
      // The axis is (0, -last, next) in the order edgeA, nextA, lastA.
      const next = component(axisOf(axesB, edgeB), nextA);
      const last = component(axisOf(axesB, edgeB), lastA);
      if (Math.abs(next) + Math.abs(last) < MIN_EDGE_SINE) continue;
      const distance = sumUnitProducts(component(centerB, lastA), -component(centerB, nextA), 0, next, last, 0);
      const extentA = sumUnitProducts(
        component(halfA, nextA),
        component(halfA, lastA),
        0,
        Math.abs(last),
        Math.abs(next),
        0,
      );
      const towardNext = Math.abs(component(axisOf(axesB, (edgeB + 2) % 3), edgeA));
      const towardLast = Math.abs(component(axisOf(axesB, (edgeB + 1) % 3), edgeA));
      const extentB = sumUnitProducts(
        component(halfB, (edgeB + 1) % 3),
        component(halfB, (edgeB + 2) % 3),
        0,
        towardNext,
        towardLast,
        0,
      );
      const scaled = Math.abs(distance) - extentA - extentB;
      // Dividing by the axis's length, which is under 1, can only make an overlap deeper.
      if (scaled <= 0 && scaled <= best.separation) continue;
      const separation = multiplyDivide(scaled, UNIT_ONE, squareRoot(next * next + last * last));
      if (separation <= best.separation) continue;
      best.separation = separation;
      best.index = 3 * edgeA + edgeB;
      isFound = true;
    }
  }
  return isFound;
}

/** The index of the axis that is nearest to a direction. */
function nearestAxis({ x, y, z }: Vector): number {
  if (Math.abs(x) >= Math.abs(y) && Math.abs(x) >= Math.abs(z)) return 0;
  return Math.abs(y) >= Math.abs(z) ? 1 : 2;
}

/** Clips the face of B that looks at A's face to that face's sides. */
function clipToFaceOfA(out: Manifold, { shapeA, shapeB, margin }: ShapePair, faceAxis: number): void {
  const sign = component(centerB, faceAxis) < 0 ? -1 : 1;
  setComponent(copy(normal, ZERO), faceAxis, sign * UNIT_ONE);
  const facing = nearestAxis(unrotate(axis, axesB, normal));
  const halfB = shapeB.halfExtents;
  moveAlong(axis, ZERO, axisOf(axesB, facing), (component(axis, facing) > 0 ? -1 : 1) * component(halfB, facing));
  face.count = 0;
  for (let index = 0; index < 4; index++) {
    moveAlong(corner, axis, axisOf(axesB, (facing + 1) % 3), (index < 2 ? 1 : -1) * component(halfB, (facing + 1) % 3));
    const signAcross = index === 0 || index === 3 ? 1 : -1;
    face.add(
      moveAlong(corner, corner, axisOf(axesB, (facing + 2) % 3), signAcross * component(halfB, (facing + 2) % 3)),
    );
  }
  for (let step = 1; step < 3; step++) {
    const sideAxis = (faceAxis + step) % 3;
    const half = component(shapeA.halfExtents, sideAxis);
    face.clipOnAxis(sideAxis, 1, half - component(centerB, sideAxis));
    face.clipOnAxis(sideAxis, -1, half + component(centerB, sideAxis));
  }
  const level = component(shapeA.halfExtents, faceAxis) - sign * component(centerB, faceAxis);
  for (let at = 0; at < 3 * face.count; at += 3) {
    const separation = sign * face.corners[at + faceAxis] - level;
    if (separation <= margin) out.add(load(corner, face.corners, at), separation);
  }
}

/** Clips the face of A that looks at B's face to that face's sides. */
function clipToFaceOfB(out: Manifold, { shapeA, shapeB, margin }: ShapePair, faceAxis: number): void {
  copy(normal, axisOf(axesB, faceAxis));
  if (dotUnit(centerB, normal) < 0) negate(normal, normal);
  const facing = nearestAxis(normal);
  const halfA = shapeA.halfExtents;
  // Only the part of A's face near B matters, and the rest may be kilometres away.
  const near = 4 * (shapeB.outerRadius + margin);
  face.count = 0;
  setComponent(
    corner,
    facing,
    Math.sign(component(normal, facing)) * component(halfA, facing) - component(centerB, facing),
  );
  for (let index = 0; index < 4; index++) {
    for (let step = 1; step < 3; step++) {
      const sideAxis = (facing + step) % 3;
      const sign = (step === 1 ? index < 2 : index === 0 || index === 3) ? 1 : -1;
      setComponent(
        corner,
        sideAxis,
        clamp(sign * component(halfA, sideAxis) - component(centerB, sideAxis), -near, near),
      );
    }
    face.add(corner);
  }
  for (let step = 1; step < 3; step++) {
    const sideAxis = (faceAxis + step) % 3;
    face.clip(axisOf(axesB, sideAxis), component(shapeB.halfExtents, sideAxis));
    face.clip(negate(side, axisOf(axesB, sideAxis)), component(shapeB.halfExtents, sideAxis));
  }
  for (let at = 0; at < 3 * face.count; at += 3) {
    const separation = -dotUnit(load(corner, face.corners, at), normal) - component(shapeB.halfExtents, faceAxis);
    if (separation <= margin) out.add(moveAlong(corner, corner, normal, separation), separation);
  }
}

/** Gives false if the boxes are near, but a face does not tell how near: if two edges or corners do. */
export function collideBoxes(out: Manifold, pair: ShapePair): boolean {
  // The rounding of the axes is multiplied by B's size, and only added to A's.
  if (pair.shapeB.outerRadius <= Math.max(pair.shapeA.outerRadius, MAX_SECOND_BOX)) return collideInOrder(out, pair);
  const isSettled = collideInOrder(out, pair.swapSides());
  out.swapSides(pair.swapSides().offset);
  return isSettled;
}

function collideInOrder(out: Manifold, pair: ShapePair): boolean {
  const { halfExtents: halfA } = pair.shapeA;
  const { halfExtents: halfB } = pair.shapeB;
  const { margin, slop, poseA } = pair;
  unrotate(centerB, poseA.axes, pair.offset);
  relativeAxes(axesB, poseA.axes, pair.poseB.axes);
  findFaceOfA(bestAxis, halfA, halfB);
  if (bestAxis.separation > margin) return true;
  const { separation: separationA, index: faceA } = bestAxis;
  findFaceOfB(bestAxis, halfA, halfB);
  if (bestAxis.separation > margin) return true;
  const tolerance = 6 + (slop >> 9);
  const usesFaceB = bestAxis.separation > separationA + tolerance;
  const separation = usesFaceB ? bestAxis.separation : separationA;
  if (usesFaceB) clipToFaceOfB(out, pair, bestAxis.index);
  else clipToFaceOfA(out, pair, faceA);
  const deepest = out.count === 0 ? margin + 1 : out.minSeparation();
  // A gap that the points confirm is the distance. An overlap may be shallower between two edges.
  const isConfirmed = out.count > 0 && deepest <= separation + tolerance;
  if (!isConfirmed || separation < -tolerance) {
    bestAxis.separation = separation + tolerance;
    const hasEdges = findEdges(bestAxis, halfA, halfB);
    if (bestAxis.separation > margin && hasEdges) {
      out.count = 0;
      return true;
    }
    const isRight = hasEdges
      ? Math.abs(deepest - bestAxis.separation) <= tolerance && isAlongEdgeAxis(bestAxis)
      : isConfirmed;
    if (out.count === 0 || !isRight) return false;
  }
  copy(out.normal, normal);
  out.reduce(slop, pair.swings);
  rotate(out.normal, poseA.axes, normal);
  out.rotatePoints(poseA.axes);
  return true;
}

/** Whether the face's normal is as good as that of the best pair of edges. */
function isAlongEdgeAxis(best: BestAxis): boolean {
  crossUnit(axis, axisOf(IDENTITY, (best.index / 3) | 0), axisOf(axesB, best.index % 3));
  return normalize(axis, axis) && Math.abs(dotUnit(axis, normal)) >= EDGE_AS_FACE_COSINE;
}
