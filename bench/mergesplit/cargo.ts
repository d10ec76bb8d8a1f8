// What merging does to a load of rocks on the dump truck.
import { math, type ReadonlyBody, World } from 'cairn-physics';
import { isOnBed, LOAD_ROCK_SIZE } from '../../src/scenes/dump-truck.js';
import { haul } from '../../src/scenes/haul.js';
import { addRock } from '../../src/scenes/rubble.js';
import { mean, percent } from '../figures.js';
import { type Figure, meanOf, printRuns } from './report.js';
import { Run, type Sample, type Settings } from './run.js';

type TruckRun = Run<ReturnType<typeof haul.setup>>;

const [REST_TICKS, REMERGING_TICKS, DROPPING_TICKS, TICKS_A_DROP, PULLING_TICKS] = [300, 60, 480, 30, 90];
/** m above the bed's floor: the height of a loader's bucket. */
const DROP_HEIGHT = 1.8;
/** m/s: the default `impactThreshold`. */
const IMPACT_SPEED = 0.5;

const bodyOf = ({ world }: TruckRun, id: number): ReadonlyBody => world.getBody(id) as ReadonlyBody;

/** m: the farthest that a rock ended a tick in which it merged or split from where it would have with merging off. */
interface Strays {
  /** In a tick with an impact, which may move a rock by centimetres; and in any other. */
  struck: number;
  quiet: number;
}

/** `twin` repeats the tick from `before`, with merging off. */
function noteStrays(strays: Strays, run: TruckRun, twin: World, before: Uint8Array): void {
  const events = run.world.events.filter((event) => 'child' in event);
  if (events.length === 0) return;
  twin.restore(before);
  twin.mergeSplit.setEnabled(false);
  twin.step();
  const isStruck = twin.events.some((event) => event.type === 'contactStart' && event.speed > IMPACT_SPEED);
  const kind = isStruck || events.some((event) => 'reason' in event && event.reason === 'impact') ? 'struck' : 'quiet';
  for (const { child } of events) {
    const unmerged = twin.getBody(child) as ReadonlyBody;
    strays[kind] = Math.max(strays[kind], math.distance(bodyOf(run, child).position, unmerged.position));
  }
}

function dropRocks(run: TruckRun, strays: Strays): Sample[] {
  const bed = bodyOf(run, run.state.truck.bed);
  const twin = World.fromSnapshot(run.world.snapshot());
  let before: Uint8Array;
  run.edit = (world) => {
    if (world.tick % TICKS_A_DROP === 0) {
      const place = [3 * (world.random.next() - 0.5), DROP_HEIGHT, 2 * (world.random.next() - 0.5)];
      addRock(world as never, LOAD_ROCK_SIZE, math.add(bed.position, place));
    }
    before = world.snapshot();
  };
  return Array.from({ length: DROPPING_TICKS }, () => {
    const sample = run.step();
    noteStrays(strays, run, twin, before);
    return sample;
  });
}

/** m: the farthest that a rock of a resting load moves in one tick, while all are freed and merge again. */
function largestJump(run: TruckRun): number {
  const freedAt = run.world.tick;
  let largest = 0;
  run.edit = (world) => world.mergeSplit.setEnabled(world.tick > freedAt);
  for (let tick = 0; tick < REMERGING_TICKS; tick++) {
    const before = run.rocks.map(({ position }) => position);
    run.step();
    largest = Math.max(largest, ...run.rocks.map(({ position }, index) => math.distance(position, before[index])));
  }
  return run.merged > 0.9 ? largest : Number.NaN;
}

export function measureDrops({ seeds, count }: Settings): Figure[] {
  const strays: Strays = { struck: 0, quiet: 0 };
  const results = seeds.map((seed) => {
    const run = new Run(haul, seed, count(500)).settle().fork('merging');
    const resting = Array.from({ length: REST_TICKS }, () => run.step());
    return { resting, jump: largestJump(run), samples: dropRocks(run, strays) };
  });
  const [resting, dropping] = [results.map((result) => result.resting), results.map((result) => result.samples)];
  printRuns('load at rest', resting);
  printRuns('rocks dropped on it', dropping);
  const [quiet, struck] = [strays.quiet, strays.struck].map((distance) => `${(1000 * distance).toFixed(1)} mm`);
  console.log(`  A rock that merged or split left its unmerged path by up to ${quiet}, or ${struck} in an impact.`);
  const merged = meanOf(dropping.flat(), 'merged');
  const jump = 1000 * Math.max(...results.map((result) => result.jump));
  const flickers = resting.flat().flatMap(({ splits }) => splits).length;
  const restingMerged = meanOf(resting.flat(), 'merged');
  return [
    {
      name: 'rocks dropped on a load, merged',
      measured: percent(merged),
    },
    { name: 'jump at a merge or split', measured: `${jump.toFixed(2)} mm` },
    {
      name: 'flicker in a resting pile',
      measured: `${flickers} splits, ${percent(restingMerged)} merged`,
    },
  ];
}

/** m: how far the springs are pressed in. */
function sagOf({ world, state }: TruckRun): number {
  return mean(state.truck.wheels.map((id) => world.getJoint(id)?.position ?? Number.NaN));
}

/** m/s², at full throttle from rest. */
function accelerationOf(run: TruckRun): number {
  for (let tick = 0; tick < PULLING_TICKS; tick++) run.step([{ throttle: 1 }]);
  return (bodyOf(run, run.state.truck.chassis).velocity.x * run.world.tickRate) / PULLING_TICKS;
}

/** Degrees. It is NaN if half the load never leaves. */
function tipAngleOf(run: TruckRun): number {
  const bed = bodyOf(run, run.state.truck.bed);
  for (let tick = 0; tick < 720; tick++) {
    run.step([{ brake: true, lift: 1 }]);
    if (2 * run.rocks.filter((rock) => isOnBed(bed as never, rock as never)).length > run.rocks.length) continue;
    return ((run.world.getJoint(run.state.truck.hoist)?.position ?? Number.NaN) * 180) / Math.PI;
  }
  return Number.NaN;
}

export function measureFidelity({ seeds, count }: Settings): Figure[] {
  const settled = seeds.map((seed) => new Run(haul, seed, count(250)).settle());
  const [on, off] = (['merging', 'sleep only'] as const).map((way) => {
    const runs = settled.map((run) => run.fork(way));
    return {
      merged: mean(runs.map((run) => run.merged)),
      sag: 1000 * mean(runs.map(sagOf)),
      acceleration: mean(runs.map(accelerationOf)),
      tip: mean(settled.map((run) => tipAngleOf(run.fork(way)))),
    };
  });
  const compare = (name: string, key: keyof typeof on, unit: string): Figure => ({
    name,
    measured: `${on[key].toFixed(2)} against ${off[key].toFixed(2)}${unit}, from ${percent(on.merged)} merged`,
  });
  return [
    compare('suspension sag', 'sag', ' mm'),
    compare('acceleration under load', 'acceleration', ' m/s²'),
    compare('tip angle at which half has left', 'tip', '°'),
  ];
}
