// The options of a geometry that lie in the `materials` table. A geometry has a row there only while it gives one of them.

import { materialOf } from '../../engine/bodies/materials.js';
import { MAX_SPEED } from '../../engine/constants.js';
import type { Engine } from '../../engine/engine.js';
import { GEOMETRY, type GeometryRow, MATERIAL } from '../../engine/tables.js';
import { FIXED_ONE, twoTo } from '../../fixed/rounding.js';
import { readChoice, readDirection, readRoundedVector, toFixed } from '../input.js';
import type { Reader } from './attribute.js';

/** How the coefficients of two geometries make that of the pair. If both give a rule, the later in this list wins. */
export type CombineRule = 'mean' | 'min' | 'multiply' | 'max';

/** In the order of their stored codes. */
export const COMBINE_RULES = [null, 'mean', 'min', 'multiply', 'max'] as const;

interface RareOption<Value> {
  readonly read: Reader<Value>;
  readonly column: number;
  encode(value: Value): number[];
}

function rule(column: number): RareOption<CombineRule | null> {
  return {
    column,
    read: (field, value) => (value === null ? null : readChoice(field, value, COMBINE_RULES.slice(1) as CombineRule[])),
    encode: (value) => [COMBINE_RULES.indexOf(value)],
  };
}

export const RARE_MATERIALS = {
  frictionRule: rule(MATERIAL.frictionRule),
  restitutionRule: rule(MATERIAL.restitutionRule),
  surfaceVelocity: {
    column: MATERIAL.surfaceVelocity,
    read: (field, value) => readRoundedVector(field, value, MAX_SPEED / FIXED_ONE),
    encode: (value) => value.map(toFixed),
  } satisfies RareOption<number[]>,
  oneWay: {
    column: MATERIAL.oneWay,
    read: (field, value) => (value === null ? null : readDirection(field, value)),
    encode: (value) => (value ?? [0, 0, 0]).map((part) => part * twoTo(26)),
  } satisfies RareOption<number[] | null>,
};

export type RareMaterialName = keyof typeof RARE_MATERIALS;
export const RARE_NAMES = Object.keys(RARE_MATERIALS) as RareMaterialName[];

export function hasRareMaterial(
  engine: Engine,
  geometry: GeometryRow,
  name: RareMaterialName,
  value: unknown,
): boolean {
  const { column, encode } = RARE_MATERIALS[name] as RareOption<unknown>;
  const at = materialOf(engine, geometry) + column;
  return encode(value).every((part, index) => engine.materials.data[at + index] === part);
}

/** `value` is what the option's reader gave. */
export function writeRareMaterial(engine: Engine, geometry: GeometryRow, name: RareMaterialName, value: unknown): void {
  const { materials, geometries } = engine;
  const { column, encode } = RARE_MATERIALS[name] as RareOption<unknown>;
  const row = materialOf(engine, geometry) || materials.add(geometries.get(geometry, GEOMETRY.id));
  const data = materials.edit(row);
  data.set(encode(value), row + column);
  const isUsed = data.subarray(row + MATERIAL.frictionRule, row + MATERIAL.oneWay + 3).some((part) => part !== 0);
  if (!isUsed) materials.remove(row);
  geometries.set(geometry, GEOMETRY.material, isUsed ? row : 0);
}
