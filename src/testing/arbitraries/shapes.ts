import { invalid, readChoice, readOptions } from '../../world/input.js';
import type { ShapeOptions } from '../../world/shape/options.js';
import type { Arbitrary } from '../fast-check.js';
import { fastCheck } from '../fast-check.js';
import { number, triple } from './numbers.js';
import { readArbitrary } from './ranges.js';
import { type Draw, field, ROCK_DRAWS, rock, soup, trianglesOf } from './shape-builders.js';

/** The name of a kind of shape. */
type ShapeType = ShapeOptions['type'];

/** Options of `arbitraries.shape`. */
export interface ShapeRanges {
  /** Default all that a dynamic body can have: all but `'mesh'` and `'heightfield'`. */
  readonly types?: readonly ShapeType[];
  /** m: a radius, a half extent, or a quarter of the width of a mesh or height field. Default 0.2 to 0.6. */
  readonly size?: Arbitrary<number>;
}

/** Whether a dynamic body can have each type. */
const IS_SOLID: Record<ShapeType, boolean> = {
  sphere: true,
  box: true,
  capsule: true,
  cylinder: true,
  hull: true,
  heightfield: false,
  mesh: false,
};
const ALL_TYPES = Object.keys(IS_SOLID) as ShapeType[];
export const SOLID_TYPES: readonly ShapeType[] = ALL_TYPES.filter((type) => IS_SOLID[type]);
export const SURFACE_TYPES: readonly ShapeType[] = ALL_TYPES.filter((type) => !IS_SOLID[type]);
const CELLS = 4;

/** A shape. Meshes and height fields are patches of uneven ground. */
export function shape(ranges: ShapeRanges = {}): Arbitrary<ShapeOptions> {
  const fc = fastCheck();
  readOptions('options', ranges, ['types', 'size']);
  const { types = SOLID_TYPES, size = number(0.2, 0.6) } = ranges;
  if (!Array.isArray(types) || types.length === 0) throw invalid('types', types, 'an array of at least one shape type');
  readArbitrary('size', size);
  const ground = fc.tuple(size, draws((CELLS + 1) * (CELLS + 1))).map(([cell, parts]) => {
    const draw = drawFrom(parts);
    return field(CELLS, cell, () => draw(-cell / 4, cell / 4));
  });
  const byType: Record<ShapeType, Arbitrary<ShapeOptions>> = {
    sphere: size.map((radius) => ({ type: 'sphere', radius })),
    box: triple(size).map((halfExtents) => ({ type: 'box', halfExtents })),
    capsule: fc
      .tuple(size, size)
      .map(([a, b]) => ({ type: 'capsule', radius: Math.min(a, b), halfHeight: Math.abs(a - b) + 0.001 })),
    cylinder: fc.tuple(size, size).map(([radius, halfHeight]) => ({ type: 'cylinder', radius, halfHeight })),
    hull: fc.tuple(size, draws(ROCK_DRAWS)).map(([radius, parts]) => rock(drawFrom(parts), radius)),
    heightfield: ground,
    mesh: ground.map((heights) => soup(trianglesOf(heights))),
  };
  const choices = types.map((type) => byType[readChoice('A shape type', type, ALL_TYPES)]);
  return fc.oneof({ withCrossShrink: true }, ...choices);
}

/** Percentages. They do not shrink: each would cost a run, and no smaller one makes a shape easier to think about. */
function draws(count: number): Arbitrary<number[]> {
  const fc = fastCheck();
  return fc.noShrink(fc.array(fc.nat(100), { minLength: count, maxLength: count }));
}

function drawFrom(percentages: readonly number[]): Draw {
  let next = 0;
  return (low = -1, high = 1) => low + ((high - low) * percentages[next++]) / 100;
}
