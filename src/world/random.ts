// The world's random generator: seedrandom's Tyche-i, with its four words of state in the world's table.
import tychei from 'seedrandom/lib/tychei.js';
import type { Engine } from '../engine/engine.js';
import { WORLD, WORLD_ROW } from '../engine/tables.js';

type Generator = ReturnType<typeof tychei>;

function storeState({ world }: Engine, generator: Generator): void {
  const { a, b, c, d } = generator.state();
  world.edit(WORLD_ROW).set([a | 0, b | 0, c | 0, d | 0], WORLD_ROW + WORLD.random);
}

export function seedRandom(engine: Engine, seed: string): void {
  storeState(engine, tychei(`world:${seed}`, { state: true }));
}

/** An integer from 0 to 2^32 − 1. */
export function drawWord(engine: Engine): number {
  const [a, b, c, d] = engine.world.data.subarray(WORLD_ROW + WORLD.random);
  const generator = tychei('', { state: { a, b, c, d } });
  const word = generator.int32() >>> 0;
  storeState(engine, generator);
  return word;
}
