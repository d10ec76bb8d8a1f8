// Hides the jump that a rollback causes. It works in floats, on what is drawn, and the simulation never sees it.
import type { Real } from '../../fixed/public/types.js';
import type { Simulation } from '../../replay/simulation.js';
import { grown } from '../../state/arrays.js';
import type { PoseBuffer } from '../../world/body/read-poses.js';
import { readNumber, readOptions } from '../../world/input.js';
import type { ReadonlyWorld } from '../../world/world.js';

/** Options of `session.readPoses`. */
export interface PoseOptions {
  /** Seconds over which a rollback's correction fades, up to 10. Default 0: it shows at once. */
  readonly smoothing?: Real;
}

const MAX_SMOOTHING = 10;
/** A pose is x, y, z, and then its rotation's x, y, z, w. */
const [POSE_WIDTH, ROTATION, W] = [7, 3, 6];
const IDENTITY = [0, 0, 0, 0, 0, 0, 1];

/** A body as it was last drawn: at `pose`, moved and turned by `offset`. */
class Drawn {
  tick = 0;
  alpha = 0;
  /** ms. */
  time = 0;
  /** Seconds for which the offset has faded since it last grew; Infinity if there is none. */
  age = Number.POSITIVE_INFINITY;
  readonly pose = [...IDENTITY];
  readonly offset = [...IDENTITY];
}

const pose = [...IDENTITY];
const oneId = [0];

/** @internal */
export class Smoother {
  private readonly world: ReadonlyWorld;
  private readonly drawn = new Map<number, Drawn>();
  private latestDrawnTick = -1;
  private now = 0;
  private exact = new Float64Array(0);
  private checkedOptions: object = {};

  constructor(simulation: Pick<Simulation, 'world' | 'observers'>) {
    this.world = simulation.world;
    simulation.observers.add({ stepped: () => this.noteCorrections(), restored: () => this.noteCorrections() });
  }

  /** Call it at the end of each update, with its time in ms and the bodies that it removed. */
  advance(now: number, removed: readonly number[]): void {
    this.now = now;
    for (const id of removed) this.drawn.delete(id);
  }

  readPoses(ids: ArrayLike<number>, out: PoseBuffer, alpha: number, options: PoseOptions = {}): void {
    // Listing the keys makes garbage, so an object that is passed at every frame is checked once.
    if (options !== this.checkedOptions) this.checkedOptions = readOptions('options', options, ['smoothing']);
    const { smoothing = 0 } = options;
    const seconds = readNumber('smoothing', smoothing, 0, MAX_SMOOTHING);
    this.world.readPoses(ids, out, alpha);
    if (seconds === 0) return;
    // Not from `out`, which may round.
    this.exact = grown(this.exact, POSE_WIDTH * ids.length);
    this.world.readPoses(ids, this.exact, alpha);
    const { tick } = this.world;
    this.latestDrawnTick = Math.max(this.latestDrawnTick, tick);
    for (let index = 0; index < ids.length; index++) {
      const drawn = this.drawn.get(ids[index]) ?? new Drawn();
      this.drawn.set(ids[index], drawn);
      if (drawn.age !== Number.POSITIVE_INFINITY) fade(drawn, Math.max(0, this.now - drawn.time) / 1000, seconds);
      drawn.tick = tick;
      drawn.alpha = alpha;
      drawn.time = this.now;
      for (let at = 0; at < POSE_WIDTH; at++) drawn.pose[at] = this.exact[POSE_WIDTH * index + at];
      if (drawn.age < seconds) compose(out, POSE_WIDTH * index, drawn.offset, drawn.pose, 1);
    }
  }

  /** When a tick that was drawn is reached again, each body's offset takes up how far it has moved from where it was. */
  private noteCorrections(): void {
    const { world } = this;
    const { tick } = world;
    if (tick > this.latestDrawnTick) return;
    for (const [id, drawn] of this.drawn) {
      if (drawn.tick !== tick || !world.getBody(id)) continue;
      oneId[0] = id;
      world.readPoses(oneId, pose, drawn.alpha);
      if (pose.every((value, at) => value === drawn.pose[at])) continue;
      compose(drawn.offset, 0, drawn.offset, drawn.pose, 1);
      compose(drawn.offset, 0, drawn.offset, pose, -1);
      for (let at = 0; at < POSE_WIDTH; at++) drawn.pose[at] = pose[at];
      drawn.age = 0;
    }
  }
}

/** Shrinks the offset at the even rate that ends it `seconds` after it last grew: nlerp along the shorter arc. */
function fade(drawn: Drawn, elapsed: number, seconds: number): void {
  const { offset, age } = drawn;
  const share = age + elapsed < seconds ? 1 - elapsed / (seconds - age) : 0;
  drawn.age = share > 0 ? age + elapsed : Number.POSITIVE_INFINITY;
  const sign = offset[W] < 0 ? -1 : 1;
  for (let at = 0; at < POSE_WIDTH; at++) offset[at] *= at < ROTATION ? share : sign * share;
  offset[W] += 1 - share;
  let square = 0;
  for (let at = ROTATION; at < POSE_WIDTH; at++) square += offset[at] * offset[at];
  for (let at = ROTATION; at < POSE_WIDTH; at++) offset[at] /= Math.sqrt(square);
}

/** Adds the positions and multiplies the rotations, a b. With a `sign` of -1, it takes the inverse of `b`. */
function compose(out: PoseBuffer, at: number, a: readonly number[], b: readonly number[], sign: number): void {
  const { 3: ax, 4: ay, 5: az, 6: aw } = a;
  const bx = sign * b[3];
  const by = sign * b[4];
  const bz = sign * b[5];
  const bw = b[6];
  for (let axis = 0; axis < ROTATION; axis++) out[at + axis] = a[axis] + sign * b[axis];
  out[at + 3] = aw * bx + ax * bw + ay * bz - az * by;
  out[at + 4] = aw * by - ax * bz + ay * bw + az * bx;
  out[at + 5] = aw * bz + ax * by - ay * bx + az * bw;
  out[at + 6] = aw * bw - ax * bx - ay * by - az * bz;
}
