// Measures what recording costs in the built package. Run it as `npm run bench:replay`.
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { defineGame, Recorder, Replay, Simulation, World } from 'cairn-physics';
import { Session, SimulatedNetwork } from 'cairn-physics/net';
import { readReplay, recordToFile } from 'cairn-physics/node';
import { Command } from 'commander';
import { cars, sticks } from '../../test/replay/cars.js';
import { figure } from '../figures.js';
import { bytesInUse } from '../heap.js';
import { printRow } from '../mergesplit/report.js';

const CRATES = 2000;
/** The crates are at rest well before this tick. */
const SETTLED = 200;
const RUNS = 3;
const CRATE = { type: 'box', halfExtents: [0.5, 0.5, 0.5] } as const;
const WIDTHS = [34, 12, 12, 12];

const { large } = new Command('bench:replay')
  .option('--large', 'also record and verify worlds at the limits, which takes minutes and 4 GB')
  .parse()
  .opts<{ large?: boolean }>();
const folder = mkdtempSync(join(tmpdir(), 'cairn-bench-'));
const path = join(folder, 'bench.cairn');

/** ms of CPU time, so that other programs do not count. */
function cpuTime(run: () => unknown): number {
  const start = process.cpuUsage();
  run();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000;
}

function addCrates(world: World, count: number): void {
  const side = Math.ceil(Math.sqrt(count));
  world.createBody({ type: 'static', shape: { type: 'box', halfExtents: [999, 0.5, 999] }, position: [0, -0.5, 0] });
  for (let at = 0; at < count; at++)
    world.createBody({ shape: CRATE, position: [2 * (at % side), 0.5, 2 * Math.floor(at / side)] });
}

function soloSession<State>(game: Parameters<typeof defineGame<State>>[0]): { session: Session; step(): void } {
  const network = new SimulatedNetwork();
  const session = new Session(game, { players: 1, localPlayer: 0, transport: network.transport(0) });
  const step = (): void => {
    for (const goal = session.confirmedTick + 1; session.confirmedTick < goal; session.update(network.now))
      network.advance(1000 / 60);
  };
  return { session, step };
}

/** The recording begins before the crates have settled, so its first keyframe finds every one of them changed. */
function measureKeyframes(): void {
  const withWorld = (attach: (world: World) => Recorder | undefined) => () => {
    const world = new World();
    const recorder = attach(world);
    addCrates(world, CRATES);
    return { step: () => world.step(), stop: () => recorder?.stop() };
  };
  const yard = defineGame({ name: 'yard', setup: (world) => addCrates(world, CRATES) ?? {}, update() {} });
  const cases: Record<string, () => { step(): void; stop?(): void }> = {
    'no recorder': withWorld(() => undefined),
    'in memory': withWorld((world) => new Recorder(world)),
    'to a file': withWorld((world) => recordToFile(world, path, { overwrite: true })),
    'a session': () => soloSession(yard),
  };
  printRow([`${CRATES} resting crates, CPU ms`, 'slowest tick', 'in any run', 'mean'], WIDTHS);
  for (const [name, start] of Object.entries(cases)) {
    const runs = Array.from({ length: RUNS }, () => {
      const { step, stop } = start();
      const times = Array.from({ length: 1900 }, () => cpuTime(step)).slice(SETTLED);
      stop?.();
      return times;
    });
    // CPU time includes the threads that compile and collect garbage. Those do not strike the same tick in each run.
    const least = runs[0].map((_, tick) => Math.min(...runs.map((times) => times[tick])));
    const mean = runs.flat().reduce((sum, time) => sum + time) / runs.flat().length;
    printRow([name, ...[Math.max(...least), Math.max(...runs.flat()), mean].map(figure)], WIDTHS);
  }
}

function measureSizes(): void {
  printRow(['A minute of four cars, kB', 'with calls', 'without', 'keyframes'], WIDTHS);
  for (const kind of ['smooth', 'random'] as const) {
    const simulation = new Simulation(cars, { players: 4 });
    const recorder = new Recorder(simulation);
    const nextInputs = sticks(kind, 4);
    while (simulation.tick < 3600) simulation.step(nextInputs());
    const files = [true, false].map((calls) => recorder.toBytes({ calls }));
    const sizes = files.map(({ length }) => figure(length / 1000));
    printRow([`${kind} sticks`, ...sizes, `${Replay.parse(files[1]).keyframes}`], WIDTHS);
  }
}

function measureLastTicks(): void {
  printRow(['replay({ lastTicks: 300 }), CPU ms', 'least of 5'], WIDTHS);
  const { session, step } = soloSession(cars);
  for (const minutes of [1, 4, 16]) {
    while (session.confirmedTick < 3600 * minutes) step();
    const times = Array.from({ length: 5 }, () => cpuTime(() => session.replay({ lastTicks: 300 })));
    printRow([`after ${minutes} min`, figure(Math.min(...times))], WIDTHS);
  }
}

/** A strip of 5,000 triangles, of which each `variant` is another. */
function addProp(world: World, variant: number): number {
  const vertices = Array.from({ length: 5002 }, (_, at) => [at / 64, (variant + (at % 7)) / 1024, at % 2]).flat();
  const indices = Array.from({ length: 5000 }, (_, at) => [at, at + 1, at + 2]).flat();
  const shape = { type: 'mesh', vertices, indices } as const;
  return world.createBody({ type: 'static', shape, position: [0, 9 * world.bodies().length, 0] }).id;
}

function measureLargeWorlds(): void {
  const repeat = (count: number, run: (index: number) => unknown): void => {
    for (let index = 0; index < count; index++) run(index);
  };
  const cases: Record<string, (world: World) => void> = {
    'one prop 750 times in a tick': (world) => repeat(750, () => addProp(world, 0)),
    '750 props in a tick': (world) => repeat(750, (index) => addProp(world, index)),
    '131,072 bodies in a tick': (world) => addCrates(world, 131_071),
    '1,200 props, one after another': (world) =>
      repeat(1200, (index) => {
        const id = addProp(world, index);
        world.step();
        world.removeBody(world.getBody(id) as never);
      }),
  };
  printRow(['To a keyframe, and verified', 'file MB', 'result', 'reader MB'], WIDTHS);
  for (const [name, build] of Object.entries(cases)) {
    ((world) => {
      const recorder = recordToFile(world, path, { overwrite: true, keyframeInterval: 2 });
      build(world);
      repeat(2, () => world.step());
      recorder.stop();
    })(new World());
    const before = bytesInUse();
    let most = before;
    const onProgress = (ticks: number): void => {
      if (ticks % 100 === 2) most = Math.max(most, bytesInUse());
    };
    const { status } = readReplay(path).verify({ onProgress });
    if (status !== 'ok') process.exitCode = 1;
    printRow([name, figure(statSync(path).size / 1e6), status, figure((most - before) / 1e6)], WIDTHS);
  }
}

try {
  for (const measure of [measureKeyframes, measureSizes, measureLastTicks, ...(large ? [measureLargeWorlds] : [])]) {
    measure();
    console.log();
  }
} finally {
  rmSync(folder, { recursive: true });
}
