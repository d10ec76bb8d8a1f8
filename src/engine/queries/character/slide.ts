// Collide and slide: the straight move nearest to a character's wish that meets nothing. Each piece in the way adds a
// plane, and the move is worked out again, so that it slides along walls and creases and stops in corners.
import { UNIT_ONE } from '../../../fixed/rounding.js';
import { add, copy, dotUnit, length, normalize, scaleByRatio, subtract, Vector } from '../../../fixed/vector.js';
import { multiplyDivide } from '../../../fixed/wide.js';
import { groundOn, isWalkable, MIN_TILT } from './ground.js';
import { flattened, isCrossed, moveOnto, nearestClearMove, type Plane } from './planes.js';
import type { Block, Surroundings } from './surroundings.js';

const MAX_BLOCKS = 16;
/** A wedge may squeeze the capsule out this many times faster than it closes. */
const MAX_SQUEEZE = 4;

/** In a walk, steep slopes are walls. In a fall they are slid down, and the edges of steps hold. */
export type Gait = 'walk' | 'fall';

export interface Slide {
  readonly end: Vector;
  readonly blocks: readonly Block[];
}

function greatestAdvance(blocks: readonly Block[]): number {
  return Math.max(0, ...blocks.map(({ offset, pushOut, obstacle }) => (obstacle.isCharacter ? 0 : offset - pushOut)));
}

/** What is asked of a block, from all of it to what standing still can always give. */
const DEMANDS: readonly ((block: Block, blocks: readonly Block[]) => number)[] = [
  ({ offset }) => offset,
  ({ offset, pushOut }) => offset - pushOut,
  // Rather than let a wall pass into it, it goes into another character, which then makes room.
  ({ offset, pushOut, obstacle }, blocks) => offset - pushOut - (obstacle.isBeside ? greatestAdvance(blocks) : 0),
  ({ offset }) => Math.min(offset, 0),
];

/** The upright plane that a steep one amounts to, at the height of `aim`. */
function wallOf({ normal, offset }: Plane, up: Vector, aim: Vector): Plane[] {
  const uprightness = dotUnit(normal, up);
  const outward = flattened(normal, up);
  const spread = length(outward);
  if (uprightness < MIN_TILT || !normalize(outward, outward)) return [];
  const rest = offset - multiplyDivide(dotUnit(aim, up), uprightness, UNIT_ONE);
  return [{ normal: outward, offset: multiplyDivide(rest, UNIT_ONE, spread) }];
}

function resolve(up: Vector, wish: Vector, gait: Gait, blocks: readonly Block[], holds: readonly boolean[]): Vector {
  for (const demand of DEMANDS) {
    const planes: Plane[] = blocks.map((block) => ({ normal: block.normal, offset: demand(block, blocks) }));
    const aim = copy(new Vector(), wish);
    // Ground lifts straight up, so that it neither slows a walk nor turns it, and a fall ends where it lands.
    for (const plane of planes.filter((_, index) => holds[index])) if (isCrossed(aim, plane)) moveOnto(aim, plane, up);
    const walls = gait === 'walk' ? planes.flatMap((plane, index) => (holds[index] ? [] : wallOf(plane, up, aim))) : [];
    const limits = [...walls, ...planes];
    const move = nearestClearMove(aim, limits);
    const farthest = 2 * length(aim) + MAX_SQUEEZE * Math.max(0, ...limits.map(({ offset }) => offset));
    if (move && length(subtract(aim, move, aim)) <= farthest) return move;
  }
  return new Vector();
}

export function slide(around: Surroundings, start: Vector, wish: Vector, gait: Gait): Slide {
  const { character } = around;
  const blocks: Block[] = [];
  const holds: boolean[] = [];
  let move = copy(new Vector(), wish);
  for (let block = around.firstBlock(start, move, blocks); block; block = around.firstBlock(start, move, blocks)) {
    if (blocks.length === MAX_BLOCKS) {
      scaleByRatio(move, move, block.fraction, UNIT_ONE);
      break;
    }
    blocks.push(block);
    holds.push(gait === 'walk' ? isWalkable(character, block.normal) : groundOn(around, block) !== undefined);
    move = resolve(character.up, wish, gait, blocks, holds);
  }
  return { end: add(move, move, start), blocks };
}
