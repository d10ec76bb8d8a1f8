// Immutable, checked symmetric 3×3 matrices of `Fixed`. Each entry of a result is exact, then rounded once.
import { CairnError } from '../errors.js';
import { bigDivide } from './big.js';
import { checkFixed, checkObject, checkResult } from './checks.js';
import { checkRotation, type FixedRotation } from './public-rotation.js';
import { checkVector, type FixedVector, sumProducts, vectorResult } from './public-vector.js';
import { adjugateOf, applyTensor, rotateTensor, type Tensor, toBigVector } from './tensor.js';
import type { Fixed } from './types.js';
import { multiplyFixed } from './wide.js';

/** The diagonal of a symmetric 3×3 matrix and the entries above it. */
export interface SymmetricMatrix {
  readonly xx: Fixed;
  readonly yy: Fixed;
  readonly zz: Fixed;
  readonly xy: Fixed;
  readonly xz: Fixed;
  readonly yz: Fixed;
}

/** The six entries, in the order of a `Tensor`. */
function checkMatrix(field: string, value: SymmetricMatrix): number[] {
  checkObject(field, value, '{xx, yy, zz, xy, xz, yz}');
  return [
    checkFixed(field, value.xx, '.xx'),
    checkFixed(field, value.yy, '.yy'),
    checkFixed(field, value.zz, '.zz'),
    checkFixed(field, value.xy, '.xy'),
    checkFixed(field, value.xz, '.xz'),
    checkFixed(field, value.yz, '.yz'),
  ];
}

function checkTensor(field: string, value: SymmetricMatrix): Tensor {
  return checkMatrix(field, value).map(BigInt) as unknown as Tensor;
}

function checkInvertible(field: string, value: SymmetricMatrix): { adjugate: Tensor; determinant: bigint } {
  const inverse = adjugateOf(checkTensor(field, value));
  if (inverse.determinant !== 0n) return inverse;
  throw new CairnError('invalid-argument', `${field} must have an inverse, but its determinant is 0.`);
}

function matrixResult(operation: string, entries: readonly (number | bigint)[]): SymmetricMatrix {
  const [xx, yy, zz, xy, xz, yz] = entries.map((entry) => checkResult(operation, Number(entry)));
  return Object.freeze({ xx, yy, zz, xy, xz, yz });
}

/** a + b, exactly. */
export function addMatrices(a: SymmetricMatrix, b: SymmetricMatrix): SymmetricMatrix {
  const first = checkMatrix('addMatrices: a', a);
  const sums = checkMatrix('addMatrices: b', b).map((entry, index) => first[index] + entry);
  return matrixResult('addMatrices', sums);
}

/** matrix × factor, to the nearest 2^-20. */
export function scaleMatrix(matrix: SymmetricMatrix, factor: Fixed): SymmetricMatrix {
  checkFixed('scaleMatrix: factor', factor);
  const products = checkMatrix('scaleMatrix: matrix', matrix).map((entry) => multiplyFixed(entry, factor));
  return matrixResult('scaleMatrix', products);
}

/** matrix × vector, to the nearest 2^-20. */
export function applyMatrix(matrix: SymmetricMatrix, vector: FixedVector): FixedVector {
  const [xx, yy, zz, xy, xz, yz] = checkMatrix('applyMatrix: matrix', matrix);
  const { x, y, z } = checkVector('applyMatrix: vector', vector);
  return vectorResult(
    'applyMatrix',
    sumProducts(xx, x, xy, y, xz, z),
    sumProducts(xy, x, yy, y, yz, z),
    sumProducts(xz, x, yz, y, zz, z),
  );
}

/** R × matrix × Rᵀ, to the nearest 2^-20: a matrix given in a body's axes, in the axes that the body is turned in. */
export function rotateMatrix(rotation: FixedRotation, matrix: SymmetricMatrix): SymmetricMatrix {
  const turn = checkRotation('rotateMatrix: rotation', rotation);
  return matrixResult('rotateMatrix', rotateTensor(checkTensor('rotateMatrix: matrix', matrix), turn));
}

/** The inverse, to the nearest 2^-20. Throws if there is none. That of a large matrix has few digits: see `solve`. */
export function invertMatrix(matrix: SymmetricMatrix): SymmetricMatrix {
  const { adjugate, determinant } = checkInvertible('invertMatrix: matrix', matrix);
  const entries = adjugate.map((entry) => bigDivide(entry << 40n, determinant));
  return matrixResult('invertMatrix', entries);
}

/** The x for which matrix × x = vector, to the nearest 2^-20. Throws if the matrix has no inverse. */
export function solve(matrix: SymmetricMatrix, vector: FixedVector): FixedVector {
  const { adjugate, determinant } = checkInvertible('solve: matrix', matrix);
  const scaled = applyTensor(adjugate, toBigVector(checkVector('solve: vector', vector)));
  const [x, y, z] = scaled.map((entry) => Number(bigDivide(entry << 20n, determinant)));
  return vectorResult('solve', x, y, z);
}
