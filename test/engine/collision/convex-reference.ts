// Convex shapes in floats, known only by their support functions, and random pairs of them. Lengths are in units of 2^-20 m.

import seedrandom from 'seedrandom';
import { ShapePair } from '../../../src/engine/collision/shape-pair.js';
import { dataShapeOf } from '../../../src/engine/shapes/build.js';
import { BOX, CAPSULE, CYLINDER, HULL, MESH, Shape, SPHERE } from '../../../src/engine/shapes/shape.js';
import { loadTriangle } from '../../../src/engine/shapes/triangles.js';
import { setAxes } from '../../../src/fixed/pose.js';
import { normalizeQuaternion, setQuaternion } from '../../../src/fixed/quaternion.js';
import { set, vector } from '../../../src/fixed/vector.js';

export const METRE = 2 ** 20;
export const UNIT = 2 ** 24;

export const plus = (a, b, scale = 1) => [a[0] + b[0] * scale, a[1] + b[1] * scale, a[2] + b[2] * scale];
export const times = (a, scale) => [a[0] * scale, a[1] * scale, a[2] * scale];
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
export const norm = (a) => Math.sqrt(dot(a, a));
export const unit = (a) => times(a, 1 / norm(a));
export const triple = ({ x, y, z }) => [x, y, z];
export const toVector = (a) => vector(Math.round(a[0]) + 0, Math.round(a[1]) + 0, Math.round(a[2]) + 0);

export class Solid {
  constructor(shape, pose, center) {
    this.shape = shape;
    this.center = center;
    this.axes = [pose.axes.x, pose.axes.y, pose.axes.z].map((axis) => times(triple(axis), 1 / UNIT));
    if (shape.rollingRadius > 0) return;
    const { vertices, vertexCount, planes, faceCount } = shape.polytope;
    this.corners = Array.from({ length: vertexCount }, (_, at) => this.turn(vertices.subarray(3 * at)));
    this.normals = Array.from({ length: faceCount }, (_, at) => unit(this.turn(planes.subarray(4 * at))));
  }

  turn(local) {
    return plus(plus(times(this.axes[0], local[0]), this.axes[1], local[1]), this.axes[2], local[2]);
  }

  support(direction) {
    const { type, halfHeight, rollingRadius } = this.shape;
    if (this.corners) {
      const farthest = this.corners.reduce((a, b) => (dot(b, direction) > dot(a, direction) ? b : a));
      return plus(this.center, farthest);
    }
    const axis = unit(this.axes[1]);
    const end = plus(this.center, axis, dot(axis, direction) < 0 ? -halfHeight : halfHeight);
    const outward = type === CYLINDER ? cross(axis, cross(direction, axis)) : direction;
    return norm(outward) < 1e-12 ? end : plus(end, unit(outward), rollingRadius);
  }

  reach(direction) {
    return dot(this.support(direction), direction);
  }

  /** How far a point lies outside; for a polytope, beyond its farthest face or edge plane. Negative inside. */
  excess(point) {
    const { type, halfHeight, rollingRadius } = this.shape;
    if (this.corners) {
      const rims = this.corners.length > 3 ? [] : this.edges().map((edge) => unit(cross(edge, this.normals[0])));
      const normals = [...this.normals, ...rims, ...rims.map((rim) => times(rim, -1))];
      return Math.max(...normals.map((normal) => dot(point, normal) - this.reach(normal)));
    }
    const arm = plus(point, this.center, -1);
    const along = dot(arm, unit(this.axes[1]));
    const [aside, beyond] = [norm(plus(arm, unit(this.axes[1]), -along)), Math.abs(along) - halfHeight];
    if (type === CYLINDER) return Math.max(aside - rollingRadius, beyond);
    return Math.hypot(aside, Math.max(beyond, 0)) - rollingRadius;
  }

  edges() {
    if (!this.corners) return [this.axes[1]];
    const { edges, edgeCount } = this.shape.polytope;
    return Array.from({ length: edgeCount }, (_, at) =>
      plus(this.corners[edges[4 * at]], this.corners[edges[4 * at + 1]], -1),
    );
  }

