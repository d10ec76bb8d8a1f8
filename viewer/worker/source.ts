import type { ReadonlyWorld } from '../../src/index.js';
import type { Outline, Specimen } from '../protocol.js';

/** A timeline that can be run forward from any checkpoint: a replay, or a live scene. It starts at index 0. */
export interface Source<Checkpoint = unknown> {
  readonly outline: Outline;
  readonly world: ReadonlyWorld;
  /** Takes the world from the index before to this one. Gives whether its layout may have changed. */
  advanceTo(index: number): boolean;
  /** What the file holds of a tick. */
  recordAt(index: number): Omit<Specimen, 'snapshot'>;
  /** With the game's state, if a game is run. */
  snapshot(): Uint8Array;
  checkpoint(reused?: Checkpoint): Checkpoint;
  restore(checkpoint: Checkpoint): void;
}
