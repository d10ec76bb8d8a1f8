// What a character can stand on.
import { UNIT_ONE } from '../../../fixed/rounding.js';
import { dotUnit, moveAlong, negate, normalize, Vector } from '../../../fixed/vector.js';
import { multiplyDivide } from '../../../fixed/wide.js';
import { hasVector } from '../../bodies/materials.js';
import { MATERIAL } from '../../tables.js';
import type { Character } from './character.js';
import { flattened } from './planes.js';
import type { Proximity, Surroundings } from './surroundings.js';

/** A normal that points up by less than this is that of an upright wall, but for rounding. */
export const MIN_TILT = UNIT_ONE / 256;

/** For an edge, `normal` is that of the top beyond it. */
export type Ground = Proximity;

export function isWalkable({ up, minSlopeCosine }: Character, normal: Vector): boolean {
  return dotUnit(normal, up) >= minSlopeCosine;
}

/**
 * The round foot of a capsule meets the edge of a step at a steep angle. That holds it all the same, if the edge is
 * low enough and there is free, walkable ground a step's width beyond it.
 */
export function groundOn(around: Surroundings, proximity: Proximity): Ground | undefined {
  const { character } = around;
  const { up, stepWidth, stepHeight, gap, tolerance, shape } = character;
  const { normal, point } = proximity;
  if (proximity.obstacle.isBeside) return undefined;
  if (isWalkable(character, normal)) return proximity;
  const uprightness = dotUnit(normal, up);
  const inward = flattened(negate(new Vector(), normal), up);
  if (uprightness < MIN_TILT || !normalize(inward, inward)) return undefined;
  const edgeHeight = multiplyDivide(shape.radius + gap, UNIT_ONE - uprightness, UNIT_ONE);
  if (edgeHeight > stepHeight + 2 * tolerance) return undefined;
  const lookout = moveAlong(new Vector(), point, up, 2 * stepWidth);
  if (around.castRay(moveAlong(lookout, lookout, inward, -gap), inward, gap + stepWidth)) return undefined;
  const top = around.castRay(moveAlong(lookout, lookout, inward, gap + stepWidth), negate(inward, up), 3 * stepWidth);
  return top && isWalkable(character, top.normal) ? { ...proximity, normal: top.normal } : undefined;
}

/** What the capsule stands on at a position: the firmest, and then the most level, of what is under it. A conveyor that is flush with a floor comes first. */
export function groundAt(around: Surroundings, position: Vector): Ground | undefined {
  const { up, gap, tolerance } = around.character;
  const merit = ({ obstacle, normal }: Proximity): number =>
    dotUnit(normal, up) -
    (obstacle.isLight ? UNIT_ONE : 0) +
    (hasVector(around.engine, obstacle.geometry, MATERIAL.surfaceVelocity) ? MIN_TILT : 0);
  for (const proximity of around.near(position, gap + 2 * tolerance).sort((a, b) => merit(b) - merit(a))) {
    const ground = groundOn(around, proximity);
    if (ground) return ground;
  }
  return undefined;
}
