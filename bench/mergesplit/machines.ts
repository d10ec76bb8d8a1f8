// Machines that work through rocks. Each is driven by its script with merging, and with sleep alone.
import { math, type Vec3 } from 'cairn-physics';
import type { Driver } from '../../src/scenes/driver.js';
import { haul, haulDriver } from '../../src/scenes/haul.js';
import { quarry } from '../../src/scenes/quarry.js';
import { quarryDriver } from '../../src/scenes/quarry-driver.js';
import { tractor, tractorDriver } from '../../src/scenes/tractor.js';
import { mean, percent } from '../figures.js';
import { blade } from './blade.js';
import { type Figure, meanOf, printRuns } from './report.js';
import { Run, type Sample, type Scene, type Settings, WAYS, type Way } from './run.js';

interface Course<State> {
  readonly scene: Scene<State>;
  readonly rocks: number;
  readonly ticks: number;
  driver(start: number): Driver<State>;
  /** The body whose way is measured. */
  machineOf(run: Run<State>): number;
}

interface Drive {
  readonly samples: Sample[];
  /** Rocks that ended over 5 cm from where they began, and how far the machine got, in m. */
  readonly moved: number;
  readonly reached: number;
}

/** The ticks of a rollback. */
const FRAME_TICKS = 8;

function drive<State>(course: Course<State>, run: Run<State>, ticks: number): Drive {
  const driver = course.driver(run.world.tick);
  const machine = run.world.getBody(course.machineOf(run)) as { position: Vec3 };
  const [starts, origin] = [run.rocks.map(({ position }) => position), machine.position];
  let reached = 0;
  const samples = Array.from({ length: ticks }, () => {
    const sample = run.step(driver(run.world as never, run.state));
    reached = Math.max(reached, machine.position.x - origin.x);
    return sample;
  });
  const moved = run.rocks.filter(({ position }, index) => math.distance(position, starts[index]) > 0.05).length;
  return { samples, moved, reached };
}

/** ms: the slowest run of ticks. */
function worstFrameOf({ samples }: Drive): number {
  const frames = samples.map((_, start) => samples.slice(start, start + FRAME_TICKS));
  return Math.max(...frames.map((frame) => frame.reduce((sum, { step }) => sum + step, 0)));
}

function measure<State>(course: Course<State>, settings: Settings): Figure[] {
  const drives: Record<Way, Drive[]> = { merging: [], 'sleep only': [] };
  const ways = Object.keys(WAYS) as Way[];
  for (const seed of settings.seeds) {
    const settled = new Run(course.scene, seed, settings.count(course.rocks)).settle();
    for (const way of ways)
      drives[way].push(drive(course, settled.fork(way), Math.min(course.ticks, settings.mostTicks)));
  }
  const { name } = course.scene;
  for (const way of ways)
    printRuns(
      `${name}, ${way}`,
      drives[way].map(({ samples }) => samples),
    );
  const both = (of: (drive: Drive) => number): number[] => ways.map((way) => mean(drives[way].map(of)));
  const compare = (what: string, of: (drive: Drive) => number, digits: number): Figure => {
    const [on, off] = both(of);
    return {
      name: `${name}: ${what}`,
      measured: `${on.toFixed(digits)} against ${off.toFixed(digits)}, ${percent(on / off)}`,
    };
  };
  const [on, off] = both(({ samples }) => meanOf(samples, 'step'));
  return [
    { name: `${name}: speed against sleep only`, measured: `${(off / on).toFixed(1)}×` },
    compare(`ms in the worst ${FRAME_TICKS} steps`, worstFrameOf, 0),
    compare('rocks moved', ({ moved }) => moved, 0),
    compare('m reached', ({ reached }) => reached, 2),
  ];
}

/** Five metres. */
export function measureBlade(settings: Settings): Figure[] {
  const machineOf = ({ world, state }: Run<{ rail: number }>): number => world.getJoint(state.rail)?.bodyB.id ?? 0;
  return measure({ scene: blade, rocks: 3000, ticks: 375, driver: () => () => [{ throttle: 1 }], machineOf }, settings);
}

/** One lap. */
export function measureHaul(settings: Settings): Figure[] {
  const course = { scene: haul, rocks: 1000, ticks: 3900, driver: haulDriver };
  return measure({ ...course, machineOf: ({ state }) => state.truck.chassis }, settings);
}

/** The first lane. */
export function measureTractor(settings: Settings): Figure[] {
  const course = { scene: tractor, rocks: 10_000, ticks: 1080, driver: tractorDriver };
  return measure({ ...course, machineOf: ({ state }) => state.tractor.chassis }, settings);
}

/** One scoop, the drive and the tip. */
export function measureQuarry(settings: Settings): Figure[] {
  const course = { scene: quarry, rocks: 5000, ticks: 3100, driver: (start: number) => quarryDriver(start, 1) };
  return measure({ ...course, machineOf: ({ state }) => state.loader.chassis }, settings);
}
