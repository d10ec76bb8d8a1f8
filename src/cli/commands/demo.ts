import { readReplay, recordToFile } from '../../node/index.js';
import { Recorder, Replay, Simulation } from '../../replay/index.js';
import { CRUISING_SPEED, isLoadStill, truck } from '../../scenes/truck.js';
import { World } from '../../world/world.js';
import { EXIT, Progress, print, printJson, printTable } from '../terminal.js';

export interface DemoFlags {
  readonly seed: string;
  readonly out?: string;
  readonly force?: boolean;
  readonly json?: boolean;
}

const CRUISING_TICKS = 120;
/** The recording ends here even if a box still moves. */
const MAX_TICKS = 1800;
/** Each of these is one sample of a step's time. */
const BATCH_TICKS = 10;
const WARM_UP_BATCHES = 3;
const MIN_BATCHES = 9;
const TIMING_MILLISECONDS = 300;
const MAX_BATCHES = 1000;

export function demo({ seed, out, force, json }: DemoFlags): number {
  const simulation = new Simulation(truck, { seed });
  const recorder = out === undefined ? new Recorder(simulation) : recordToFile(simulation, out, { overwrite: !!force });
  const load = simulation.world.bodies().filter(({ type }) => type === 'dynamic');
  if (!json) print(`Dropping ${load.length} boxes on a truck, and driving off at ${CRUISING_SPEED} m/s.`);
  driveUntilCruising(simulation);
  recorder.stop();
  const replay = out === undefined ? Replay.parse(recorder.toBytes()) : readReplay(out);
  const progress = new Progress('Verifying', replay.ticks);
  const { ok, status, message } = replay.verify({ game: truck, onProgress: (ticks) => progress.show(ticks) });
  progress.clear();
  const merged = load.filter(({ isMerged }) => isMerged).length;
  const [on, off] = [true, false].map((isMerging) => timeStep(simulation.snapshot(), isMerging));
  const { ticks, hash } = replay;
  if (json) {
    const stepMilliseconds = { mergingOn: on, mergingOff: off };
    printJson({ ok, status, file: out, ticks, hash, bodies: load.length, merged, stepMilliseconds, speedup: off / on });
  } else {
    printTable([
      ['Recorded', out === undefined ? `${ticks} ticks` : `${ticks} ticks, to ${out}`],
      ['Verified', ok ? `ok: ${message}` : message],
      ['Hash', hash],
      ['Merged', `${merged} of ${load.length} boxes (${Math.floor((100 * merged) / load.length)}%) while cruising`],
      ['Merging on', `${on.toPrecision(3)} ms a step, with its hash`],
      ['Merging off', `${off.toPrecision(3)} ms a step, with its hash`],
      ['Gain', `${(off / on).toFixed(1)} times faster`],
    ]);
  }
  return ok ? EXIT.fine : EXIT.diverged;
}

/** Speeding up can topple a stack, so the time counts only once the load lies still. */
function driveUntilCruising(simulation: Simulation<{ speed: number }>): void {
  const progress = new Progress('Recording');
  for (let cruised = 0; cruised < CRUISING_TICKS && simulation.tick < MAX_TICKS; ) {
    simulation.step();
    if (simulation.state.speed === CRUISING_SPEED && isLoadStill(simulation.world, CRUISING_SPEED)) cruised++;
    progress.show(simulation.tick);
  }
  progress.clear();
}

/** Milliseconds for a step and its hash, as the truck cruises on. The median leaves out pauses of the machine. */
function timeStep(snapshot: Uint8Array, isMerging: boolean): number {
  const world = World.fromSnapshot(snapshot);
  if (!isMerging) world.mergeSplit.setEnabled(false);
  for (let batch = 0; batch < WARM_UP_BATCHES; batch++) timeBatch(world);
  const samples: number[] = [];
  const end = performance.now() + TIMING_MILLISECONDS;
  while (samples.length < MIN_BATCHES || (samples.length < MAX_BATCHES && performance.now() < end)) {
    samples.push(timeBatch(world));
  }
  return samples.sort((a, b) => a - b)[samples.length >> 1] / BATCH_TICKS;
}

function timeBatch(world: World): number {
  const start = performance.now();
  for (let tick = 0; tick < BATCH_TICKS; tick++) {
    world.step();
    world.hash();
  }
  return performance.now() - start;
}
