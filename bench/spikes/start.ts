import { small } from '../peers/scenes/heaps.js';

export async function measureStart(): Promise<Record<string, number[]>> {
  const scene = small();
  const start = performance.now();
  await import('cairn-physics');
  const loaded = performance.now();
  const sim = (await import('../peers/cairn.js')).create(scene);
  const made = performance.now();
  sim.step();
  sim.hash?.();
  return {
    'importing the library, which compiles its kernel': [loaded - start],
    'the first step and hash of `small`': [performance.now() - made],
  };
}
