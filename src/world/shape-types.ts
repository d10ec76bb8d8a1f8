import type { Real } from '../fixed/types.js';
import type { Vec3Like } from './input.js';

/** A capsule lies along Y, and its `halfHeight` leaves out the caps. */
export type ShapeOptions =
  | { readonly type: 'sphere'; readonly radius: Real }
  | { readonly type: 'box'; readonly halfExtents: Vec3Like }
  | { readonly type: 'capsule'; readonly radius: Real; readonly halfHeight: Real };
