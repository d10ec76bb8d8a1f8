// What merging does to a load of rocks on the dump truck.
import { math, type ReadonlyBody } from 'cairn-physics';
import { isOnBed, LOAD_ROCK_SIZE } from '../../src/scenes/dump-truck.js';
import { haul } from '../../src/scenes/haul.js';
import { addRock } from '../../src/scenes/rubble.js';
import { type Figure, mean, meanOf, percent, printRuns } from './report.js';
import { Run, type Sample, type Settings } from './run.js';

type TruckRun = Run<ReturnType<typeof haul.setup>>;

const [REST_TICKS, DROPPING_TICKS, TICKS_A_DROP, PULLING_TICKS] = [300, 480, 30, 90];
/** m above the bed's floor: the height of a loader's bucket. */
const DROP_HEIGHT = 1.8;

const bodyOf = ({ world }: TruckRun, id: number): ReadonlyBody => world.getBody(id) as ReadonlyBody;

/** Steps, and gives the farthest in m that a rock which merged or split went beyond what its velocities explain. */
function watchJumps(run: TruckRun, step: () => void): number {
  const before = new Map(run.rocks.map(({ id, centerOfMass, velocity }) => [id, { centerOfMass, velocity }]));
  step();
  let worst = 0;
  for (const event of run.world.events) {
    const old = 'child' in event && before.get(event.child);
    if (!old) continue;
    const { centerOfMass, velocity } = bodyOf(run, event.child);
    const halfTick = 0.5 / run.world.tickRate;
    const expected = math.add(old.centerOfMass, math.scale(math.add(old.velocity, velocity), halfTick));
    // The velocity may have changed at any time in the tick.
    worst = Math.max(worst, math.distance(centerOfMass, expected) - math.distance(old.velocity, velocity) * halfTick);
  }
  return worst;
}

function dropRocks(run: TruckRun): { samples: Sample[]; jump: number } {
  const bed = bodyOf(run, run.state.truck.bed);
  run.edit = (world) => {
    if (world.tick % TICKS_A_DROP !== 0) return;
    const place = [3 * (world.random.next() - 0.5), DROP_HEIGHT, 2 * (world.random.next() - 0.5)];
    addRock(world as never, LOAD_ROCK_SIZE, math.add(bed.position, place));
  };
  const samples: Sample[] = [];
  const jumps = Array.from({ length: DROPPING_TICKS }, () => watchJumps(run, () => samples.push(run.step())));
  return { samples, jump: Math.max(...jumps) };
}

export function measureDrops({ seeds, count }: Settings): Figure[] {
  const results = seeds.map((seed) => {
    const run = new Run(haul, seed, count(500)).settle().fork('merging');
    const resting = Array.from({ length: REST_TICKS }, () => run.step());
    return { resting, ...dropRocks(run) };
  });
  const [resting, dropping] = [results.map((result) => result.resting), results.map((result) => result.samples)];
  printRuns('load at rest', resting);
  printRuns('rocks dropped on it', dropping);
  const merged = meanOf(dropping.flat(), 'merged');
  const jump = 1000 * Math.max(...results.map((result) => result.jump));
  const flickers = resting.flat().flatMap(({ splits }) => splits).length;
  const restingMerged = meanOf(resting.flat(), 'merged');
  return [
    {
      name: 'rocks dropped on a load, merged',
      measured: percent(merged),
      target: 'at least 70%',
      passes: merged >= 0.7,
    },
    { name: 'jump at a merge or split', measured: `${jump.toFixed(3)} mm`, target: 'at most 1 mm', passes: jump <= 1 },
    {
      name: 'flicker in a resting pile',
      measured: `${flickers} splits, ${percent(restingMerged)} merged`,
      target: 'none',
      passes: flickers === 0 && restingMerged > 0,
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
  const compare = (name: string, key: keyof typeof on, unit: string, target: string, allowed: number): Figure => ({
    name,
    measured: `${on[key].toFixed(2)} against ${off[key].toFixed(2)}${unit}, from ${percent(on.merged)} merged`,
    target,
    passes: on.merged > 0 && Math.abs(on[key] - off[key]) <= allowed,
  });
  return [
    compare('suspension sag', 'sag', ' mm', 'within 2%', 0.02 * off.sag),
    compare('acceleration under load', 'acceleration', ' m/s²', 'within 2%', 0.02 * off.acceleration),
    compare('tip angle at which half has left', 'tip', '°', 'within 3°', 3),
  ];
}
