import { BOX } from '../shapes/shape.js';
import { collideBoxes } from './box-box.js';
import { collideBoxWithRound } from './box-round.js';
import { Manifold } from './manifold.js';
import { collideRounds } from './round-pairs.js';
import type { ShapePair } from './shape-pair.js';

/** The most areas in which one pair can touch. Two convex shapes have one. */
export const MOST_MANIFOLDS = 1;

/** The result of the last `collideShapes`. */
export const foundManifolds: readonly Manifold[] = Array.from({ length: MOST_MANIFOLDS }, () => new Manifold());

/** Fills `foundManifolds`, and returns how many there are. */
export function collideShapes(pair: ShapePair): number {
  const manifold = foundManifolds[0];
  manifold.count = 0;
  if (pair.shapeA.type === BOX) {
    if (pair.shapeB.type === BOX) collideBoxes(manifold, pair);
    else collideBoxWithRound(manifold, pair);
  } else if (pair.shapeB.type === BOX) {
    collideBoxWithRound(manifold, pair.swapSides());
    manifold.swapSides(pair.swapSides().offset);
  } else collideRounds(manifold, pair);
  return manifold.count > 0 ? 1 : 0;
}
