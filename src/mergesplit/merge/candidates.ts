// What passes from the measuring of calm, which a kernel can run, to the plan of merges.

import { islandOf } from '../../engine/bodies/islands.js';
import type { Engine } from '../../engine/engine.js';
import { BODY, type BodyRow, type ContactRow } from '../../engine/tables.js';
import { IntList } from '../../state/arrays.js';

/** The contacts that are ready to merge, and the bodies that are not. Each world has one, which every step fills anew. */
export class Calm {
  readonly contacts = new IntList<ContactRow>();
  /** In BODY.slidingAt, a body moves against something immovable; in BODY.mark, against another that is dynamic. */
  stamp = 0;
  /** All piles that are not rigid are joined in this island; 0 if there is none. */
  restlessPile: BodyRow = 0;

  /** Whether a dynamic root may become part of something immovable. What moves across it is then a push like any other. */
  isStill({ bodies, awakeBodies }: Engine, root: BodyRow): boolean {
    return awakeBodies.has(root) && bodies.data[root + BODY.slidingAt] < this.stamp;
  }

  /** Whether a dynamic root may become part of another. */
  isRigid({ bodies, awakeBodies }: Engine, root: BodyRow): boolean {
    return awakeBodies.has(root) && bodies.data[root + BODY.mark] < this.stamp;
  }

  /** Whether all the dynamic roots that an awake one touches, near or far, move as one. */
  isInRigidPile({ bodies: { data } }: Engine, root: BodyRow): boolean {
    return islandOf(data, root) !== this.restlessPile;
  }
}
