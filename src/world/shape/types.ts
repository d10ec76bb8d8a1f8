import type { Real } from '../../fixed/public/types.js';
import type { Reals, Vec3Like } from '../input.js';

/** A plain or typed array of numbers. */
type Numbers = Reals | ArrayLike<Real>;

/** A shape in its geometry's frame, in metres. Meshes and height fields are for static and kinematic bodies. */
export type ShapeOptions =
  | {
      /** A ball about the origin. */
      readonly type: 'sphere';
      /** m. */
      readonly radius: Real;
    }
  | {
      /** A box about the origin. */
      readonly type: 'box';
      /** m: half of its size along X, Y and Z. */
      readonly halfExtents: Vec3Like;
    }
  | {
      /** A cylinder along Y, with a half sphere on each end. */
      readonly type: 'capsule';
      /** m. */
      readonly radius: Real;
      /** m: half of its height, without the caps. */
      readonly halfHeight: Real;
    }
  | {
      /** A cylinder along Y. */
      readonly type: 'cylinder';
      /** m. */
      readonly radius: Real;
      /** m: half of its height. */
      readonly halfHeight: Real;
    }
  | {
      /** The convex hull of some points. One with more than 256 corners is simplified. */
      readonly type: 'hull';
      /** m: x, y, z for each point. */
      readonly points: Numbers;
    }
  | {
      /** A surface of triangles. Each faces the side from which it winds counter-clockwise. */
      readonly type: 'mesh';
      /** m: x, y, z for each vertex. */
      readonly vertices: Numbers;
      /** Three vertices for each triangle, counted from 0. */
      readonly indices: Numbers;
    }
  | {
      /** A grid of heights that faces up, centred on the origin in X and Z. */
      readonly type: 'heightfield';
      /** How many heights lie along Z: at least 2. */
      readonly rows: number;
      /** How many heights lie along X: at least 2. */
      readonly columns: number;
      /** m: the Y coordinates, as `heights[row * columns + column]`. */
      readonly heights: Numbers;
      /** m between neighbouring heights. */
      readonly cellSize: Real;
    };
