// These measures read V8's heap, so they need Node.
import { mean } from '../../figures.js';
import { bytesAllocatedBy, bytesInUse } from '../../heap.js';
import { widePile } from '../scenes/heaps.js';
import type { Scene } from '../scenes/scene.js';
import { rest } from '../scenes/stacks.js';
import { middleOf, type Player } from './player.js';
import { dynamicBodiesOf, type Quality, qualityOf } from './quality.js';
import { type Timing, timeSteps } from './time.js';

type Start = (scene: Scene) => Player;

const SMALL_WORLDS_A_SIDE = 5;

export interface Sized extends Timing {
  readonly bodies: number;
  readonly bytes: number;
}

export interface Growth {
  readonly small: Sized;
  readonly large: Sized;
}

/** The same pile at two widths, one with ten times the bodies of the other. */
export function measureGrowth(start: Start, isShort: boolean): Growth {
  // Worlds are kept, so that none is collected while a later one is weighed.
  const players: Player[] = [];
  const measure = (scene: Scene): Sized => {
    const before = bytesInUse();
    const player = start(scene);
    players.push(player);
    const timing = timeSteps(player);
    return { ...timing, bodies: dynamicBodiesOf(scene).length, bytes: bytesInUse() - before };
  };
  const [small, large] = isShort ? [widePile(5, 2), widePile(10, 10)] : [widePile(10, 10), widePile(40, 25)];
  // Compiling would otherwise be charged to the small world, and hide the growth.
  measure(small);
  // One small world is over in half a second, which would measure the machine's spell more than the world.
  const measureSmall = (): Sized[] => Array.from({ length: isShort ? 1 : SMALL_WORLDS_A_SIDE }, () => measure(small));
  const [before, grown, after] = [measureSmall(), measure(large), measureSmall()];
  return { small: { ...before[0], ms: mean([...before, ...after].map(({ ms }) => ms)) }, large: grown };
}

export interface Resting {
  readonly bodies: number;
  readonly bytes: number;
  /** The most that the whole process ever held. */
  readonly peakBytes: number;
  readonly quality: Quality;
}

/** Weighs 100,000 bodies once none is awake. */
export function measureResting(start: Start, isShort: boolean): Resting {
  const scene = isShort ? rest(20, 10) : rest(200, 100);
  const bodies = dynamicBodiesOf(scene);
  const before = bytesInUse();
  const player = start(scene);
  player.repeat(player.scene.settleSteps, () => {
    if (bodies.some((body) => player.sim.isAwake(body))) player.stepAndHash();
  });
  const bytes = bytesInUse() - before;
  const peakBytes = 1024 * process.resourceUsage().maxRSS;
  return { bodies: bodies.length, bytes, peakBytes, quality: qualityOf(scene, player.sim) };
}

/** Bytes a step. */
export interface Garbage {
  /** At the scene's end. What runs only once a step is still interpreted then, and the interpreter boxes numbers. */
  readonly early: number;
  /** Once the runtime has compiled all of a step. */
  readonly warm: number;
}

/** The median of 11 batches of 10 steps with no hash, which is a new string each time. */
function sampleGarbage({ sim }: Player): number {
  const [batches, steps] = [11, 10];
  const sample = (count: number): number => {
    const work = (): void => {
      for (let step = 0; step < count; step++) sim.step();
    };
    return middleOf(
      Array.from({ length: batches }, () => bytesAllocatedBy(work)),
      Number,
    );
  };
  return Math.max(0, sample(steps) - sample(0)) / steps;
}

export function measureGarbage(start: Start, scene: Scene, isShort: boolean): Garbage {
  const [bodyCount, warmingSteps] = [24, isShort ? 10 : 30_000];
  const player = start(scene);
  player.settle();
  player.play(player.scene.timedSteps);
  const early = sampleGarbage(player);
  // A corner of the scene runs the same code in far less time.
  const joints = scene.joints?.filter(({ a, b }) => Math.max(a, b) < bodyCount);
  const corner = start({ ...scene, bodies: scene.bodies.slice(0, bodyCount), joints });
  corner.settle();
  corner.play(corner.scene.timedSteps);
  for (let step = 0; step < warmingSteps; step++) corner.sim.step();
  return { early, warm: sampleGarbage(player) };
}
