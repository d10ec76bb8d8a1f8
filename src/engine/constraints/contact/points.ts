// The points of a block's manifolds, interleaved while the block is prepared.
import { LANES, SCALAR, storeInterleaved, XYZ } from '../../../fixed/lanes.js';
import { load, Vector } from '../../../fixed/vector.js';
import { layout } from '../../../state/schema.js';
import { POINT_WIDTH, SEPARATION } from '../../collision/manifold/manifold.js';
import { MANIFOLD } from '../../collision/manifold/pool.js';
import type { Engine } from '../../engine.js';
import { MAX_POINTS } from '../../tables.js';
import { CONTACT_CONSTRAINT } from './layout.js';

export const GATHERED = layout({ position: XYZ, separation: SCALAR });
export const gatheredPoints = new Float64Array(MAX_POINTS * GATHERED.stride);

const point = new Vector();

/** A lane with fewer points than its block repeats its last. */
export function gatherPoints({ solver: { records }, manifolds: { data } }: Engine, block: number): void {
  const rowCount = records[block + CONTACT_CONSTRAINT.rowCount] | 0;
  for (let lane = 0; lane < LANES; lane++) {
    const manifold = records[block + lane + CONTACT_CONSTRAINT.manifold] | 0;
    const last = (data[manifold + MANIFOLD.pointCount] | 0) - 1;
    for (let index = 0; index < rowCount; index++) {
      const source = manifold + Math.min(index, last) * POINT_WIDTH + MANIFOLD.points;
      const separation = data[source + SEPARATION];
      storeInterleaved(gatheredPoints, index * GATHERED.stride + lane, load(point, data, source));
      gatheredPoints[index * GATHERED.stride + lane + GATHERED.separation] = separation;
    }
  }
}
