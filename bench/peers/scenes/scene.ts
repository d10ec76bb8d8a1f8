// Scenes as plain data, the same for every engine. Lengths are dyadic, so they are exact in floats and in fixed point.

export type Vec = [x: number, y: number, z: number];
export type Quat = [x: number, y: number, z: number, w: number];

export const HZ = 60;
export const GRAVITY: Vec = [0, -9.81, 0];

/** A square grid centred on the origin: `heights[row * count + column]`, with columns along X and rows along Z. */
export interface HeightField {
  readonly kind: 'heightfield';
  readonly count: number;
  readonly cellSize: number;
  readonly heights: number[];
}

/** Capsules lie along Y. */
export type Shape = { readonly offset?: Vec } & (
  | { readonly kind: 'box'; readonly half: Vec }
  | { readonly kind: 'sphere'; readonly radius: number }
  | { readonly kind: 'capsule'; readonly radius: number; readonly halfHeight: number }
  | { readonly kind: 'hull'; readonly points: Vec[] }
  | HeightField
);

export interface Body {
  readonly type: 'static' | 'kinematic' | 'dynamic';
  readonly position: Vec;
  readonly rotation: Quat;
  readonly density: number;
  readonly friction: number;
  readonly shapes: Shape[];
}

/** A ball joint between two bodies that start unturned, and that still collide with each other. */
export interface Joint {
  readonly a: number;
  readonly b: number;
  /** In the world. */
  readonly anchor: Vec;
}

/** What is looked at when the run is over. */
export type Check =
  /** How far these bodies are from where they belong, which is `fall` below where they began. */
  | { readonly kind: 'drift'; readonly bodies: number[]; readonly fall?: number }
  | { readonly kind: 'contained'; readonly container: number; readonly half: [x: number, z: number] }
  | { readonly kind: 'above'; readonly field: HeightField }
  | { readonly kind: 'stretch' };

export interface Scene {
  /** Whether bodies may sleep and, in cairn, merge. */
  readonly sleeping: boolean;
  readonly settleSteps: number;
  readonly timedSteps: number;
  /** So many of the timed steps, in which the runtime is still compiling, count only toward the slowest. Default 0. */
  readonly warmUpSteps?: number;
  readonly bodies: Body[];
  readonly joints?: Joint[];
  /** One linear velocity for each step, settling included. */
  readonly script?: { readonly body: number; readonly velocities: Vec[] };
  readonly check: Check;
}

export function minus(a: Vec, b: Vec): Vec {
  return [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
}

export function cross(a: Vec, b: Vec): Vec {
  return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
}

/** From the middle of a height field to its edge. */
export function halfWidthOf({ count, cellSize }: HeightField): number {
  return ((count - 1) * cellSize) / 2;
}

/** A field's heights with Z varying fastest. */
export function heightsByColumn({ count, heights }: HeightField): Float32Array {
  return Float32Array.from(heights, (_, at) => heights[(at % count) * count + Math.floor(at / count)]);
}
