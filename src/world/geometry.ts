import type { Engine } from '../engine/engine.js';
import { GEOMETRY } from '../engine/tables.js';
import { loadPose, Pose } from '../fixed/pose.js';
import { FIXED_ONE } from '../fixed/rounding.js';
import type { Real } from '../fixed/types.js';
import type { Body, ReadonlyBody } from './body.js';
import type { Ticket } from './handles.js';
import { type Quat, toQuat, toVec3, type Vec3 } from './input.js';
import { describeShape } from './shape-options.js';
import type { ShapeOptions } from './types.js';

/** A geometry as seen from outside a game's `setup` and `update`. */
export type ReadonlyGeometry = Omit<Geometry, `set${string}` | 'body' | 'mergedInto'> & {
  readonly body: ReadonlyBody;
  readonly mergedInto: ReadonlyBody | null;
};

/** A shape with a material, on a body. */
export class Geometry {
  /** The same on every peer, and never used again along one timeline. */
  readonly id: number;
  readonly #ticket: Ticket;

  /** @internal */
  constructor(ticket: Ticket) {
    this.id = ticket.id;
    this.#ticket = ticket;
  }

  /** False once it or its body is removed, or a restore goes back to before it was made. */
  get isValid(): boolean {
    return this.#ticket.find() !== 0;
  }

  /** Its original body, merged or not. */
  get body(): Body {
    return this.#ticket.host.bodyHandles.of(this.#read(GEOMETRY.body));
  }

  /** The parent that carries it now, or null. */
  get mergedInto(): Body | null {
    const body = this.#read(GEOMETRY.body);
    const root = this.#engine.rootOf(body);
    return root === body ? null : this.#ticket.host.bodyHandles.of(root);
  }

  get shape(): ShapeOptions {
    return describeShape(this.#engine.geometries.attachment(this.#ticket.row()));
  }

  /** m, in its body's frame. */
  get position(): Vec3 {
    return toVec3(this.#pose.position);
  }

  /** In its body's frame. */
  get rotation(): Quat {
    return toQuat(this.#pose.rotation);
  }

  /** kg/m³. */
  get density(): number {
    return this.#read(GEOMETRY.density) / FIXED_ONE;
  }

  get friction(): number {
    return this.#read(GEOMETRY.friction) / FIXED_ONE;
  }

  get restitution(): number {
    return this.#read(GEOMETRY.restitution) / FIXED_ONE;
  }

  get rollingResistance(): number {
    return this.#read(GEOMETRY.rollingResistance) / FIXED_ONE;
  }

  get sensor(): boolean {
    return this.#read(GEOMETRY.isSensor) !== 0;
  }

  get category(): number {
    return this.#read(GEOMETRY.category);
  }

  get mask(): number {
    return this.#read(GEOMETRY.mask);
  }

  setDensity(density: Real): void {
    this.#run('setDensity', density);
  }

  setFriction(friction: Real): void {
    this.#run('setFriction', friction);
  }

  setRestitution(restitution: Real): void {
    this.#run('setRestitution', restitution);
  }

  setRollingResistance(resistance: Real): void {
    this.#run('setRollingResistance', resistance);
  }

  setSensor(isSensor: boolean): void {
    this.#run('setSensor', isSensor);
  }

  setCategory(bits: number): void {
    this.#run('setCategory', bits);
  }

  setMask(bits: number): void {
    this.#run('setMask', bits);
  }

  get #engine(): Engine {
    return this.#ticket.host.core.engine;
  }

  get #pose(): Pose {
    return loadPose(new Pose(), this.#engine.geometries.data, this.#ticket.row() + GEOMETRY.position);
  }

  #read(column: number): number {
    return this.#engine.geometries.get(this.#ticket.row(), column) + 0;
  }

  #run(op: string, value: unknown): void {
    this.#ticket.host.run({ op, geometry: this.#ticket.liveId(), value });
  }
}
