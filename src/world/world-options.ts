// The options of a world, and the state that a new one starts with.
import { WORLD, WORLD_ROW } from '../engine/tables.js';
import type { Real } from '../fixed/public/types.js';
import { SETTINGS, SETTINGS_ROW } from '../mergesplit/state.js';
import type { Clock } from '../state/table.js';
import type { MergeOption } from './body/options.js';
import { MERGE_OPTIONS, readGravity, readSubsteps } from './body/options.js';
import { Core } from './core.js';
import type { Vec3Like } from './input.js';
import { invalid, readBoolean, readChoice, readInteger, readOptions, readRounded, toFixed } from './input.js';
import { seedRandom } from './random.js';

/** When bodies merge by themselves, and when they split. */
export interface MergeSplitOptions {
  /** m/s. Bodies merge only while no point of one moves faster than this against the other. Default 0.02. */
  readonly velocityThreshold?: Real;
  /** m/s². The same for acceleration; also the change of load that lets cargo go. Default 0.1. */
  readonly accelerationThreshold?: Real;
  /** m/s. A contact that closes faster than this is an impact. Default 0.5. */
  readonly impactThreshold?: Real;
  /** The `merge` option of a dynamic or kinematic body that gives none. Default `'any'`. */
  readonly bodyDefault?: MergeOption;
}

/** Options of a `World`. */
export interface WorldOptions {
  /** m/s². Default [0, -9.81, 0]. */
  readonly gravity?: Vec3Like;
  /** Steps a second, an integer from 10 to 240. Default 60. */
  readonly tickRate?: number;
  /** For `world.random`. Default ''. */
  readonly seed?: string;
  /** Whether bodies at rest stop being simulated. Default true. */
  readonly sleep?: boolean;
  /** Whether bodies that move as one merge by themselves. Default false. */
  readonly mergeSplit?: boolean | MergeSplitOptions;
  /** The fewest sub-steps in a tick, up to 256. The solver may choose more. No ordinary scene needs it. Default 0. */
  readonly minSubsteps?: number;
  /** Checks for overflow and broken invariants. It is slower, and gives the same results. Default false. */
  readonly checked?: boolean;
}

const WORLD_KEYS = ['gravity', 'tickRate', 'seed', 'sleep', 'mergeSplit', 'minSubsteps', 'checked'];
const MERGE_KEYS = ['velocityThreshold', 'accelerationThreshold', 'impactThreshold', 'bodyDefault'];

export function createCore(options: unknown, clock: Clock): Core {
  const {
    gravity = [0, -9.81, 0],
    tickRate = 60,
    seed = '',
    sleep = true,
    mergeSplit = false,
    minSubsteps = 0,
  } = readOptions('World', options, WORLD_KEYS);
  const core = new Core(clock);
  const { world } = core.engine;
  if (typeof seed !== 'string') throw invalid('seed', seed, 'a string');
  world.add(1);
  world.data.set(readGravity('gravity', gravity).map(toFixed), WORLD_ROW + WORLD.gravity);
  world.data[WORLD_ROW + WORLD.tickRate] = readInteger('tickRate', tickRate, 10, 240);
  world.data[WORLD_ROW + WORLD.sleep] = readBoolean('sleep', sleep) ? 1 : 0;
  world.data[WORLD_ROW + WORLD.minSubsteps] = readSubsteps('minSubsteps', minSubsteps);
  seedRandom(core.engine, seed);
  setUpMerging(core, mergeSplit);
  return core;
}

function setUpMerging({ merging: { settings } }: Core, options: unknown): void {
  if (typeof options !== 'boolean' && typeof options !== 'object')
    throw invalid('mergeSplit', options, 'true, false or an object');
  const {
    velocityThreshold = 0.02,
    accelerationThreshold = 0.1,
    impactThreshold = 0.5,
    bodyDefault = 'any',
  } = typeof options === 'boolean' ? {} : readOptions('mergeSplit', options, MERGE_KEYS);
  const set = (column: number, value: number): void => settings.set(SETTINGS_ROW, column, value);
  settings.add(1);
  set(SETTINGS.isEnabled, options === false ? 0 : 1);
  set(SETTINGS.velocityThreshold, toFixed(readRounded('mergeSplit.velocityThreshold', velocityThreshold, 0, 400)));
  set(
    SETTINGS.accelerationThreshold,
    toFixed(readRounded('mergeSplit.accelerationThreshold', accelerationThreshold, 0, 10_000)),
  );
  set(SETTINGS.impactThreshold, toFixed(readRounded('mergeSplit.impactThreshold', impactThreshold, 0, 1000)));
  set(SETTINGS.bodyDefault, MERGE_OPTIONS.indexOf(readChoice('mergeSplit.bodyDefault', bodyDefault, MERGE_OPTIONS)));
}
