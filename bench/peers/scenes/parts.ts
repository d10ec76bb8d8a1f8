import type { Body, Quat, Shape, Vec } from './scene.js';

/** Marsaglia's xorshift32. The function that it returns gives an integer from `low` to `high`. */
export function randomIntegers(seed: number): (low: number, high: number) => number {
  let state = seed;
  return (low, high) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return low + ((state >>> 0) % (high - low + 1));
  };
}

export function box(x: number, y: number, z: number, offset?: Vec): Shape {
  return { kind: 'box', half: [x, y, z], offset };
}

/** `turn` need not be of unit length. */
export function body(type: Body['type'], position: Vec, shapes: Shape[], turn: Quat = [0, 0, 0, 1]): Body {
  const length = Math.sqrt(turn.reduce((sum, part) => sum + part * part, 0));
  return { type, position, rotation: turn.map((part) => part / length) as Quat, shapes, density: 1000, friction: 0.5 };
}

export function ground(halfWidth = 64): Body {
  return body('static', [0, -1, 0], [box(halfWidth, 1, halfWidth)]);
}

/** A floor with its top at y = 0, and four walls of 0.5 m around the given inner half sizes. */
export function bin(type: Body['type'], halfX: number, halfZ: number, height: number): Body {
  const wall = 0.25;
  const halfY = height / 2;
  const shapes = [
    box(halfX + 2 * wall, wall, halfZ + 2 * wall, [0, -wall, 0]),
    box(wall, halfY, halfZ + 2 * wall, [halfX + wall, halfY, 0]),
    box(wall, halfY, halfZ + 2 * wall, [-halfX - wall, halfY, 0]),
    box(halfX, halfY, wall, [0, halfY, halfZ + wall]),
    box(halfX, halfY, wall, [0, halfY, -halfZ - wall]),
  ];
  return body(type, [0, 0, 0], shapes);
}

interface Drop {
  readonly count: number;
  readonly columns: number;
  readonly rows: number;
  readonly pitch: number;
  readonly seed: number;
  /** Taken in turn. */
  readonly shapes: Shape[];
  /** The height of the lowest layer. */
  readonly bottom?: number;
}

/** Randomly turned bodies on a jittered grid, in layers from the bottom up. */
export function drop({ count, columns, rows, pitch, seed, shapes, bottom = 0.5 }: Drop): Body[] {
  const int = randomIntegers(seed);
  return Array.from({ length: count }, (_, index) => {
    const x = ((index % columns) - (columns - 1) / 2) * pitch + int(-4, 4) / 256;
    const z = ((Math.floor(index / columns) % rows) - (rows - 1) / 2) * pitch + int(-4, 4) / 256;
    const y = bottom + Math.floor(index / (columns * rows)) * pitch;
    const turn: Quat = [int(-64, 64), int(-64, 64), int(-64, 64), int(1, 64)];
    return body('dynamic', [x, y, z], [shapes[index % shapes.length]], turn);
  });
}
