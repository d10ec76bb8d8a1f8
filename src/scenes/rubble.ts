// Broken stone: irregular hulls, stacked loosely so that they fall into a pile.
import { readInteger, readOptions, type Vec3Like } from '../world/input.js';
import { math } from '../world/math.js';
import type { World } from '../world/world.js';
import { randomRotation } from './parts.js';

/** The `config` of a scene with rubble. */
export type RubbleConfig = { readonly rocks?: number } | undefined;

/** Where rubble starts, in m. */
export interface Stack {
  /** The middle of its base. */
  readonly base: Vec3Like;
  /** Along X and along Z. */
  readonly length: number;
  readonly width: number;
  /** The most that a rock measures. */
  readonly rockSize: number;
}

const MAX_ROCKS = 10_000;
const POINTS_A_ROCK = 14;
const GRANITE = { density: 2650, friction: 0.7 };

export function rockCount(config: RubbleConfig, usual: number): number {
  const { rocks = usual } = readOptions('config', config ?? {}, ['rocks']);
  return readInteger('config.rocks', rocks, 0, MAX_ROCKS);
}

/** A rock with a shape of its own, that fits in a ball `size` across. Gives its id. */
export function addRock(world: World, size: number, position: Vec3Like): number {
  const between = (least: number, most: number): number => least + (most - least) * world.random.next();
  const radius = between(0.4, 0.5) * size;
  const radii = [radius, radius * between(0.6, 0.9), radius * between(0.75, 1)];
  // A jittered spiral leaves no side of the ellipsoid bare, so no rock is a sliver.
  const points = Array.from({ length: POINTS_A_ROCK }, (_, index) => {
    const height = (2 * (index + world.random.next())) / POINTS_A_ROCK - 1;
    const [ring, angle] = [math.sqrt(1 - height * height), 2.4 * index + between(-0.6, 0.6)];
    const direction = [ring * math.cos(angle), height, ring * math.sin(angle)];
    // To a 1,024th of a metre, which keeps a recording small.
    return direction.map((part, axis) => Math.floor(part * radii[axis] * 1024) / 1024);
  }).flat();
  return world.createBody({ shape: { type: 'hull', points }, position, rotation: randomRotation(world), ...GRANITE })
    .id;
}

/** Stacks rocks like cannonballs, as close as they can be without touching. */
export function stackRocks(world: World, count: number, { base, length, width, rockSize }: Stack): void {
  for (let layer = 0, left = count; left > 0; layer++) {
    const [columns, rows] = [length, width].map((side) => Math.floor(side / rockSize) - (layer % 2));
    for (let place = 0; place < columns * rows && left > 0; place++, left--) {
      const [x, z] = [Math.floor(place / rows) - (columns - 1) / 2, (place % rows) - (rows - 1) / 2];
      addRock(world, rockSize, math.add(base, math.scale([x, 0.5 + layer * 0.71, z], rockSize)));
    }
  }
}
