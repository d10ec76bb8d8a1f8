import { mean, percentile } from '../../figures.js';
import { millisecondsOf, type Player } from './player.js';
import { distance, dynamicBodiesOf, type Quality, qualityOf } from './quality.js';

const ROLLBACK_TICKS = 8;
/** Enough to keep the state to go back to while the ticks after it are saved. */
const SLOTS = ROLLBACK_TICKS + 1;

export interface Timing {
  /** The mean of a step, or of a frame, after the warm-up; and the 99th percentile of the same. */
  readonly ms: number;
  readonly p99Ms: number;
  /** The warm-up included. */
  readonly slowestMs: number;
  /** How many were timed. */
  readonly count: number;
  readonly isCapped: boolean;
  readonly quality: Quality;
}

/** Why a run has no figures. */
export interface Missing {
  readonly missing: string;
}

function timingOf({ scene, sim, isCapped }: Player, times: number[], ticksEach = 1): Timing {
  // A run that was capped within its warm-up has nothing else to show.
  const warmUp = Math.ceil((scene.warmUpSteps ?? 0) / ticksEach);
  const warm = warmUp < times.length ? times.slice(warmUp) : times;
  return {
    ms: mean(warm),
    p99Ms: percentile(warm, 0.99),
    slowestMs: Math.max(...times),
    count: warm.length,
    isCapped,
    quality: qualityOf(scene, sim),
  };
}

export function timeSteps(player: Player): Timing {
  player.settle();
  return timingOf(player, player.play(player.scene.timedSteps));
}

export interface Rollback extends Timing {
  /** m: the farthest that any body ended from where the first run of the same ticks left it. */
  readonly mismatch: number;
}

/** Runs each 8 ticks of the scene twice: untimed, and then as a rollback frame. So frames cover every tick once. */
export function timeRollbacks(player: Player): Rollback | Missing {
  const { scene, sim } = player;
  const { slots } = sim;
  if (!slots) return { missing: 'cannot save its state' };
  const ticks = Math.min(ROLLBACK_TICKS, scene.timedSteps);
  const bodies = dynamicBodiesOf(scene);
  const frame = (): void => {
    player.tick -= ticks;
    slots.restore(player.tick % SLOTS);
    for (let tick = 0; tick < ticks; tick++) {
      player.step();
      slots.save(player.tick % SLOTS);
      sim.hash?.();
    }
  };
  player.settle();
  for (let slot = 0; slot < SLOTS; slot++) slots.save(slot);
  let mismatch = 0;
  const times = player.repeat(Math.floor(scene.timedSteps / ticks), () => {
    for (let tick = 0; tick < ticks; tick++) player.stepAndHash();
    const expected = bodies.map((body) => sim.position(body));
    const ms = millisecondsOf(frame);
    mismatch = Math.max(mismatch, ...bodies.map((body, index) => distance(sim.position(body), expected[index])));
    return ms;
  });
  return { ...timingOf(player, times, ticks), mismatch };
}

/** `ms` is the step alone. */
export interface Saving extends Timing {
  readonly checkpointMs: number;
  readonly hashMs: number;
}

/** Saves every tick over the oldest of a ring of checkpoints, as a session does. */
export function timeSaving(player: Player): Saving {
  const { scene, sim } = player;
  player.settle();
  const ticks = player.repeat(scene.timedSteps, () => [
    millisecondsOf(() => player.step()),
    millisecondsOf(() => sim.slots?.save(player.tick % SLOTS)),
    millisecondsOf(() => sim.hash?.()),
  ]);
  const [steps, checkpoints, hashes] = [0, 1, 2].map((part) => ticks.map((tick) => tick[part]));
  const timing = timingOf(player, steps);
  return { ...timing, checkpointMs: mean(checkpoints.slice(-timing.count)), hashMs: mean(hashes.slice(-timing.count)) };
}
