import { copyPose, Pose } from '../../../fixed/pose.js';
import { add, length, type Vector } from '../../../fixed/vector.js';
import type { Shape } from '../../shapes/shape.js';
import type { GeometryRow } from '../../tables.js';
import type { Filter } from '../search.js';
import type { Passage } from './passage.js';

/** How a character moves. Lengths and forces have 20 fractional bits. */
export interface CharacterSettings {
  readonly up: Vector;
  /** Kept between the capsule and all else, so that the solver never gives it the force of a kinematic body. */
  readonly gap: number;
  /** The cosine of the steepest slope that it stands on, with 24 fractional bits. */
  readonly minSlopeCosine: number;
  readonly stepHeight: number;
  readonly stepWidth: number;
  readonly snapDistance: number;
  /** With MASS_BITS. */
  readonly mass: number;
  readonly pushForce: number;
  readonly filter: Filter;
}

/** A solid geometry of a body that is welded to a character. */
export interface Load {
  readonly geometry: GeometryRow;
  readonly shape: Shape;
  /** Its rotation in the world, and its offset from the capsule's centre. */
  readonly pose: Pose;
}

/** A character as a tick begins. */
export interface Character extends CharacterSettings {
  readonly geometry: GeometryRow;
  readonly shape: Shape;
  readonly pose: Pose;
  /** How far it may stray from the gap. */
  readonly tolerance: number;
  readonly passage: Passage;
  readonly loads: readonly Load[];
}

export function heightOf({ shape }: Character): number {
  return 2 * (shape.halfHeight + shape.radius);
}

/** From the capsule's centre. */
export function reachOfLoads({ loads }: Character): number {
  return Math.max(0, ...loads.map(({ pose, shape }) => length(pose.position) + shape.outerRadius));
}

export function shifted(character: Character, offset: Vector): Character {
  const pose = copyPose(new Pose(), character.pose);
  add(pose.position, pose.position, offset);
  return { ...character, pose };
}
