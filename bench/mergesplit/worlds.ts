// The figures that need no vehicle.
import { type Body, math, World } from 'cairn-physics';
import { slab } from '../../src/scenes/parts.js';
import { stackRocks } from '../../src/scenes/rubble.js';
import { mean, percent } from '../figures.js';
import type { Figure } from './report.js';
import type { Settings } from './run.js';

function advance(world: World, ticks: number): void {
  for (let tick = 0; tick < ticks; tick++) world.step();
}

function mergedShare(bodies: readonly Body[]): number {
  return bodies.filter(({ isMerged }) => isMerged).length / bodies.length;
}

/** The median ms of each job. They take turns, so that a busy machine slows them alike. */
function timeInTurns(jobs: readonly (() => void)[], turns: number): number[] {
  const times = jobs.map((): number[] => []);
  for (let turn = 0; turn < turns; turn++) {
    jobs.forEach((job, index) => {
      const startedAt = performance.now();
      job();
      times[index].push(performance.now() - startedAt);
    });
  }
  return times.map((each) => each.sort((a, b) => a - b)[turns >> 1]);
}

function cratesOnMovingDeck(count: number): { world: World; crates: Body[] } {
  const world = new World({ mergeSplit: true });
  const [side, velocity] = [Math.ceil(Math.sqrt(count)), [5, 0, 0]];
  world.createBody({ type: 'kinematic', geometries: [slab([side, 0.5, side], [0, -0.5, 0])], velocity });
  const crates = Array.from({ length: count }, (_, index) => {
    const position = [(index % side) - side / 2, 0.25, Math.floor(index / side) - side / 2];
    return world.createBody({ shape: { type: 'box', halfExtents: [0.25, 0.25, 0.25] }, position, velocity });
  });
  advance(world, 90);
  return { world, crates };
}

export function measureSteady({ count }: Settings): Figure[] {
  const decks = [100, Math.max(count(10_000), 100)].map(cratesOnMovingDeck);
  const jobs = decks.map(({ world }) => () => {
    world.step();
    world.hash();
  });
  const [few, many] = timeInTurns(jobs, 3000);
  const merged = mergedShare(decks.flatMap(({ crates }) => crates));
  return [
    {
      name: `steady step with its hash, ${decks[1].crates.length} against 100`,
      measured: `${(many / few).toFixed(2)}× (${(1000 * many).toFixed(1)} µs), ${percent(merged)} merged`,
    },
  ];
}

/** Rocks in a square drum that turns too fast for any to lie still. */
function tumbler(seed: string, rocks: number, mergeSplit: boolean): World {
  const world = new World({ seed, mergeSplit });
  const geometries = [0, 1, 2].flatMap((axis) =>
    [-1.75, 1.75].map((place) => {
      const along = (value: number, others: number): number[] => [0, 1, 2].map((at) => (at === axis ? value : others));
      return slab(along(0.25, 2), along(place, 0));
    }),
  );
  world.createBody({ type: 'kinematic', geometries, angularVelocity: [0, 0, 1.2] });
  stackRocks(world as never, rocks, { base: [0, -1.4, 0], length: 2.8, width: 2.8, rockSize: 0.35 });
  advance(world, 60);
  return world;
}

export function measureOverhead({ seeds, count }: Settings): Figure[] {
  const shares: number[] = [];
  const ratios = seeds.map((seed) => {
    const worlds = [true, false].map((mergeSplit) => tumbler(seed, count(150), mergeSplit));
    const [on, off] = timeInTurns(
      worlds.map((world) => () => world.step()),
      240,
    );
    shares.push(mergedShare(worlds[0].bodies().slice(1)));
    return on / off;
  });
  const measured = `${percent(mean(ratios) - 1)} slower, ${percent(mean(shares))} merged at the end`;
  return [{ name: 'where nothing can merge', measured }];
}

/** A 2 t ball on a chain swings through a wall of 200 kg blocks. Its speed is read when it is well past. */
function wreck(seed: string, mergeSplit: boolean): { speed: number; merged: number } {
  const world = new World({ seed, mergeSplit });
  const ground = world.createBody({ type: 'static', geometries: [slab([50, 0.5, 50], [0, -0.5, 0])] });
  const blocks = Array.from({ length: 80 }, (_, index) => {
    const course = Math.floor(index / 10);
    const position = [0, 0.2 + 0.4 * course, 0.81 * ((index % 10) - 4.75 + (course % 2) / 2)];
    return world.createBody({ shape: { type: 'box', halfExtents: [0.15, 0.2, 0.4] }, position, mass: 200 });
  });
  advance(world, 180);
  const merged = mergedShare(blocks);
  const position = [-1.5, 1.2 + world.random.next(), world.random.next() - 0.5];
  const ball = world.createBody({ shape: { type: 'sphere', radius: 0.4 }, position, velocity: [8, 0, 0], mass: 2000 });
  world.createJoint({ type: 'distance', bodyA: ground, bodyB: ball, anchor: math.add(position, [0, 15, 0]) });
  advance(world, 36);
  return { speed: math.length(ball.velocity), merged };
}

export function measureWreck({ seeds }: Settings): Figure[] {
  const [on, off] = [true, false].map((mergeSplit) => seeds.map((seed) => wreck(seed, mergeSplit)));
  const [speedOn, speedOff] = [on, off].map((results) => mean(results.map(({ speed }) => speed)));
  const merged = mean(on.map((result) => result.merged));
  return [
    {
      name: 'speed of a wrecking ball past a wall',
      measured: `${speedOn.toFixed(2)} against ${speedOff.toFixed(2)} m/s, from ${percent(merged)} merged`,
    },
  ];
}
