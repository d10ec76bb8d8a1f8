import type { Real } from '../fixed/types.js';
import type { Vec3, Vec3Like } from './input.js';
import type { Overlap, QueryFilter } from './query/types.js';

/** `mask` and `ignore` narrow what the capsule's own category and mask let it meet. */
export interface CharacterOptions extends Pick<QueryFilter, 'mask' | 'ignore'> {
  /** The direction along which the capsule stands. Default [0, 1, 0]. */
  readonly up?: Vec3Like;
  /** rad, 0 to 1.5. Steeper ground cannot be climbed, and is slid down. Default π/4. */
  readonly maxSlope?: Real;
  /** m. The highest step that it climbs. Default 0.3. */
  readonly stepHeight?: Real;
  /** m. The free ground that a step needs beyond its edge. Default 0.05. */
  readonly stepWidth?: Real;
  /** m. How far it is pulled down to stay on the ground, unless it moves up. Default 0.3. */
  readonly snapDistance?: Real;
  /** m, kept between the capsule and all else. Default 0.02, or a tenth of the radius if that is less. */
  readonly gap?: Real;
  /** kg. It weighs on dynamic ground. Lighter bodies cannot push it, and are not climbed. Default 80. */
  readonly mass?: Real;
  /** N. The most with which it pushes a dynamic body. Default 600. */
  readonly pushForce?: Real;
}

/** Something that a character met. */
export interface CharacterCollision extends Overlap {
  /** m, in the world, on the geometry's surface. */
  readonly point: Vec3;
  /** Out of the geometry, of length 1. */
  readonly normal: Vec3;
}

/** What a character stands on. On the edge of a step, the normal is that of the step's top. */
export interface CharacterGround extends CharacterCollision {
  /** m/s, of the ground at that point. A jump that keeps it lands where it began. */
  readonly velocity: Vec3;
}

/** How things will stand after the next step. */
export interface CharacterMove {
  /** m that the step will move the body, with what its ground adds. */
  readonly displacement: Vec3;
  /** Whether it is on walkable ground, on the edge of a step, or wedged between steep slopes. */
  readonly isGrounded: boolean;
  /** What it stands on, or `null`. */
  readonly ground: CharacterGround | null;
  /** What was in its way, ground and ceilings included, in the order met, once for each geometry and normal. */
  readonly collisions: readonly CharacterCollision[];
}
