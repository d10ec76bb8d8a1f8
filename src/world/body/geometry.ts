import { materialOf } from '../../engine/bodies/materials.js';
import { GEOMETRY, MATERIAL } from '../../engine/tables.js';
import { loadPose, Pose } from '../../fixed/pose.js';
import type { Real } from '../../fixed/public/types.js';
import { UNIT_ONE } from '../../fixed/rounding.js';
import { load, normalize, Vector } from '../../fixed/vector.js';
import { Handle, ticketOf } from '../handles.js';
import { type Quat, toQuat, toVec3, type Vec3, type Vec3Like } from '../input.js';
import type { ShapeOptions } from '../shape/options.js';
import { describeShape } from '../shape/options.js';
import type { Accessors } from './attribute.js';
import type { Body, ReadonlyBody } from './body.js';
import { COMBINE_RULES, type CombineRule } from './materials.js';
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

  /** How its friction combines with another's, or `null`. */
  get frictionRule(): CombineRule | null {
    return COMBINE_RULES[this.#rare(MATERIAL.frictionRule).x];
  }

  /** How its restitution combines with another's, or `null`. */
  get restitutionRule(): CombineRule | null {
    return COMBINE_RULES[this.#rare(MATERIAL.restitutionRule).x];
  }

  /** m/s, in its own frame. */
  get surfaceVelocity(): Vec3 {
    return toVec3(this.#rare(MATERIAL.surfaceVelocity));
  }

  /** The side from which it stops things, of length 1 and in its own frame; or `null` if it stops all. */
  get oneWay(): Vec3 | null {
    const direction = this.#rare(MATERIAL.oneWay);
    return normalize(direction, direction) ? toVec3(direction, UNIT_ONE) : null;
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

  /** `null` leaves the choice to the other geometry, or else takes the geometric mean. */
  setFrictionRule(rule: CombineRule | null): void {
    this.#ticket.run('setFrictionRule', rule);
  }

  /** `null` leaves the choice to the other geometry, or else takes the larger. */
  setRestitutionRule(rule: CombineRule | null): void {
    this.#ticket.run('setRestitutionRule', rule);
  }

  /** m/s, in its own frame. What lies on it is freed and woken. */
  setSurfaceVelocity(velocity: Vec3Like): void {
    this.#ticket.run('setSurfaceVelocity', velocity);
  }

  /** A direction in its own frame, or `null` to stop things from all sides. */
  setOneWay(direction: Vec3Like | null): void {
    this.#ticket.run('setOneWay', direction);
  }

  /** Three numbers of its row in the `materials` table. */
  #rare(column: number): Vector {
    const { engine } = this.#ticket;
    return load(new Vector(), engine.materials.data, materialOf(engine, this.#ticket.row()) + column);
  }

  get #pose(): Pose {
    return loadPose(new Pose(), this.#ticket.engine.geometries.data, this.#ticket.row() + GEOMETRY.position);
  }
}

// The type checker names any option that lacks its getter or its setter.
Geometry.prototype satisfies Accessors<keyof MaterialOptions>;
