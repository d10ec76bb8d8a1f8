// Tells rubble, which shifts by a hair and is wedged again, from what is stacked or can roll away.
import { UNIT_ONE } from '../../fixed/rounding.js';
import { dotUnit, type Vector } from '../../fixed/vector.js';
import { type Bearing, FIRM, FREE } from './support-contacts.js';

/** Normals within about 4° of these cosines are square to each other, or flush. */
export const SQUARE_COSINE = UNIT_ONE / 16;
const FLUSH_COSINE = UNIT_ONE - UNIT_ONE / 512;
/** So many bodies around a round one keep it from rolling out. */
const MIN_HOLDERS = 5;

/** The first `count` of `list` are all the bearings of one child. */
interface Seat {
  readonly list: readonly Bearing[];
  readonly count: number;
  readonly down: Vector;
}

function areOblique(first: Bearing, second: Bearing): boolean {
  const cosine = Math.abs(dotUnit(first.normal, second.normal));
  return cosine > SQUARE_COSINE && cosine < FLUSH_COSINE;
}

export function liesAsRubble(seat: Seat): boolean {
  const { list, count } = seat;
  let main = list[0];
  for (let index = 1; index < count; index++) if (list[index].pressure > main.pressure) main = list[index];
  let hasLooseNeighbor = false;
  let isOblique = false;
  for (let index = 0; index < count; index++) {
    hasLooseNeighbor ||= list[index].kind !== FIRM;
    isOblique ||= areOblique(list[index], main);
  }
  return isOblique && hasLooseNeighbor && !mayRollOut(seat);
}

/** Whether it is a log or a ball at the open foot of a pile, or one that lies on free bodies alone. */
function mayRollOut({ list, count, down }: Seat): boolean {
  let holderCount = 0;
  let firmCount = 0;
  let floorCount = 0;
  for (let index = 0; index < count; index++) {
    const { isRound, kind, normal } = list[index];
    if (!isRound) return false;
    if (kind !== FREE) holderCount++;
    if (kind === FIRM) firmCount++;
    if (dotUnit(down, normal) < -FLUSH_COSINE) floorCount++;
  }
  return holderCount === 0 || (floorCount > 0 && firmCount <= floorCount && holderCount < MIN_HOLDERS);
}

/** Whether it stands in a row or a stack, square and face to face, so that only free bodies lie askew against it. */
export function isStacked({ list, count }: Seat): boolean {
  let first: Bearing | undefined;
  let hasSecondNeighbor = false;
  for (let index = 0; index < count; index++) {
    const bearing = list[index];
    if (bearing.kind === FREE) continue;
    first ??= bearing;
    if (!bearing.isFace || areOblique(first, bearing)) return false;
    hasSecondNeighbor ||= bearing.other !== first.other;
  }
  return hasSecondNeighbor;
}