  /** How far a hull's faces, which join nearly coplanar triangles, are from flat. */
  roughness() {
    if (!this.corners || this.corners.length === 3) return 0;
    const { faceStarts, faceVertices } = this.shape.polytope;
    const spreads = this.normals.map((normal, face) => {
      const heights = [...faceVertices.subarray(faceStarts[face], faceStarts[face + 1])].map((at) =>
        dot(this.corners[at], normal),
      );
      return Math.max(...heights) - Math.min(...heights);
    });
    return this.shape.type === BOX ? 0 : Math.max(...spreads);
  }
}

export function solidsOf(pair, offset = triple(pair.offset)) {
  return [new Solid(pair.shapeA, pair.poseA, times(offset, -1)), new Solid(pair.shapeB, pair.poseB, [0, 0, 0])];
}

/** No direction gives more than the signed distance, and the best one gives exactly that. */
export function gapAlong([a, b], normal) {
  return -b.reach(times(normal, -1)) - a.reach(normal);
}

/** The widest gap along any face, pair of edges or of many random directions, improved by climbing. */
export function searchGap(solids, random) {
  const [a, b] = solids;
  const [edgesA, edgesB] = [a.edges(), b.edges()];
  const crossings =
    edgesA.length * edgesB.length > 1500 ? [] : edgesA.flatMap((edge) => edgesB.map((other) => cross(edge, other)));
  const lines = [
    ...(a.normals ?? a.axes),
    ...(b.normals ?? b.axes),
    ...crossings,
    ...Array.from({ length: 20 }, random.direction),
  ];
  let best = { gap: -Infinity, normal: [0, 1, 0] };
  const attempt = (line) => {
    const gap = norm(line) > 0 ? gapAlong(solids, unit(line)) : -Infinity;
    if (gap > best.gap) best = { gap, normal: unit(line) };
  };
  for (const line of lines) {
    attempt(line);
    attempt(times(line, -1));
  }
  for (let step = 0.5; step > 1e-5; step *= 0.92) attempt(plus(best.normal, random.direction(), step));
  return best.gap;
}

export function randomSource(name) {
  const next = seedrandom(`${name} ${process.env.PROPERTY_SEED ?? 1}`);
  const between = (low, high) => low + (high - low) * next();
  return {
    next,
    between,
    pick: (items) => items[Math.floor(next() * items.length)],
    spread: (low, high) => low * (high / low) ** next(),
    direction: () => unit([between(-1, 1), between(-1, 1), between(-1, 1)]),
  };
}

export const hullFrom = (points) =>
  dataShapeOf(
    HULL,
    Float64Array.from(points.flat(), (value) => Math.round(value) + 0),
  );
export const primitive = (type, ...size) => new Shape(type, toVector([size[0], size[1] ?? 0, size[2] ?? 0]));

export function triangleFrom(corners) {
  return loadTriangle(
    dataShapeOf(
      MESH,
      Float64Array.from([3, ...corners.flat(), 0, 1, 2], (value) => Math.round(value) + 0),
    ),
    0,
  );
}

/** Each makes a shape that reaches about `half` from its centre. */
export const MAKERS = {
  sphere: (half) => primitive(SPHERE, half),
  capsule: (half, { between }) => primitive(CAPSULE, half * between(0.1, 0.5), half * between(0.1, 0.5)),
  box: (half, { between }) => primitive(BOX, half * between(0.1, 1), half * between(0.1, 1), half * between(0.1, 1)),
  cylinder: (half, { between }) => primitive(CYLINDER, half * between(0.1, 1), half * between(0.1, 1)),
  hull(half, { pick, direction }) {
    const count = pick([4, 8, 8, 12, 12, 20, 0, 0, 50]);
    if (count > 0) return hullFrom(Array.from({ length: count }, () => times(direction(), half)));
    const hexagon = [
      [2, 0],
      [1, 2],
      [-1, 2],
      [-2, 0],
      [-1, -2],
      [1, -2],
    ];
    return hullFrom(hexagon.flatMap(([x, z]) => [-1, 1].map((y) => times([x, y, z], Math.round(half / 3)))));
  },
  triangle(half, { pick, between }) {
    const slope = pick([0, 0.5]);
    const corner = (x, z) => times([x * between(0.3, 1), slope * between(-1, 1), z * between(0.3, 1)], half);
    return triangleFrom([corner(-1, -1), corner(0, 1), corner(1, -1)]);
  },
};

