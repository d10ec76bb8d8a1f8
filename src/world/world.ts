import { WORLD, WORLD_ROW } from '../engine/tables.js';
import { CairnError, describe } from '../errors.js';
import type { Real } from '../fixed/public/types.js';
import { Vector } from '../fixed/vector.js';
import { StoreImage } from '../state/store.js';
import type { Body, ReadonlyBody } from './body/body.js';
import type { Geometry, ReadonlyGeometry } from './body/geometry.js';
import type { BodyOptions } from './body/options.js';
import { type PoseBuffer, readPoses } from './body/read-poses.js';
import { readEvents, type WorldEvent } from './events.js';
import { adoptHost, Host } from './host.js';
import { invalid, readBoolean, readOptions, toVec3, type Vec3, type Vec3Like } from './input.js';
import type { Joint, ReadonlyJoint } from './joint/joint.js';
import { JOINT_KEYS } from './joint/options.js';
import type { JointOptions } from './joint/types.js';
import { type Group, MergeSplit } from './merge-split.js';
import { type ReadonlyQueries, WorldQueries } from './query/queries.js';
import type { Random } from './random.js';
import { createRandom } from './random.js';
import type { WorldOptions } from './world-options.js';
import { createCore } from './world-options.js';

/** A world's state in memory, for `restore`. It belongs to the world that made it. */
export interface Checkpoint {
  /** The tick at which it was taken. */
  readonly tick: number;
}

/** A world as seen from outside a game's `setup` and `update`. */
export interface ReadonlyWorld
  extends ReadonlyQueries,
    Pick<
      World,
      'tick' | 'tickRate' | 'minSubsteps' | 'gravity' | 'events' | 'hash' | 'snapshot' | 'checkpoint' | 'readPoses'
    > {
  /** The world's groups. */
  readonly mergeSplit: Pick<MergeSplit, 'isEnabled'> & {
    /** The group in which a body is the parent or a child, or null. */
    groupOf(body: ReadonlyBody): Group<ReadonlyBody> | null;
  };
  /** The body with this id, or `undefined` if there is none. */
  getBody(id: number): ReadonlyBody | undefined;
  /** The geometry with this id, or `undefined` if there is none. */
  getGeometry(id: number): ReadonlyGeometry | undefined;
  /** Every body, in id order. */
  bodies(): ReadonlyBody[];
  /** The joint with this id, or `undefined` if there is none. */
  getJoint(id: number): ReadonlyJoint | undefined;
  /** Every joint, in id order. */
  joints(): ReadonlyJoint[];
}

const checkpoints = new WeakMap<object, { host: Host; image: StoreImage }>();

/** Bodies, and all that can affect their future. Y is up; units are metres, kilograms, seconds and radians. */
export class World extends WorldQueries {
  /** Groups, welds, and the switch for automatic merging. */
  readonly mergeSplit: MergeSplit;
  /** Random numbers from `seed`, which are the same on every peer. */
  readonly random: Random;
  readonly #host: Host;

  /** An empty world at tick 0. */
  constructor(options: WorldOptions = {}) {
    super();
    const core = createCore(options, { now: 0 });
    const host = adoptHost(this, new Host(core, readBoolean('checked', options.checked ?? false)));
    this.#host = host;
    this.mergeSplit = new MergeSplit(host);
    this.random = createRandom(host);
  }

  /** A new world from a snapshot, which brings its shapes and options along. */
  static fromSnapshot(bytes: Uint8Array, options: Pick<WorldOptions, 'checked'> = {}): World {
    const world = new World(readOptions('fromSnapshot', options, ['checked']));
    world.#host.restore(bytes);
    return world;
  }

  /** How many steps have been taken. */
  get tick(): number {
    return this.#host.core.engine.world.get(WORLD_ROW, WORLD.tick);
  }

  /** Steps a second. */
  get tickRate(): number {
    return this.#host.core.engine.tickRate;
  }

  /** The floor under the sub-steps that the solver takes in a tick. */
  get minSubsteps(): number {
    return this.#host.core.engine.world.get(WORLD_ROW, WORLD.minSubsteps);
  }

