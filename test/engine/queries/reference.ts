// Convex shapes in floats, sharing nothing with the library: a support point, and a convex function that is 0 on the surface.
import fc from 'fast-check';

export const plus = (a, b, factor = 1) => a.map((part, axis) => part + b[axis] * factor);
export const minus = (a, b) => plus(a, b, -1);
export const times = (a, factor) => a.map((part) => part * factor);
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
export const norm = (a) => Math.hypot(...a);
export const unit = (a) => times(a, 1 / norm(a));
export const list = ({ x, y, z }) => [x, y, z];
export const turn = ([x, y, z, w], a) => plus(a, cross([x, y, z], plus(cross([x, y, z], a), a, w)), 2);
export const unturn = ([x, y, z, w], a) => turn([-x, -y, -z, w], a);
export const triples = (flat) => Array.from({ length: flat.length / 3 }, (_, at) => flat.slice(3 * at, 3 * at + 3));

function planesOf(points) {
  const planes = [];
  for (const a of points)
    for (const b of points)
      for (const c of points) {
        const normal = unit(cross(minus(b, a), minus(c, a)));
        const isOuter = points.every((point) => dot(minus(point, a), normal) <= 1e-9 * norm(minus(point, a)));
        if (isOuter) planes.push({ normal, offset: dot(a, normal) });
      }
  return planes;
}

function localSolid({ type, radius, halfHeight = 0, halfExtents, points }) {
  if (type === 'box') {
    return {
      height: (point) => Math.max(...point.map((part, axis) => Math.abs(part) - halfExtents[axis])),
      support: (way) => way.map((part, axis) => Math.sign(part) * halfExtents[axis]),
    };
  }
  if (type === 'hull') {
    const corners = triples(points);
    const planes = planesOf(corners);
    return {
      height: (point) => Math.max(...planes.map(({ normal, offset }) => dot(point, normal) - offset)),
      support: (way) => corners.reduce((best, corner) => (dot(corner, way) > dot(best, way) ? corner : best)),
      middle: times(
        corners.reduce((sum, corner) => plus(sum, corner)),
        1 / corners.length,
      ),
    };
  }
  if (type === 'cylinder') {
    return {
      height: ([x, y, z]) => Math.max(Math.hypot(x, z) - radius, Math.abs(y) - halfHeight),
      support: ([x, y, z]) => plus([0, Math.sign(y) * halfHeight, 0], [x, 0, z], radius / (Math.hypot(x, z) || 1)),
    };
  }
  return {
    height: ([x, y, z]) => Math.hypot(x, Math.max(0, Math.abs(y) - halfHeight), z) - radius,
    support: (way) => plus([0, Math.sign(way[1]) * halfHeight, 0], way, radius),
  };
}

export function solid(shape, position, rotation) {
  const { height, support, middle = [0, 0, 0] } = localSolid(shape);
  return {
    height: (point) => height(unturn(rotation, minus(point, position))),
    support: (way) => plus(position, turn(rotation, support(unturn(rotation, way)))),
    middle: plus(position, turn(rotation, middle)),
  };
}

/** The least of a convex function, by ternary search. */
export function leastOf(valueAt, from, to) {
  let [low, high] = [from, to];
  for (let round = 0; round < 90; round++) {
    const third = (high - low) / 3;
    if (valueAt(low + third) < valueAt(high - third)) high -= third;
    else low += third;
  }
  return valueAt(low);
}

/** The distance at which a ray meets the front of a triangle, or Infinity (Möller and Trumbore). */
export function rayAtTriangle(origin, direction, [a, b, c]) {
  const [first, second, arm] = [minus(b, a), minus(c, a), minus(origin, a)];
  const determinant = dot(first, cross(direction, second));
  const u = dot(arm, cross(direction, second)) / determinant;
  const v = dot(direction, cross(arm, first)) / determinant;
  const distance = dot(second, cross(arm, first)) / determinant;
  return determinant > 0 && u >= 0 && v >= 0 && u + v <= 1 && distance >= 0 ? distance : Number.POSITIVE_INFINITY;
}

/** Evenly spread, unlike fast-check's doubles. */
export const between = (low, high) =>
  fc.noBias(fc.integer({ min: 0, max: 1e6 })).map((step) => low + ((high - low) * step) / 1e6);
export const logBetween = (low, high) => between(Math.log(low), Math.log(high)).map(Math.exp);
export const inCube = (half) => fc.tuple(between(-half, half), between(-half, half), between(-half, half));
const notTiny = (parts) => norm(parts) > 0.1;
const onGrid = fc.integer({ min: -1, max: 1 });
export const directions = fc
  .oneof({ arbitrary: inCube(1), weight: 3 }, fc.tuple(onGrid, onGrid, onGrid))
  .filter(notTiny)
  .map(unit);
export const rotations = fc.oneof(
  {
    arbitrary: fc
      .tuple(inCube(1), between(-1, 1))
      .map((parts) => parts.flat())
      .filter(notTiny)
      .map(unit),
    weight: 3,
  },
  fc.constant([0, 0, 0, 1]),
);
export const rounded = (value) => Math.round(value * 2 ** 20) / 2 ** 20;
export const places = fc.oneof(inCube(10), inCube(7e6)).map((place) => place.map(rounded));

const TETRAHEDRON = [1, 1, 1, 1, -1, -1, -1, 1, -1, -1, -1, 1];

/** `size` is the largest half extent, or near it. */
export const convexShapes = (smallest, largest) =>
  fc
    .tuple(
      fc.constantFrom('sphere', 'capsule', 'box', 'cylinder', 'hull'),
      logBetween(smallest, largest),
      fc.tuple(between(0.2, 1), between(0.2, 1), between(0.2, 1)),
      fc.array(inCube(1), { minLength: 0, maxLength: 4 }),
    )
    .map(([type, size, shares, extraPoints]) => {
      const [a, b, c] = shares.map((share) => rounded(share * size));
      const points = [...times(TETRAHEDRON, 0.5), ...extraPoints.flat()].map((part, at) =>
        rounded((part + 0.5) * [a, b, c][at % 3] * 0.6),
      );
      const shapes = {
        sphere: { radius: a },
        capsule: { radius: rounded(a / 2), halfHeight: rounded(b / 2) },
        box: { halfExtents: [a, b, c] },
        cylinder: { radius: a, halfHeight: b },
        hull: { points },
      };
      return { size, shape: { type, ...shapes[type] } };
    });
