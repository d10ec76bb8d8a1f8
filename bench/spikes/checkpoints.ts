import { defineGame, World } from 'cairn-physics';
import { Session, SimulatedNetwork } from 'cairn-physics/net';
import { mean, percentile } from '../figures.js';
import { bytesInUse } from '../heap.js';
import { create } from '../peers/cairn.js';
import { millisecondsOf } from '../peers/measures/player.js';
import { pile, small } from '../peers/scenes/heaps.js';
import type { Scene } from '../peers/scenes/scene.js';

const SLOTS = 9;
const SIDE = 100;

/** A floor of tiles, and a ball for each player that never rests. */
function buildLevel(world: World, players: number): number[] {
  const tile = { type: 'box', halfExtents: [0.5, 0.5, 0.5] } as const;
  for (let index = 0; index < SIDE * SIDE; index++)
    world.createBody({ type: 'static', shape: tile, position: [index % SIDE, -0.5, Math.floor(index / SIDE)] });
  return Array.from(
    { length: 10 * players },
    (_, index) => world.createBody({ shape: { type: 'sphere', radius: 0.5 }, position: [50, 0.5, 30 + 2 * index] }).id,
  );
}

const level = defineGame({
  name: 'level',
  input: { push: 'axis' },
  setup: (world, { players }) => ({ balls: buildLevel(world, players) }),
  update(world, { balls }, inputs) {
    for (const [index, id] of balls.entries())
      world.getBody(id)?.setVelocity([1 + inputs[index % inputs.length].push, 0, 0]);
  },
});

function megabytesOf(make: () => unknown): number {
  const before = bytesInUse();
  const kept = [make()];
  return (bytesInUse() - before) / 1e6 / kept.length;
}

/** Ten seconds with a round trip of 100 ms, and input that is often mispredicted. */
function playMatch(): Session[] {
  const network = new SimulatedNetwork({ seed: 'bench', delay: 50, jitter: 10 });
  const sessions = [0, 1].map(
    (localPlayer) => new Session(level, { players: 2, localPlayer, transport: network.transport(localPlayer) }),
  );
  for (let frame = 0; frame < 600; frame++) {
    network.advance(1000 / 60);
    for (const session of sessions) session.update(network.now, { push: (frame >> 4) % 2 });
  }
  if (sessions.some(({ stats }) => stats.rollbacks === 0)) throw new Error('A session has not rolled back.');
  return sessions as Session[];
}

export function measureMemory(): Record<string, number[]> {
  const stepWorld = (): World => {
    const world = new World();
    buildLevel(world, 2);
    world.step();
    return world;
  };
  return { 'a world': [megabytesOf(stepWorld)], 'each session of a match': [megabytesOf(playMatch) / 2] };
}

/** Its time in ms, and the bytes by which the heap grew. */
function measure(run: () => void): number[] {
  const before = process.memoryUsage().heapUsed;
  const ms = millisecondsOf(run);
  return [ms, process.memoryUsage().heapUsed - before];
}

function timeSaving(scene: Scene, frames: number): number[] {
  const { step, hash, slots } = create(scene);
  if (!slots || !hash) throw new Error('The library cannot save its state.');
  const [saves, restores, hashes, garbage]: number[][] = [[], [], [], []];
  for (let tick = 0; tick < scene.settleSteps; tick++) step();
  for (let slot = 0; slot < SLOTS; slot++) slots.save(slot);
  for (let tick = 0; tick < frames * (SLOTS - 1); tick++) {
    step();
    const [, idleBytes] = measure(() => {});
    const [ms, bytes] = measure(() => slots.save(tick % SLOTS));
    saves.push(ms);
    garbage.push(bytes - idleBytes);
    hashes.push(millisecondsOf(hash));
    if (tick % (SLOTS - 1) === SLOTS - 2) restores.push(millisecondsOf(() => slots.restore((tick - 4) % SLOTS)));
  }
  const warmMean = (values: number[]): number => mean(values.slice(values.length / 2));
  return [...[saves, restores, hashes].map((times) => 1000 * warmMean(times)), percentile(garbage, 0.5)];
}

export function measureSaving(): Record<string, number[]> {
  return { '`small`': timeSaving(small(), 200), '`pile`': timeSaving(pile(), 12) };
}
