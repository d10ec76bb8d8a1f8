// A given inertia tensor: nine numbers outside, and six mantissas with one exponent in the `inertias` table.

import { loadInertia } from '../../engine/bodies/mass.js';
import type { Engine } from '../../engine/engine.js';
import { type BodyRow, INERTIA } from '../../engine/tables.js';
import { CairnError } from '../../errors.js';
import { twoTo } from '../../fixed/rounding.js';
import { adjugateOf, type Tensor } from '../../fixed/tensor.js';
import { invalid, readNumber, toMantissas } from '../input.js';

const MANTISSA_BITS = 30;
/** kg·m². Past what the limits on a body's mass and size allow. */
const [MIN_INERTIA, MAX_INERTIA] = [1e-15, 1e12];
/** The share of the largest entry by which two that should be equal may differ, as in single precision. */
const MAX_ASYMMETRY = 1e-5;

/** xx, yy, zz, xy, xz, yz, and the exponent. */
function toColumns([xx, xy, xz, , yy, yz, , , zz]: readonly number[]): number[] {
  const { mantissas, exponent } = toMantissas([xx, yy, zz, xy, xz, yz], MANTISSA_BITS);
  return [...mantissas, exponent];
}

export function toInertiaTensor(entries: readonly number[]): Tensor {
  return loadInertia(toColumns(entries), 0);
}

export function readInertia(field: string, value: unknown): number[] {
  const isList = Array.isArray(value) || ArrayBuffer.isView(value);
  if (!isList || (value as unknown[]).length !== 9) throw invalid(field, value, 'nine numbers');
  const given = Array.from(value as unknown[], (entry, index) =>
    readNumber(`${field}[${index}]`, entry, index % 4 === 0 ? MIN_INERTIA : -MAX_INERTIA, MAX_INERTIA),
  );
  const asymmetry = Math.max(...[given[1] - given[3], given[2] - given[6], given[5] - given[7]].map(Math.abs));
  const columns = toColumns(given);
  const { adjugate, determinant } = adjugateOf(columns.slice(0, 6).map(BigInt) as unknown as Tensor);
  if (asymmetry > MAX_ASYMMETRY * Math.max(...given) || adjugate[2] <= 0n || determinant <= 0n)
    throw new CairnError('invalid-argument', `${field} must be a symmetric, positive definite matrix.`);
  const [xx, yy, zz, xy, xz, yz] = columns.map((mantissa) => mantissa * twoTo(columns[6]));
  return [xx, xy, xz, xy, yy, yz, xz, yz, zz];
}

export function writeInertia(engine: Engine, body: BodyRow, entries: readonly number[]): void {
  const { inertias } = engine;
  const row = inertias.find(engine.idOf(body)) || inertias.add(engine.idOf(body));
  inertias.edit(row).set(toColumns(entries), row + INERTIA.mantissas);
}
