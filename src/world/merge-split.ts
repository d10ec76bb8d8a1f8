import { KILOGRAM } from '../engine/bodies/limits.js';
import { poseOf } from '../engine/bodies/motion.js';
import { DYNAMIC, STATIC } from '../engine/tables.js';
import { Pose, transformPoint } from '../fixed/pose.js';
import type { Real } from '../fixed/public/types.js';
import { Vector } from '../fixed/vector.js';
import { totalDynamics } from '../mergesplit/groups/ledger.js';
import { SETTINGS } from '../mergesplit/state.js';
import type { Body } from './body/body.js';
import { toInertia } from './body/body.js';
import type { Host } from './host.js';
import { readOptions, toVec3, type Vec3 } from './input.js';

/** Bodies that are simulated as one. The mass properties are those of its dynamic members. */
export interface Group<Member = Body> {
  /** The body that carries the others. */
  readonly parent: Member;
  /** In id order. Groups are flat, so none has children of its own. */
  readonly children: readonly Member[];
  /** kg. */
  readonly mass: number;
  /** m, in the world. */
  readonly centerOfMass: Vec3;
  /** kg·m²: nine numbers, about the centre of mass, in world axes. */
  readonly inertia: readonly number[];
}

/** A world's merging: `world.mergeSplit`. */
export class MergeSplit {
  readonly #host: Host;

  /** @internal */
  constructor(host: Host) {
    this.#host = host;
  }

  /** Whether bodies merge by themselves. */
  get isEnabled(): boolean {
    return this.#host.core.merging.setting(SETTINGS.isEnabled) !== 0;
  }

  /** Turning it off splits what merged by itself, and leaves welds. */
  setEnabled(isEnabled: boolean): void {
    this.#host.run({ op: 'setMergeSplit', value: isEnabled });
  }

  /**
   * Welds `child` to `parent` where they are, until `split` or what the options allow. Gives false if either is disabled,
   * for a child that is not dynamic, has an enabled joint, is already welded or is barred by its `merge` option, and for a cycle.
   */
  merge(
    child: Body,
    parent: Body,
    options: {
      /** Whether an impact also ends the weld. Default false. */
      readonly breakable?: boolean;
      /** N·s. The weld breaks when it bears more than this in a tick, from a hit or a call. Default none. */
      readonly breakImpulse?: Real;
    } = {},
  ): boolean {
    const { breakable = false, breakImpulse } = readOptions('merge', options, ['breakable', 'breakImpulse']);
    return this.#host.run({
      op: 'merge',
      child: this.#idOf('child', child),
      parent: this.#idOf('parent', parent),
      breakable,
      breakImpulse,
    }) as boolean;
  }

  /** Frees a body, with what is welded to it. Gives true if it was a child. */
  split(child: Body): boolean {
    return this.#host.run({ op: 'split', child: this.#idOf('child', child) }) as boolean;
  }

  /**
   * The group in which a body is the parent or a child, as it is now, or null. The call costs the same at any size: the
   * children and their sums are worked out when they are first read.
   */
  groupOf(body: Body): Group | null {
    const { core, bodyHandles, rosters } = this.#host;
    const { engine } = core;
    const root = engine.rootOf(bodyHandles.ticketOf('body', body).row());
    if (engine.childrenOfBody.first(root) === 0) return null;
    const roster = rosters.of(root);
    const type = engine.typeOf(root);
    const frame = type === STATIC ? new Pose() : poseOf(new Pose(), engine, root);
    // Only a dynamic parent keeps books, and is a dynamic member itself.
    const books = type === DYNAMIC ? totalDynamics(core.merging, root) : undefined;
    return Object.freeze({
      parent: bodyHandles.of(root),
      get children(): readonly Body[] {
        return roster.children;
      },
      get mass(): number {
        return (books ?? roster.properties).mass / KILOGRAM;
      },
      get centerOfMass(): Vec3 {
        return toVec3(transformPoint(new Vector(), frame, (books ?? roster.properties).center));
      },
      get inertia(): readonly number[] {
        const { mass, gyration } = books ?? roster.properties;
        return toInertia(BigInt(mass), gyration, frame.rotation);
      },
    });
  }

  #idOf(field: string, body: Body): number {
    return this.#host.bodyHandles.ticketOf(field, body).liveId();
  }
}
