import seedrandom from 'seedrandom';

export {
  boxCorners,
  field,
  pointsOnSphere,
  rock,
  soup,
  trianglesOf,
} from '../../src/testing/arbitraries/shape-builders.js';

/** Gives numbers between two limits, the same on every run. */
export function randomBetween(seed: string) {
  const next = seedrandom(seed);
  return (low = -1, high = 1) => low + (high - low) * next();
}

/** Two triangles that face the side from which the corners run counter-clockwise. */
export function quad(a: number[], b: number[], c: number[], d: number[]) {
  return [
    [a, b, c],
    [a, c, d],
  ];
}

/** A strip along X from one height to another, facing up. */
export function strip(fromX: number, fromY: number, toX: number, toY: number, fromZ = -5, toZ = 5) {
  return quad([fromX, fromY, fromZ], [fromX, fromY, toZ], [toX, toY, toZ], [toX, toY, fromZ]);
}
