import { grown, IntList } from '../../state/arrays.js';
import { layout } from '../../state/schema.js';
import type { ContactRow } from '../tables.js';

/** The bodies are the original ones, and the roots are as they were when the list was made. */
export const NEAR = layout({ contact: 1, bodyA: 1, bodyB: 1, rootA: 1, rootB: 1, isSensor: 1, manifoldCount: 1 });

/**
 * The active contacts that have a manifold in this pass, touched in the last, or have a sensor, in id order. In a pile
 * most pairs are none of these, so the rest of a step reads this short list and not their rows.
 */
export class NearContacts {
  data = new Int32Array(16 * NEAR.stride);
  end = 0;
  /** The contacts whose manifolds the last collision found by looking ahead. See seams.ts. */
  readonly foreseen = new IntList<ContactRow>();

  /** Returns where the new record starts. `data` may be a new array afterwards. */
  add(): number {
    this.end += NEAR.stride;
    if (this.end > this.data.length) this.data = grown(this.data, this.end);
    return this.end - NEAR.stride;
  }
}
