// Two boxes, by separating axes and clipping. The work is done in A's axes, with B's centre as the origin.
import { Axes, axisOf, relativeAxes, rotate, unrotate } from '../../fixed/pose.js';
import { clamp, UNIT_ONE } from '../../fixed/rounding.js';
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
  subtract,
  Vector,
  ZERO,
} from '../../fixed/vector.js';
import { multiplyDivide, squareRoot, sumUnitProducts } from '../../fixed/wide.js';
import type { Manifold } from './manifold.js';
import { Polygon } from './polygon.js';
import type { ShapePair } from './shape-pair.js';

/** Edges within about half a degree of each other give no axis of their own. */
const LEAST_EDGE_SINE = UNIT_ONE / 128;
/** The cosine of 4°. */
const EDGE_AS_FACE_COSINE = UNIT_ONE - 40869;

const UPRIGHT = new Axes();
const axesB = new Axes();
const centerB = new Vector();
const normal = new Vector();
const axis = new Vector();
const side = new Vector();
const corner = new Vector();
const edgePoint = new Vector();
const face = new Polygon();
/** The best axis of each kind so far. An edge's index is 3 × A's axis + B's. */
const best = { separation: 0, index: 0 };

/** The separation of the boxes along a direction, which is first turned to point from A to B. */
function separationAlong(unit: Vector, halfA: Vector, halfB: Vector): number {
  const distance = dotUnit(centerB, unit);
  if (distance < 0) negate(unit, unit);
  return Math.abs(distance) - extentAlong(halfA, unit) - extentAlong(halfB, unrotate(side, axesB, unit));
}

function findFaceOfA(halfA: Vector, halfB: Vector): void {
  for (let index = 0; index < 3; index++) {
    set(axis, component(axesB.x, index), component(axesB.y, index), component(axesB.z, index));
    const separation = Math.abs(component(centerB, index)) - component(halfA, index) - extentAlong(halfB, axis);
    if (index > 0 && separation <= best.separation) continue;
    best.separation = separation;
    best.index = index;
  }
}

function findFaceOfB(halfA: Vector, halfB: Vector): void {
  for (let index = 0; index < 3; index++) {
    const unit = axisOf(axesB, index);
    const separation = Math.abs(dotUnit(centerB, unit)) - component(halfB, index) - extentAlong(halfA, unit);
    if (index > 0 && separation <= best.separation) continue;
    best.separation = separation;
    best.index = index;
  }
}

/** Looks for a pair of edges that are further apart than `best.separation`. */
function findEdges(halfA: Vector, halfB: Vector): boolean {
  let isFound = false;
  for (let edgeA = 0; edgeA < 3; edgeA++) {
    const nextA = (edgeA + 1) % 3;
    const lastA = (edgeA + 2) % 3;
    for (let edgeB = 0; edgeB < 3; edgeB++) {
      // The axis is (0, -last, next) in the order edgeA, nextA, lastA.
      const next = component(axisOf(axesB, edgeB), nextA);
      const last = component(axisOf(axesB, edgeB), lastA);
      if (Math.abs(next) + Math.abs(last) < LEAST_EDGE_SINE) continue;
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
function touchFaceOfA(out: Manifold, { shapeA, shapeB, margin }: ShapePair, faceAxis: number): void {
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
function touchFaceOfB(out: Manifold, { shapeA, shapeB, margin }: ShapePair, faceAxis: number): void {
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

/** The middle of a box's edge along `edgeAxis` that lies farthest in the direction `toward`, in the box's axes. */
function farthestEdge(out: Vector, half: Vector, toward: Vector, edgeAxis: number): Vector {
  set(out, toward.x < 0 ? -half.x : half.x, toward.y < 0 ? -half.y : half.y, toward.z < 0 ? -half.z : half.z);
  return setComponent(out, edgeAxis, 0);
}

/** Adds the point of B's edge that is nearest to A's. */
function touchEdges(out: Manifold, { shapeA, shapeB, margin }: ShapePair, edgeA: number, edgeB: number): void {
  const directionB = axisOf(axesB, edgeB);
  normalize(normal, crossUnit(normal, axisOf(UPRIGHT, edgeA), directionB));
  const separation = separationAlong(normal, shapeA.halfExtents, shapeB.halfExtents);
  if (separation > margin) return;
  rotate(
    edgePoint,
    axesB,
    farthestEdge(edgePoint, shapeB.halfExtents, negate(axis, unrotate(axis, axesB, normal)), edgeB),
  );
  subtract(corner, subtract(corner, farthestEdge(corner, shapeA.halfExtents, normal, edgeA), centerB), edgePoint);
  // B's edge meets the plane that holds A's edge and the normal.
  crossUnit(side, axisOf(UPRIGHT, edgeA), normal);
  const along = multiplyDivide(dotUnit(corner, side), UNIT_ONE, dotUnit(directionB, side));
  const halfLength = component(shapeB.halfExtents, edgeB);
  out.add(moveAlong(edgePoint, edgePoint, directionB, clamp(along, -halfLength, halfLength)), separation);
}

export function collideBoxes(out: Manifold, pair: ShapePair): void {
  const { halfExtents: halfA } = pair.shapeA;
  const { halfExtents: halfB } = pair.shapeB;
  const { margin, slop, poseA } = pair;
  unrotate(centerB, poseA.axes, pair.offset);
  relativeAxes(axesB, poseA.axes, pair.poseB.axes);
  findFaceOfA(halfA, halfB);
  if (best.separation > margin) return;
  const { separation: separationA, index: faceA } = best;
  findFaceOfB(halfA, halfB);
  if (best.separation > margin) return;
  // A near tie goes to A's face, then to B's, so that the choice does not flicker.
  const usesFaceB = best.separation > separationA + (slop >> 4);
  const faceB = best.index;
  best.separation = Math.max(best.separation, separationA) + (slop >> 3);
  const hasEdges = findEdges(halfA, halfB);
  if (hasEdges && best.separation > margin) return;
  if (usesFaceB) touchFaceOfB(out, pair, faceB);
  else touchFaceOfA(out, pair, faceA);
  if (hasEdges && !coversEdges(out, slop)) {
    out.count = 0;
    touchEdges(out, pair, (best.index / 3) | 0, best.index % 3);
  }
  rotate(out.normal, poseA.axes, normal);
  out.reduce(slop >> 3);
  out.rotatePoints(poseA.axes);
}

/** Whether a face's points tell the depth that two edges found, and at about their angle. Several points hold steadier. */
function coversEdges(out: Manifold, slop: number): boolean {
  crossUnit(axis, axisOf(UPRIGHT, (best.index / 3) | 0), axisOf(axesB, best.index % 3));
  if (out.count === 0 || !normalize(axis, axis) || Math.abs(dotUnit(axis, normal)) < EDGE_AS_FACE_COSINE) return false;
  let least = out.separation(0);
  for (let index = 1; index < out.count; index++) least = Math.min(least, out.separation(index));
  return Math.abs(least - best.separation) <= slop;
}
