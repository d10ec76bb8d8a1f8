import type { GeometryOptions } from './body/options.js';

/** What `cairn import` writes: plain data for a game's `config`. */
export interface Level {
  /** The nodes of the scene, each before its children. */
  readonly nodes: readonly LevelNode[];
  /** Each is the `geometries` of a body. Nodes that are alike share one. */
  readonly colliders: readonly (readonly GeometryOptions[])[];
}

/** An object of a level, or one instance of it. */
export interface LevelNode {
  /** As in the file. It need not be unique. */
  readonly name: string;
  /** m, in the world: x, y, z. */
  readonly position: readonly number[];
  /** In the world: x, y, z, w. */
  readonly rotation: readonly number[];
  /** Along its own axes, unless that is 1 on each. Its collider is already scaled. */
  readonly scale?: readonly number[];
  /** An index into `colliders`. An empty has none. */
  readonly collider?: number;
  /** Its custom properties, if it has any. */
  readonly extras?: { readonly [key: string]: unknown };
}
