// Slow, plain BigInt mathematics to judge the library by. It shares no code and no constants with src/.

export const abs = (value: bigint): bigint => (value < 0n ? -value : value);

/** numerator ÷ denominator to nearest, ties to even: half is added and the floor taken, then an odd tie steps back. */
export function rounded(numerator: bigint, denominator: bigint): bigint {
  const top = 2n * (denominator < 0n ? -numerator : numerator) + abs(denominator);
  const bottom = 2n * abs(denominator);
  const remainder = ((top % bottom) + bottom) % bottom;
  const floor = (top - remainder) / bottom;
  return remainder === 0n && floor % 2n !== 0n ? floor - 1n : floor;
}

/** The integer nearest to a square root, found one bit at a time. */
export function root(square: bigint): bigint {
  let floor = 0n;
  for (let bit = 1n << BigInt(square.toString(2).length >> 1); bit > 0n; bit >>= 1n) {
    if ((floor + bit) ** 2n <= square) floor += bit;
  }
  return (2n * floor + 1n) ** 2n < 4n * square ? floor + 1n : floor;
}

type Integers = readonly (number | bigint)[];

export function dot(a: Integers, b: Integers): bigint {
  return a.reduce<bigint>((sum, entry, index) => sum + BigInt(entry) * BigInt(b[index]), 0n);
}

export function cross(a: Integers, b: Integers): bigint[] {
  return [1, 2, 0].map((i) => dot([a[i], -a[(i + 1) % 3]], [b[(i + 1) % 3], b[i]]));
}

/** The Hamilton product of two quaternions [x, y, z, w]. */
export function hamilton(a: Integers, b: Integers): bigint[] {
  const imaginary = cross(a, b).map((entry, i) => entry + dot([a[3], b[3]], [b[i], a[i]]));
  return [...imaginary, dot([a[3]], [b[3]]) - dot(a.slice(0, 3), b)];
}

export const conjugate = (q: Integers): bigint[] => q.map((entry, i) => (i < 3 ? -BigInt(entry) : BigInt(entry)));

/** q v q*: the turned vector times |q|². */
export function sandwich(q: Integers, v: Integers): bigint[] {
  return hamilton(hamilton(q, [...v, 0]), conjugate(q)).slice(0, 3);
}

/** The rows of a symmetric matrix [xx, yy, zz, xy, xz, yz]. */
export function rowsOf([xx, yy, zz, xy, xz, yz]: Integers): Integers[] {
  return [
    [xx, xy, xz],
    [xy, yy, yz],
    [xz, yz, zz],
  ];
}

export const apply = (matrix: Integers, v: Integers): bigint[] => rowsOf(matrix).map((row) => dot(row, v));

export const determinant = ([a, b, c]: Integers[]): bigint => dot(a, cross(b, c));

export const BASIS = rowsOf([1, 1, 1, 0, 0, 0]);

/** Six entries of a symmetric matrix from a function of row and column. */
export function symmetric(entry: (row: number, column: number) => bigint): bigint[] {
  return [entry(0, 0), entry(1, 1), entry(2, 2), entry(0, 1), entry(0, 2), entry(1, 2)];
}

/** R M Rᵀ, rounded, for the rotation of a quaternion of any length. */
export function turnMatrix(q: Integers, matrix: Integers): bigint[] {
  const rows = BASIS.map((axis) => sandwich(conjugate(q), axis));
  return symmetric((i, j) => rounded(dot(rows[i], apply(matrix, rows[j])), dot(q, q) ** 2n));
}

// Real numbers below are BigInts with 200 fractional bits.
const BITS = 200n;
export const ONE = 1n << BITS;

export const real = (raw: number | bigint, bits = 20): bigint => BigInt(raw) << (BITS - BigInt(bits));
export const times = (a: bigint, b: bigint): bigint => (a * b) / ONE;
export const over = (a: bigint, b: bigint): bigint => (a * ONE) / b;
export const sqrt = (value: bigint): bigint => root(value * ONE);

/** How many steps of 2^-bits lie between an integer in that format and a real number. */
export function stepsFrom(raw: number, truth: bigint, bits = 20): number {
  return Number(abs(real(raw, bits) - truth)) / Number(real(1, bits));
}

/** The reals of a vector or quaternion scaled to length 1. */
export function direction(source: Integers): bigint[] {
  const size = root(dot(source, source) << 128n);
  return source.map((entry) => over(BigInt(entry) << 64n, size));
}

/** Euler's series, which converges for every argument, and by a bit a term up to 1. */
function arctangent(x: bigint): bigint {
  const square = times(x, x);
  const ratio = over(square, ONE + square);
  let sum = 0n;
  for (let n = 1n, term = over(x, ONE + square); term !== 0n; n++) {
    sum += term;
    term = (times(term, ratio) * 2n * n) / (2n * n + 1n);
  }
  return sum;
}

export const PI = 4n * arctangent(ONE);

export function atan2(y: bigint, x: bigint): bigint {
  if (abs(y) > abs(x)) return (y > 0n ? PI : -PI) / 2n - arctangent(over(x, y));
  if (x === 0n) return 0n;
  return arctangent(over(y, x)) + (x > 0n ? 0n : y < 0n ? -PI : PI);
}

export function sin(angle: bigint): bigint {
  const x = angle % (2n * PI);
  const square = times(x, x);
  let sum = 0n;
  for (let n = 2n, term = x; term !== 0n; n += 2n) {
    sum += term;
    term = -times(term, square) / (n * (n + 1n));
  }
  return sum;
}

export const cos = (angle: bigint): bigint => sin(angle + PI / 2n);

/** Arguments are held within ±64, far past where a `Fixed` overflows or vanishes. */
export function exp(x: bigint): bigint {
  if (x < 0n) return over(ONE, exp(-x));
  const power = x > 64n * ONE ? 64n * ONE : x;
  let sum = 0n;
  for (let n = 1n, term = ONE; term !== 0n; n++) {
    sum += term;
    term = times(term, power) / n;
  }
  return sum;
}

/** Halley's method on `exp`. One step triples the digits of the floating-point start. */
export function log(x: bigint): bigint {
  const start = real(Math.round(Math.log(Number(x) / Number(ONE)) * 2 ** 46), 46);
  const power = exp(start);
  return start + 2n * over(x - power, x + power);
}