const KINDS = Object.keys(MAKERS);
/** Every pairing but that of two triangles, which never meet. */
export const PAIRINGS = KINDS.flatMap((kind, at) => KINDS.slice(at).map((other) => [kind, other])).slice(0, -1);

export function turnPose(pose, [x, y, z, w]) {
  const whole = [x, y, z, w].map((part) => Math.round(part * 2 ** 26) + 0);
  setAxes(pose.axes, normalizeQuaternion(setQuaternion(pose.rotation, ...whole)));
}

export function placePair(shapeA, shapeB, offset, rotationA = [0, 0, 0, 1], rotationB = [0, 0, 0, 1]) {
  const pair = new ShapePair();
  turnPose(pair.poseA, rotationA);
  turnPose(pair.poseB, rotationB);
  set(pair.poseB.position, ...triple(toVector(offset)));
  pair.set(shapeA, shapeB);
  pair.margin = 4 * pair.slop;
  return pair;
}

const SQUARE_TURNS = [
  [0, 0, 0, 1],
  [0, 0, 0, 1],
  [1, 0, 0, 1],
  [0, 0, 1, 1],
  [0, 1, 0, 1],
  [0, 0.4, 0, 1],
  [0, 0, 0.41421356, 1],
];

/** From 1 cm to 10 km; turned at random, aligned or nearly so; and apart, touching, or slightly or deeply overlapping. */
export function randomPair(kinds, random) {
  const { pick, spread, between, direction } = random;
  const small = spread(0.005, 100) * METRE;
  const halves = [small, pick([small, small * spread(1, 4), spread(small, 5000 * METRE)])];
  if (pick([true, false])) halves.reverse();
  const order = pick([
    [0, 1],
    [1, 0],
  ]);
  const [shapeA, shapeB] = order.map((at) => MAKERS[kinds[at]](halves[at], random));
  const wobble = pick([0, 0, spread(1e-7, 0.05), 10, 10]);
  const [rotationA, rotationB] = [0, 1].map(() => {
    const turn = pick(SQUARE_TURNS).map((part) => part + wobble * between(-1, 1));
    return turn.map((part) => part / Math.hypot(...turn));
  });
  const pair = placePair(shapeA, shapeB, [0, 0, 0], rotationA, rotationB);
  const [a, b] = solidsOf(pair);
  const crossing = cross(pick(a.edges()), pick(b.edges()));
  const line = pick([
    direction(),
    pick(a.normals ?? a.axes),
    pick(b.normals ?? b.axes),
    norm(crossing) > 0 ? crossing : direction(),
  ]);
  const normal = times(unit(line), pick([-1, 1]));
  // A mean of support points about the normal lies somewhere on the face or the edge that it leaves from.
  const touchPoint = (solid, toward) => {
    const near = () => solid.support(plus(toward, direction(), 1e-6));
    const [first, second] = [near(), near()];
    const onLine = plus(first, plus(second, first, -1), pick([0, 0.5, between(0, 1)]));
    return plus(onLine, plus(near(), onLine, -1), pick([0, between(0, 1)]));
  };
  const gap = pick([0, pair.slop * between(-1, 4), pair.slop * between(-1, 0), small * between(-1, 1)]);
  const touching = plus(plus(touchPoint(a, normal), touchPoint(b, times(normal, -1)), -1), normal, gap);
  const offset = pick([
    ...Array(8).fill(touching),
    plus(touching, direction(), small / 4),
    times(touching, pick([0, 0.5])),
  ]);
  return placePair(shapeA, shapeB, offset, rotationA, rotationB);
}
