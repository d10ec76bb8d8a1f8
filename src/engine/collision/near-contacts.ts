import { grown } from '../../state/arrays.js';
import { layout } from '../../state/schema.js';
import type { Table } from '../../state/table.js';

/** The bodies are the original ones, and the roots are as they were when the list was made. */
export const NEAR = layout({
  contact: 1,
  bodyA: 1,
  bodyB: 1,
  rootA: 1,
  rootB: 1,
  isSensor: 1,
  wasTouching: 1,
  manifoldCount: 1,
  firstManifold: 1,
  geometryA: 1,
  geometryB: 1,
  /** It touched, and its first manifold is still within a slop. */
  staysTouching: 1,
});

/**
 * The active contacts that have a manifold in this pass, touched in the last, or have a sensor, in id order. In a pile
 * most pairs are none of these, so the rest of a step reads this short list and not their rows.
 */
export class NearContacts {
  data = new Int32Array(16 * NEAR.stride);
  end = 0;

  /** Returns where the new record starts. `data` may be a new array afterwards. */
  add(): number {
    this.end += NEAR.stride;
    if (this.end > this.data.length) this.data = grown(this.data, this.end);
    return this.end - NEAR.stride;
  }

  /** By bisection: the first record between `start` and `end` that does not come before a contact. */
  placeOf(contacts: Table, contact: number, start: number, end: number): number {
    let low = start;
    for (let count = ((end - start) / NEAR.stride) | 0; count > 0; ) {
      const half = count >> 1;
      const isBefore = contacts.compare(this.data[low + half * NEAR.stride + NEAR.contact], contact) < 0;
      if (isBefore) low += (half + 1) * NEAR.stride;
      count = isBefore ? count - half - 1 : half;
    }
    return low;
  }
}
