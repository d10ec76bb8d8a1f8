// Affine maps, as glTF's 4 × 4 matrices in column order. Only +, −, ×, ÷ and √ are used, which every machine rounds alike.

export type Matrix = readonly number[];
type Triple = readonly number[];

export const IDENTITY: Matrix = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1];

const dot = (a: Triple, b: Triple): number => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const scaled = (a: Triple, factor: number): number[] => a.map((part) => part * factor);
const unit = (a: Triple): number[] => scaled(a, 1 / Math.sqrt(dot(a, a)));
const axesOf = (matrix: Matrix): Triple[] => [0, 4, 8].map((at) => matrix.slice(at, at + 3));

export function cross(a: Triple, b: Triple): number[] {
  return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
}

/** `b`, and then `a`. */
export function multiply(a: Matrix, b: Matrix): Matrix {
  return IDENTITY.map((_, at) => {
    const [row, column] = [at & 3, at & 12];
    return a[row] * b[column] + a[row + 4] * b[column + 1] + a[row + 8] * b[column + 2] + a[row + 12] * b[column + 3];
  });
}

/** Scales, turns, and then moves. The quaternion may have any length but 0. */
export function compose(position: Triple, [x, y, z, w]: readonly number[], scale: Triple): Matrix {
  const s = 2 / (x * x + y * y + z * z + w * w);
  return [
    ...scaled([1 - s * (y * y + z * z), s * (x * y + z * w), s * (x * z - y * w), 0], scale[0]),
    ...scaled([s * (x * y - z * w), 1 - s * (x * x + z * z), s * (y * z + x * w), 0], scale[1]),
    ...scaled([s * (x * z + y * w), s * (y * z - x * w), 1 - s * (x * x + y * y), 0], scale[2]),
    ...position,
    1,
  ];
}

/** The inverse of a pose. */
export function undoPose(position: Triple, [x, y, z, w]: readonly number[]): Matrix {
  const turn = compose([0, 0, 0], [x, y, z, -w], [1, 1, 1]);
  return multiply(turn, compose(scaled(position, -1), [0, 0, 0, 1], [1, 1, 1]));
}

export function isMirrored(matrix: Matrix): boolean {
  const [x, y, z] = axesOf(matrix);
  return dot(cross(x, y), z) < 0;
}

/**
 * The turn in a matrix, by Gram–Schmidt, as a quaternion of some length. The axes on which the node's own `scale` is
 * negative count as mirrored, and X if a mirror is left over. A matrix that flattens X or Y has no turn.
 */
export function rotationOf(matrix: Matrix, scale: Triple): number[] {
  const axes = axesOf(matrix).map((axis, index) => (scale[index] < 0 ? scaled(axis, -1) : axis));
  const x = scaled(unit(axes[0]), dot(cross(axes[0], axes[1]), axes[2]) < 0 ? -1 : 1);
  const z = unit(cross(x, axes[1]));
  const y = cross(z, x);
  if (!y.every(Number.isFinite)) return [0, 0, 0, 1];
  // Each row is the quaternion times four times one of its parts. The largest part loses the least.
  const rows = [
    [1 + x[0] - y[1] - z[2], x[1] + y[0], x[2] + z[0], y[2] - z[1]],
    [x[1] + y[0], 1 - x[0] + y[1] - z[2], y[2] + z[1], z[0] - x[2]],
    [x[2] + z[0], y[2] + z[1], 1 - x[0] - y[1] + z[2], x[1] - y[0]],
    [y[2] - z[1], z[0] - x[2], x[1] - y[0], 1 + x[0] + y[1] + z[2]],
  ];
  const best = [0, 1, 2].reduce((most, index) => (rows[index][index] > rows[most][most] ? index : most), 3);
  return scaled(rows[best], (rows[best][3] < 0 ? -0.5 : 0.5) / Math.sqrt(rows[best][best]));
}

export function transform(matrix: Matrix, points: Float64Array): Float64Array {
  const out = new Float64Array(points.length);
  for (let at = 0; at < points.length; at += 3) {
    for (let row = 0; row < 3; row++) {
      const turned = matrix[row] * points[at] + matrix[row + 4] * points[at + 1] + matrix[row + 8] * points[at + 2];
      out[at + row] = turned + matrix[row + 12];
    }
  }
  return out;
}