  /** m/s². */
  get gravity(): Vec3 {
    return toVec3(this.#host.core.engine.gravity(new Vector()));
  }

  /** What happened in the last step, and in the calls before it, in a stable order. */
  get events(): readonly WorldEvent[] {
    this.#host.events ??= readEvents(this.#host.core.engine);
    return this.#host.events;
  }

  /** Advances one tick: 1 ÷ `tickRate` seconds. It takes no time step, and throws if it is given one. */
  step(): void;
  step(dt?: unknown): void {
    if (dt !== undefined) {
      const rule = `A step is always 1/${this.tickRate} s: the world's tickRate sets that.`;
      throw new CairnError('invalid-argument', `step takes no argument, but was given ${describe(dt)}. ${rule}`);
    }
    this.#host.step();
  }

  /** Adds a body. A world holds up to 131,072, of all types together. */
  createBody(options: BodyOptions): Body {
    return this.getBody(this.#host.run({ op: 'createBody', options }) as number) as Body;
  }

  /** Its joints go with it, and its contacts end in the next step's events. What was welded to it, or rested on it, is freed. */
  removeBody(body: Body): void {
    this.#host.run({ op: 'removeBody', body: this.#host.bodyHandles.ticketOf('body', body).liveId() });
  }

  /** The body with this id, or `undefined` if there is none. */
  getBody(id: number): Body | undefined {
    return this.#host.bodyHandles.withId(id);
  }

  /** The geometry with this id, or `undefined` if there is none. */
  getGeometry(id: number): Geometry | undefined {
    return this.#host.geometryHandles.withId(id);
  }

  /** Every body, in id order. */
  bodies(): Body[] {
    return this.#host.core.engine.bodies.rows().map((row) => this.#host.bodyHandles.of(row));
  }

  /** Links two bodies as they stand. One that was a child is split from its group first. */
  createJoint(options: JointOptions): Joint {
    const given = readOptions('A joint', options, JOINT_KEYS);
    const [bodyA, bodyB] = ['bodyA', 'bodyB'].map((field) =>
      this.#host.bodyHandles.ticketOf(field, given[field]).liveId(),
    );
    return this.getJoint(this.#host.run({ op: 'createJoint', options: { ...given, bodyA, bodyB } }) as number) as Joint;
  }

  /** Takes a joint away for good. */
  removeJoint(joint: Joint): void {
    this.#host.run({ op: 'removeJoint', joint: this.#host.jointHandles.ticketOf('joint', joint).liveId() });
  }

  /** The joint with this id, or `undefined` if there is none. */
  getJoint(id: number): Joint | undefined {
    return this.#host.jointHandles.withId(id);
  }

  /** Every joint, in id order. */
  joints(): Joint[] {
    return this.#host.core.engine.joints.rows().map((row) => this.#host.jointHandles.of(row));
  }

  /** m/s², up to 1000 along each axis. */
  setGravity(gravity: Vec3Like): void {
    this.#host.run({ op: 'setGravity', value: gravity });
  }

  /**
   * Writes x, y, z and the rotation's x, y, z, w for each body, with no garbage. `alpha` blends from the tick before
   * (0) to this one (1, the default). A teleport is not blended.
   */
  readPoses(ids: ArrayLike<number>, out: PoseBuffer, alpha: Real = 1): void {
    readPoses(this.#host.core.engine, ids, out, alpha);
  }

  /** 16 hex digits that stand for the whole state. It costs what has changed since the last call. */
  hash(): string {
    return this.#host.core.hash();
  }

  /** The whole state, as the same bytes on every machine. */
  snapshot(): Uint8Array {
    return this.#host.snapshot('');
  }

  /** Saves the state in memory. It costs what has changed since the last one. Pass an old one to use its memory again. */
  checkpoint(reused?: Checkpoint): Checkpoint {
    const image = reused === undefined ? new StoreImage() : this.#imageOf(reused);
    const checkpoint = Object.assign(reused ?? {}, { tick: this.tick });
    this.#host.core.store.saveTo(image);
    if (reused === undefined) checkpoints.set(checkpoint, { host: this.#host, image });
    return checkpoint;
  }

  /** Goes back, or on, to a snapshot or a checkpoint. The handles of what it holds stay usable. */
  restore(source: Uint8Array | Checkpoint): void {
    this.#host.restore(ArrayBuffer.isView(source) ? source : this.#imageOf(source));
  }

  #imageOf(checkpoint: unknown): StoreImage {
    const saved = checkpoints.get(checkpoint as object);
    if (!saved) throw invalid('The state to restore or reuse', checkpoint, 'a checkpoint, or the bytes of a snapshot');
    if (saved.host !== this.#host)
      throw new CairnError(
        'wrong-world',
        'The checkpoint belongs to another world. Use a snapshot to move state between worlds.',
      );
    return saved.image;
  }
}
