import { body, world } from './bodies.js';
import { commands } from './commands.js';
import { inputs, play } from './inputs.js';
import { number, rotation, vector } from './numbers.js';
import { shape } from './shapes.js';

/** Functions that make fast-check arbitraries. Every value is plain data. They need fast-check to be installed. */
export const arbitraries = {
  /** A number from `min` to `max`. */
  number,
  /** `[x, y, z]`, each from `-limit` to `limit`. */
  vector,
  /** Any rotation, as `[x, y, z, w]`. */
  rotation,
  /** A shape. */
  shape,
  /** The options of `createBody`. */
  body,
  /** The plan of a world, for `buildWorld`. */
  world,
  /** A sequence of calls, for `runCommand`. */
  commands,
  /** A game's inputs, tick by tick. */
  inputs,
  /** A game's inputs and actions, tick by tick. */
  play,
} as const;
