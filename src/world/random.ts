// The world's random generator: seedrandom's Tyche-i, with its four words of state in the world's table.
import tychei from 'seedrandom/lib/tychei.js';
import type { Engine } from '../engine/engine.js';
import { WORLD, WORLD_ROW } from '../engine/tables.js';
import type { Host } from './host.js';
import { readInteger } from './input.js';

/** Random numbers that are part of a world's state, and so the same on every peer. */
export interface Random {
  /** In [0, 1), in steps of 2^-32. */
  next(): number;
  /** An integer from `min` to `max`, both included, each equally likely. There may be up to 2^32 of them. */
  int(min: number, max: number): number;
}

const WORD_COUNT = 0x1_0000_0000;

type Generator = ReturnType<typeof tychei>;

function storeState({ world }: Engine, generator: Generator): void {
  const { a, b, c, d } = generator.state();
  world.edit(WORLD_ROW).set([a | 0, b | 0, c | 0, d | 0], WORLD_ROW + WORLD.random);
}

export function seedRandom(engine: Engine, seed: string): void {
  storeState(engine, tychei(`world:${seed}`, { state: true }));
}

/** Making a generator costs twenty draws, so the last one is used again while it is in the world's state. */
let last: Generator | undefined;

/** An integer from 0 to 2^32 − 1. */
export function drawWord(engine: Engine): number {
  const { data } = engine.world;
  const at = WORLD_ROW + WORLD.random;
  const state = { a: data[at], b: data[at + 1], c: data[at + 2], d: data[at + 3] };
  const known = last?.state();
  if (!last || known?.a !== state.a || known.b !== state.b || known.c !== state.c || known.d !== state.d)
    last = tychei('', { state });
  const word = last.int32() >>> 0;
  storeState(engine, last);
  return word;
}

/** Each draw is a command, so that a replay holds it. */
export function createRandom(host: Host): Random {
  const draw = (): number => host.run({ op: 'random' }) as number;
  return Object.freeze({
    next: (): number => draw() / WORD_COUNT,
    int(min: number, max: number): number {
      readInteger('min', min, Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
      const count = readInteger('max', max, min, Math.min(min + WORD_COUNT - 1, Number.MAX_SAFE_INTEGER)) - min + 1;
      // Rejection sampling: words past the last whole multiple of the count would favour the low values.
      let word = draw();
      while (word >= WORD_COUNT - (WORD_COUNT % count)) word = draw();
      return min + (word % count);
    },
  });
}
