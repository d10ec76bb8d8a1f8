import { store, type Vector } from '../../../fixed/vector.js';
import { grown, trimmed } from '../../../state/arrays.js';
import { layout } from '../../../state/schema.js';
import type { PatchRow } from '../../tables.js';
import { MAX_POINTS } from '../../tables.js';
import { type Manifold, POINT_WIDTH, SEPARATION } from './manifold.js';

/** One manifold of this pass, in world axes. */
export const MANIFOLD = layout({
  patch: 1,
  pointCount: 1,
  normal: 3,
  /** The centre of shape B, from which the points are given. */
  origin: 3,
  points: MAX_POINTS * POINT_WIDTH,
  /** How far B will have gone across the normal when the shapes meet. See look-ahead.ts. */
  lead: 3,
  /** One of those below. See quick-manifolds.ts. */
  verdict: 1,
  /** Where the deepest point starts, from the start of the record. */
  deepestPoint: 1,
  /** Where the solver keeps its constraint; 0 if it has none. */
  constraint: 1,
  /** m/s at the deepest point. It is UNMEASURED but for one that is found within the tick. */
  closingSpeed: 1,
});

// Verdicts. That on a contact is the greatest of those on its records.
/** There is no manifold. */
export const CLEAR = 0;
/** It is kept only if the pair touched in the last tick, and solved only if it bore a load. */
export const APART = 1;
export const SOUND = 2;
/** It may be a ghost: see `isCacheSuspect`. */
export const SUSPECT = 3;
/** The pair must be collided afresh. */
export const STALE = 4;

export const NO_MANIFOLD = -1;
export const UNMEASURED = -1;

/** What the narrow phase hands to the solver. The manifolds of one contact lie side by side. */
export class ManifoldPool {
  data = new Float64Array(16 * MANIFOLD.stride);
  private end = 0;

  clear(): void {
    this.end = 0;
  }

  trim(): void {
    this.data = trimmed(this.data, this.end);
  }

  rewindTo(at: number): void {
    this.end = at;
  }

  /** Where the next record will start. */
  get next(): number {
    return this.end;
  }

  /** Starts a record, and returns where. Its normal, origin and points are left to be written. */
  claim(patch: PatchRow, lead: Vector): number {
    const at = this.end;
    this.end += MANIFOLD.stride;
    if (this.end > this.data.length) this.data = grown(this.data, this.end);
    const { data } = this;
    data[at + MANIFOLD.patch] = patch;
    data[at + MANIFOLD.constraint] = 0;
    data[at + MANIFOLD.closingSpeed] = UNMEASURED;
    store(data, at + MANIFOLD.lead, lead);
    return at;
  }

  add(manifold: Manifold, patch: PatchRow, origin: Vector, lead: Vector): void {
    const { points, count } = manifold;
    const at = this.claim(patch, lead);
    const { data } = this;
    data[at + MANIFOLD.pointCount] = count;
    data[at + MANIFOLD.verdict] = SOUND;
    store(data, at + MANIFOLD.normal, manifold.normal);
    store(data, at + MANIFOLD.origin, origin);
    for (let from = 0; from < count * POINT_WIDTH; from += POINT_WIDTH) {
      const to = at + from;
      for (let part = 0; part < POINT_WIDTH; part++) data[to + (MANIFOLD.points + part)] = points[from + part];
    }
    data[at + MANIFOLD.deepestPoint] = MANIFOLD.points + manifold.deepestIndex() * POINT_WIDTH;
  }

  /** The least separation of the record at `at`. */
  separation(at: number): number {
    return this.data[at + (this.data[at + MANIFOLD.deepestPoint] | 0) + SEPARATION];
  }
}
