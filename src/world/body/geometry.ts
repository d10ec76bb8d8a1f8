import { GEOMETRY } from '../../engine/tables.js';
import { loadPose, Pose } from '../../fixed/pose.js';
import type { Real } from '../../fixed/public/types.js';
import { Handle, ticketOf } from '../handles.js';
import { type Quat, toQuat, toVec3, type Vec3 } from '../input.js';
import type { ShapeOptions } from '../shape/options.js';
import { describeShape } from '../shape/options.js';
import type { Accessors } from './attribute.js';
import type { Body, ReadonlyBody } from './body.js';
import type { MaterialOptions } from './options.js';
import { MATERIAL_ATTRIBUTES } from './options.js';

/** A geometry as seen from outside a game's `setup` and `update`. */
export type ReadonlyGeometry = Omit<Geometry, `set${string}` | 'body' | 'mergedInto'> & {
  /** Its original body, merged or not. */
  readonly body: ReadonlyBody;
  /** The parent that carries it now, or null. */
  readonly mergedInto: ReadonlyBody | null;
};

/** A shape with a material, on a body. */
export class Geometry extends Handle {
  readonly #ticket = ticketOf(this);

  /** Its original body, merged or not. */
  get body(): Body {
    return this.#ticket.host.bodyHandles.of(this.#ticket.read(GEOMETRY.body));
  }

  /** The parent that carries it now, or null. */
  get mergedInto(): Body | null {
    const body = this.#ticket.read(GEOMETRY.body);
    const root = this.#ticket.engine.rootOf(body);
    return root === body ? null : this.#ticket.host.bodyHandles.of(root);
  }

  /** Its shape, rounded to 2^-20 m. A hull has only the corners that it kept. */
  get shape(): ShapeOptions {
    return describeShape(this.#ticket.engine.geometries.attachment(this.#ticket.row()));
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
    return this.#ticket.attribute(MATERIAL_ATTRIBUTES.density);
  }

  /** The coefficient of friction. */
  get friction(): number {
    return this.#ticket.attribute(MATERIAL_ATTRIBUTES.friction);
  }

  /** The share of an impact's speed that comes back. */
  get restitution(): number {
    return this.#ticket.attribute(MATERIAL_ATTRIBUTES.restitution);
  }

  /** The torque against rolling, over normal force × radius. */
  get rollingResistance(): number {
    return this.#ticket.attribute(MATERIAL_ATTRIBUTES.rollingResistance);
  }

  /** Whether it only reports what enters it. */
  get sensor(): boolean {
    return this.#ticket.attribute(MATERIAL_ATTRIBUTES.sensor);
  }

  /** 32 bits: what it is. */
  get category(): number {
    return this.#ticket.attribute(MATERIAL_ATTRIBUTES.category);
  }

  /** 32 bits: the categories that it meets. */
  get mask(): number {
    return this.#ticket.attribute(MATERIAL_ATTRIBUTES.mask);
  }

  /** kg/m³. It changes the body's mass, unless that was given. */
  setDensity(density: Real): void {
    this.#ticket.run('setDensity', density);
  }

  /** 0 to 100. A pair uses the geometric mean. */
  setFriction(friction: Real): void {
    this.#ticket.run('setFriction', friction);
  }

  /** 0 to 1. A pair uses the larger. */
  setRestitution(restitution: Real): void {
    this.#ticket.run('setRestitution', restitution);
  }

  /** 0 to 1. A pair uses the larger. */
  setRollingResistance(resistance: Real): void {
    this.#ticket.run('setRollingResistance', resistance);
  }

  /** A sensor reports what enters it, and stops nothing. */
  setSensor(isSensor: boolean): void {
    this.#ticket.run('setSensor', isSensor);
  }

  /** 32 bits. A pair collides when each one's category is in the other's mask. */
  setCategory(bits: number): void {
    this.#ticket.run('setCategory', bits);
  }

  /** 32 bits: the categories that it meets. */
  setMask(bits: number): void {
    this.#ticket.run('setMask', bits);
  }

  get #pose(): Pose {
    return loadPose(new Pose(), this.#ticket.engine.geometries.data, this.#ticket.row() + GEOMETRY.position);
  }
}

// The type checker names any option that lacks its getter or its setter.
Geometry.prototype satisfies Accessors<keyof MaterialOptions>;
