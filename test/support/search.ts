import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** The options of `assertWorld` and `assertGame`. Set PROPERTY_EFFORT to search for that many times as long. */
export function searchOf(runs: number) {
  return {
    runs: Math.ceil(runs * Number(process.env.PROPERTY_EFFORT ?? 1)),
    seed: Number(process.env.PROPERTY_SEED ?? 1),
    maxShrinks: 400,
    folder: join(tmpdir(), 'cairn-failures'),
  };
}

/** Gives each run's world its own `create(world)`. */
export function perWorld(create) {
  const made = new WeakMap();
  return (world) => made.get(world) ?? made.set(world, create(world)).get(world);
}
