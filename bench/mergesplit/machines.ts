// The three scenes, each driven by its script in three ways.
import type { Driver } from '../../src/scenes/driver.js';
import { haul, haulDriver } from '../../src/scenes/haul.js';
import { quarry } from '../../src/scenes/quarry.js';
import { quarryDriver } from '../../src/scenes/quarry-driver.js';
import { tractor, tractorDriver } from '../../src/scenes/tractor.js';
import { percent } from '../figures.js';
import { type Figure, meanOf, printRuns } from './report.js';
import { Run, type Sample, type Scene, type Settings, WAYS, type Way } from './run.js';

interface Course<State> {
  readonly scene: Scene<State>;
  readonly rocks: number;
  driver(start: number): Driver<State>;
  /** How long each way is driven. One that keeps every rock awake costs much the same all along, so it stops early. */
  readonly ticks: Record<Way, number>;
  /** Which ticks count. Default all. */
  counts?(run: Run<State>): boolean;
}

function drive<State>(course: Course<State>, settings: Settings): Record<Way, Sample[][]> {
  const ways = Object.keys(WAYS) as Way[];
  const runs: Record<Way, Sample[][]> = { merging: [], 'sleep only': [], neither: [] };
  for (const seed of settings.seeds) {
    const settled = new Run(course.scene, seed, settings.count(course.rocks)).settle();
    for (const way of ways) {
      const run = settled.fork(way);
      const driver = course.driver(run.world.tick);
      const samples: Sample[] = [];
      for (let tick = 0; tick < Math.min(course.ticks[way], settings.mostTicks); tick++) {
        const sample = run.step(driver(run.world as never, run.state));
        if (way === 'neither' || (course.counts?.(run) ?? true)) samples.push(sample);
      }
      runs[way].push(samples);
    }
  }
  for (const way of ways) printRuns(`${course.scene.name}, ${way}`, runs[way]);
  return runs;
}

function speedUp(runs: Record<Way, Sample[][]>): number {
  return meanOf(runs['sleep only'].flat(), 'step') / meanOf(runs.merging.flat(), 'step');
}

/** Merging drives a whole lap. */
export function measureHaul(settings: Settings): Figure[] {
  const ticks = { merging: 3900, 'sleep only': 180, neither: 30 };
  const counts = ({ world, state }: Run<ReturnType<typeof haul.setup>>): boolean => {
    const { x = 0, z = 0 } = world.getBody(state.truck.chassis)?.velocity ?? {};
    return Math.hypot(x, z) > 0.1;
  };
  const ratio = speedUp(drive({ scene: haul, rocks: 1000, driver: haulDriver, ticks, counts }, settings));
  const name = 'haul, driving, against sleep only';
  return [{ name, measured: `${ratio.toFixed(1)}×`, target: 'at least 10× faster', passes: ratio >= 10 }];
}

/** The first lane, from when the blade meets the rocks. */
export function measureTractor(settings: Settings): Figure[] {
  const ticks = { merging: 540, 'sleep only': 540, neither: 20 };
  const counts = ({ world, state }: Run<ReturnType<typeof tractor.setup>>): boolean =>
    (world.getJoint(state.arms)?.bodyB.position.x ?? 0) > 0;
  const runs = drive({ scene: tractor, rocks: 2000, driver: tractorDriver, ticks, counts }, settings);
  const [merged, ratio] = [meanOf(runs.merging.flat(), 'merged'), speedUp(runs)];
  return [
    {
      name: 'tractor, merged while it pushes',
      measured: percent(merged),
      target: 'at least 85%',
      passes: merged >= 0.85,
    },
    {
      name: 'tractor, against sleep only',
      measured: `${ratio.toFixed(2)}×`,
      target: 'never slower',
      passes: ratio >= 1,
    },
  ];
}

/** One scoop, the drive and the tip. No figure is set for it. */
export function measureQuarry(settings: Settings): Figure[] {
  const ticks = { merging: 3100, 'sleep only': 3100, neither: 30 };
  drive({ scene: quarry, rocks: 600, driver: (start) => quarryDriver(start, 1), ticks }, settings);
  return [];
}
