// Sets of awake roots, joined in a scratch column (union-find with path halving). They last until the next use.

import type { Engine } from '../engine.js';
import type { BodyRow } from '../tables.js';
import { BODY } from '../tables.js';

/** Makes each awake root an island of its own. */
export function resetIslands(engine: Engine): void {
  const { data } = engine.bodies;
  const awake = engine.awakeBodies.current();
  for (let index = 0; index < awake.length; index++) data[awake.items[index] + BODY.island] = awake.items[index];
}

/** The root that stands for an awake root's island. */
export function islandOf(bodyData: Float64Array, root: BodyRow): BodyRow {
  let island = root;
  for (
    let next: BodyRow = bodyData[island + BODY.island] | 0;
    next !== island;
    next = bodyData[island + BODY.island] | 0
  ) {
    bodyData[island + BODY.island] = bodyData[next + BODY.island];
    island = next;
  }
  return island;
}

/** The lower row stands for both. Links come roughly in the order of rows, so that keeps paths short. */
export function joinIslands(bodyData: Float64Array, first: BodyRow, second: BodyRow): void {
  const one = islandOf(bodyData, first);
  const other = islandOf(bodyData, second);
  const higher: BodyRow = Math.max(one, other);
  bodyData[higher + BODY.island] = Math.min(one, other);
}
