import type { Real } from '../fixed/types.js';
import type { Reals, Vec3Like } from './input.js';

/** A plain or typed array of numbers. */
type Numbers = Reals | ArrayLike<Real>;

/** A shape in its geometry's frame, in metres. Meshes and height fields are for static and kinematic bodies. */
export type ShapeOptions =
  | { readonly type: 'sphere'; readonly radius: Real }
  | { readonly type: 'box'; readonly halfExtents: Vec3Like }
  /** Along Y. `halfHeight` leaves out the caps. */
  | { readonly type: 'capsule'; readonly radius: Real; readonly halfHeight: Real }
  /** Along Y. */
  | { readonly type: 'cylinder'; readonly radius: Real; readonly halfHeight: Real }
  /** The convex hull of `points`: x, y, z for each. One with more than 256 corners is simplified. */
  | { readonly type: 'hull'; readonly points: Numbers }
  /** x, y, z for each vertex, and three indices a triangle. A triangle faces the side from which it winds counter-clockwise. */
  | { readonly type: 'mesh'; readonly vertices: Numbers; readonly indices: Numbers }
  /** A grid centred on the origin: `heights[row * columns + column]`, with columns along X and rows along Z. */
  | {
      readonly type: 'heightfield';
      readonly rows: number;
      readonly columns: number;
      readonly heights: Numbers;
      readonly cellSize: Real;
    };
