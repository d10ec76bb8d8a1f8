// Reads a world as the page needs it, by the API of release 0.1.0, which the engine of every revision has.
import type { BodyType, ReadonlyBody, ReadonlyGeometry, ReadonlyWorld, Vec3 } from '../../src/index.js';
import { type Layout, type Mark, MOTION_WIDTH, POSE_WIDTH, type SentFrame, type Triangles } from '../protocol.js';
import { isSameLayout, readLayout } from './layout.js';
import { MeshNames } from './triangles.js';

/** The handles of one layout, by slot. */
interface Handles {
  readonly bodies: readonly ReadonlyBody[];
  readonly ids: readonly number[];
  readonly types: readonly BodyType[];
  readonly slots: ReadonlyMap<ReadonlyBody | null, number>;
  /** One of each body that has been a child. It knows its parent, at far less cost than `groupOf`. */
  readonly geometries: (ReadonlyGeometry | undefined)[];
}

interface Groups {
  readonly roots: Int32Array;
  /** The slots of the dynamic bodies that are no children. */
  readonly free: readonly number[];
  readonly merged: number;
  readonly grounded: number;
}

function readHandles(world: ReadonlyWorld): Handles {
  const bodies = world.bodies();
  return {
    bodies,
    ids: bodies.map(({ id }) => id),
    types: bodies.map(({ type }) => type),
    slots: new Map(bodies.map((body, slot) => [body, slot])),
    geometries: bodies.map(() => undefined),
  };
}

function readGroups({ bodies, types, slots, geometries }: Handles): Groups {
  const groups = { roots: new Int32Array(bodies.length), free: [] as number[], merged: 0, grounded: 0 };
  bodies.forEach((body, slot) => {
    if (body.isMerged) {
      geometries[slot] ??= body.geometries[0];
      groups.roots[slot] = slots.get(geometries[slot].mergedInto) as number;
      groups.merged++;
      if (types[groups.roots[slot]] === 'static') groups.grounded++;
    } else {
      groups.roots[slot] = slot;
      if (types[slot] === 'dynamic') groups.free.push(slot);
    }
  });
  return groups;
}

function write(out: Float32Array, at: number, { x, y, z }: Vec3): void {
  out[at] = x;
  out[at + 1] = y;
  out[at + 2] = z;
}

/** Of a kinematic body or its child. Only a dynamic body says whether it sleeps. */
function isMoving(body: ReadonlyBody): boolean {
  if (body.type === 'dynamic') return !body.isSleeping;
  return [body.velocity, body.angularVelocity].some(({ x, y, z }) => x !== 0 || y !== 0 || z !== 0);
}

function readContacts(bodies: readonly ReadonlyBody[]): Float64Array {
  const values: number[] = [];
  for (const body of bodies) {
    if (body.type !== 'dynamic') continue;
    for (const { otherBody, points, normal } of body.contacts) {
      if (otherBody.type === 'dynamic' && otherBody.id > body.id) continue;
      for (const { x, y, z } of points) values.push(x, y, z, normal.x, normal.y, normal.z);
    }
  }
  return Float64Array.from(values);
}

/** Takes frames of a world. It reads groups and layouts only when they may have changed, and gives only new ones. */
export class Capture {
  private readonly world: ReadonlyWorld;
  private readonly meshNames = new MeshNames();
  private index = 0;
  private edition = 0;
  private handles: Handles;
  private groups: Groups | undefined;
  private awakeRoots: number[] | undefined;
  private layout: Layout | undefined;
  private layoutEdition: number | undefined;

  constructor(world: ReadonlyWorld) {
    this.world = world;
    this.handles = readHandles(world);
  }

  /** Call this whenever the world has moved. Two indices of one `edition` have one layout. */
  follow(index: number, edition: number): void {
    if (edition !== this.edition) this.handles = readHandles(this.world);
    const isStep = index === this.index + 1 && edition === this.edition;
    if (!isStep || this.world.events.some(({ type }) => type === 'merge' || type === 'split')) this.groups = undefined;
    [this.index, this.edition, this.awakeRoots] = [index, edition, undefined];
  }

  mark(): Mark {
    const { free, merged, grounded } = this.currentGroups();
    const simulated = this.readAwakeRoots().length;
    return { hash: this.world.hash(), total: free.length + merged, simulated, merged, grounded };
  }

  frame(hasContacts: boolean, newMeshes: Map<string, Triangles>): SentFrame {
    const { bodies, ids, types } = this.handles;
    const { roots } = this.currentGroups();
    const poses = new Float64Array(POSE_WIDTH * ids.length);
    this.world.readPoses(ids, poses);
    const [motions, awake] = [new Float32Array(MOTION_WIDTH * ids.length), new Uint8Array(ids.length)];
    for (const slot of this.readAwakeRoots()) awake[slot] = 1;
    for (let slot = 0; slot < ids.length; slot++) {
      const isAwake = types[roots[slot]] === 'kinematic' ? isMoving(bodies[slot]) : awake[roots[slot]] === 1;
      if (!isAwake) continue;
      awake[slot] = 1;
      write(motions, MOTION_WIDTH * slot, bodies[slot].velocity);
      write(motions, MOTION_WIDTH * slot + 3, bodies[slot].angularVelocity);
    }
    const contacts = hasContacts ? readContacts(bodies) : undefined;
    return { index: this.index, layout: this.readNewLayout(newMeshes), poses, motions, roots, awake, contacts };
  }

  private currentGroups(): Groups {
    this.groups ??= readGroups(this.handles);
    return this.groups;
  }

  /** No event tells of sleep. */
  private readAwakeRoots(): number[] {
    const { bodies } = this.handles;
    this.awakeRoots ??= this.currentGroups().free.filter((slot) => !bodies[slot].isSleeping);
    return this.awakeRoots;
  }

  private readNewLayout(newMeshes: Map<string, Triangles>): Layout | undefined {
    if (this.layoutEdition === this.edition) return undefined;
    this.layoutEdition = this.edition;
    const layout = readLayout(this.world, (shape) => this.meshNames.of(shape, newMeshes));
    if (this.layout && isSameLayout(layout, this.layout)) return undefined;
    this.layout = layout;
    return layout;
  }
}
