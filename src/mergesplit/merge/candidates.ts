// What passes from the measuring of calm, which a kernel can run, to the plan of merges.

import { islandOf } from '../../engine/bodies/islands.js';
import type { Engine } from '../../engine/engine.js';
import { BODY, type BodyRow, type ContactRow } from '../../engine/tables.js';
import { IntList } from '../../state/arrays.js';
import { PEER_MASS_RATIO } from '../tuning.js';

/** Whether one dynamic root is so much heavier than another that it is to that one as the ground is. */
export function isCarrierOf(bodyData: Float64Array, root: BodyRow, other: BodyRow): boolean {
  return bodyData[root + BODY.totalMass] >= PEER_MASS_RATIO * bodyData[other + BODY.totalMass];
}

/** The contacts that are ready to merge, and the bodies that are not. Each world has one, which every step fills anew. */
export class Calm {
  readonly contacts = new IntList<ContactRow>();
  /** In BODY.slidingAt, a body moves against something immovable or a carrier; in BODY.mark, against any that is dynamic. */
  stamp = 0;
  /** All piles that are not rigid are joined in this island; 0 if there is none. */
  restlessPile: BodyRow = 0;

  /** Whether a dynamic root may become part of one of those. What moves across it is then a push like any other. */
  isStill({ bodies, awakeBodies }: Engine, root: BodyRow): boolean {
    return awakeBodies.has(root) && bodies.data[root + BODY.slidingAt] < this.stamp;
  }

  /** Whether a dynamic root may become part of any other. */
  isRigid({ bodies, awakeBodies }: Engine, root: BodyRow): boolean {
    return awakeBodies.has(root) && bodies.data[root + BODY.mark] < this.stamp;
  }

  /** Whether all the dynamic roots that an awake one touches, near or far, move as one. */
  isInRigidPile({ bodies: { data } }: Engine, root: BodyRow): boolean {
    return islandOf(data, root) !== this.restlessPile;
  }
}
