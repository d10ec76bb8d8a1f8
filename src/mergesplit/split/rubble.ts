// Tells rubble, which shifts by a hair and is wedged again, from what is stacked or can roll away.

import { dotUnit, type Vector } from '../../fixed/vector.js';
import { FLUSH_COSINE, MIN_CAGING_SUPPORTS, SQUARE_COSINE } from '../tuning.js';
import type { SupportContact } from './support-contacts.js';

/** What a child bears on: its parent or something immovable, which bears any load; another child; or a free body. */
export const [FIRM, MERGED, FREE] = [0, 1, 2];

/** The first `count` of `list` are all the support contacts of one child. */
interface SupportList {
  readonly list: readonly SupportContact[];
  readonly count: number;
  readonly down: Vector;
}

function areOblique(first: SupportContact, second: SupportContact): boolean {
  const cosine = Math.abs(dotUnit(first.normal, second.normal));
  return cosine > SQUARE_COSINE && cosine < FLUSH_COSINE;
}

export function liesAsRubble(supports: SupportList): boolean {
  const { list, count } = supports;
  let main = list[0];
  for (let index = 1; index < count; index++) if (list[index].normalForce > main.normalForce) main = list[index];
  let hasLooseNeighbor = false;
  let isOblique = false;
  for (let index = 0; index < count; index++) {
    hasLooseNeighbor ||= list[index].kind !== FIRM;
    isOblique ||= areOblique(list[index], main);
  }
  return isOblique && hasLooseNeighbor && !mayRollOut(supports);
}

/** Whether it is a log or a ball at the open edge of a pile, or one that lies on free bodies alone. */
function mayRollOut({ list, count, down }: SupportList): boolean {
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
  return holderCount === 0 || (floorCount > 0 && firmCount <= floorCount && holderCount < MIN_CAGING_SUPPORTS);
}

/** Whether it stands in a row or a stack, square and face to face, so that only free bodies lie askew against it. */
export function isStacked({ list, count }: SupportList): boolean {
  let first: SupportContact | undefined;
  let hasSecondNeighbor = false;
  for (let index = 0; index < count; index++) {
    const support = list[index];
    if (support.kind === FREE) continue;
    first ??= support;
    if (!support.isFace || areOblique(first, support)) return false;
    hasSecondNeighbor ||= support.other !== first.other;
  }
  return hasSecondNeighbor;
}
