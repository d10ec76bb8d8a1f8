import { ownProperties } from '../engine/bodies/mass.js';
import { KILOGRAM } from '../engine/bodies/measure.js';
import { centerOf, poseOf, Twist, twistOf } from '../engine/bodies/motion.js';
import type { Engine } from '../engine/engine.js';
import { BODY, DYNAMIC } from '../engine/tables.js';
import { CairnError } from '../errors.js';
import { Pose } from '../fixed/pose.js';
import { FIXED_ONE } from '../fixed/rounding.js';
import type { Real } from '../fixed/types.js';
import { shiftBy, Vector } from '../fixed/vector.js';
import { BODY_TYPES, MERGE_OPTIONS } from './body-options.js';
import type { Geometry, ReadonlyGeometry } from './geometry.js';
import type { Ticket } from './handles.js';
import { type Quat, type QuatLike, toQuat, toVec3, type Vec3, type Vec3Like } from './input.js';
import { toInertia } from './mass-output.js';
import { readContacts } from './query-output.js';
import type { Contact } from './query-types.js';
import type { AxisLocks, BodyType, GeometryOptions, MergeOption } from './types.js';

const pose = new Pose();
const twist = new Twist();
const result = new Vector();

/** A body as seen from outside a game's `setup` and `update`. */
export type ReadonlyBody = Omit<
  Body,
  `set${string}` | `apply${string}` | `${'add' | 'remove'}Geometry` | 'geometries' | 'contacts'
> & {
  readonly geometries: readonly ReadonlyGeometry[];
  readonly contacts: readonly Contact<ReadonlyBody, ReadonlyGeometry>[];
};

/** A rigid body. All that it says and does is about the body itself, whether it is merged or not. */
export class Body {
  /** The same on every peer, and never used again along one timeline. */
  readonly id: number;
  readonly #ticket: Ticket;

  /** @internal */
  constructor(ticket: Ticket) {
    this.id = ticket.id;
    this.#ticket = ticket;
  }

  /** False once the body is removed, or a restore goes back to before it was made. Every other member then throws. */
  get isValid(): boolean {
    return this.#ticket.find() !== 0;
  }

  get type(): BodyType {
    return BODY_TYPES[this.#read(BODY.type)];
  }

  /** m, of the body's origin. */
  get position(): Vec3 {
    return toVec3(poseOf(pose, this.#engine, this.#ticket.row()).position);
  }

  get rotation(): Quat {
    return toQuat(poseOf(pose, this.#engine, this.#ticket.row()).rotation);
  }

  /** m/s, of the centre of mass. */
  get velocity(): Vec3 {
    return toVec3(shiftBy(result, twistOf(twist, this.#engine, this.#ticket.row()).linear, -12));
  }

  /** rad/s, in world axes. */
  get angularVelocity(): Vec3 {
    return toVec3(shiftBy(result, twistOf(twist, this.#engine, this.#ticket.row()).angular, -12));
  }

  /** kg; 0 unless the body is dynamic. */
  get mass(): number {
    return this.#read(BODY.type) === DYNAMIC ? this.#read(BODY.mass) / KILOGRAM : 0;
  }

  /** m, in the world. That of a static or kinematic body is its origin, unless it was given one. */
  get centerOfMass(): Vec3 {
    return toVec3(centerOf(result, this.#engine, this.#ticket.row()));
  }

  /** kg·m²: nine numbers, about the centre of mass, in world axes. */
  get inertia(): readonly number[] {
    const { mass, gyration } = ownProperties(this.#engine, this.#ticket.row());
    return toInertia(BigInt(mass), gyration, poseOf(pose, this.#engine, this.#ticket.row()).rotation);
  }

  /** Its own geometries, in id order. */
  get geometries(): readonly Geometry[] {
    const rows = this.#engine.geometriesOfBody.sorted(this.#ticket.row());
    return Object.freeze(rows.map((row) => this.#ticket.host.geometryHandles.of(row)));
  }

  /** Where it touches others: from each pair's `contactStart` until they part, asleep or merged too. Sensors are left out. */
  get contacts(): readonly Contact[] {
    return readContacts(this.#ticket.host, this.#ticket.row());
  }

  /** Whether it is dynamic and steps pass it by. A child sleeps with its parent, and a child of the ground is asleep. */
  get isSleeping(): boolean {
    return this.#read(BODY.type) === DYNAMIC && !this.#engine.awakeBodies.has(this.#read(BODY.root));
  }

  /** Whether it is a child in a group. */
  get isMerged(): boolean {
    return this.#read(BODY.parentId) !== 0;
  }

  /** 1/s. */
  get linearDamping(): number {
    return this.#read(BODY.linearDamping) / FIXED_ONE;
  }

  /** 1/s. */
  get angularDamping(): number {
    return this.#read(BODY.angularDamping) / FIXED_ONE;
  }

  get gravityScale(): number {
    return this.#read(BODY.gravityScale) / FIXED_ONE;
  }

  /** For X, Y and Z. */
  get lockTranslation(): readonly boolean[] {
    return Object.freeze([1, 2, 4].map((bit) => (this.#read(BODY.locks) & bit) !== 0));
  }

  /** For X, Y and Z. */
  get lockRotation(): readonly boolean[] {
    return Object.freeze([8, 16, 32].map((bit) => (this.#read(BODY.locks) & bit) !== 0));
  }

  get merge(): MergeOption {
    return MERGE_OPTIONS[this.#read(BODY.merge)];
  }

  get tag(): number {
    return this.#read(BODY.tag);
  }

  setType(type: BodyType): void {
    this.#run('setType', type);
  }

  /** Teleports the body, with whatever is welded to it. */
  setPosition(position: Vec3Like): void {
    this.#run('setPosition', position);
  }

  /** Turns the body about its origin at once. */
  setRotation(rotation: QuatLike): void {
    this.#run('setRotation', rotation);
  }

  /** m/s, up to 400. */
  setVelocity(velocity: Vec3Like): void {
    this.#run('setVelocity', velocity);
  }

  /** rad/s, up to 45° a sub-step. */
  setAngularVelocity(angularVelocity: Vec3Like): void {
    this.#run('setAngularVelocity', angularVelocity);
  }

  /** kg. From now on the body has this mass, whatever its densities. */
  setMass(mass: Real): void {
    this.#run('setMass', mass);
  }

  /** m, in the body's frame. */
  setCenterOfMass(center: Vec3Like): void {
    this.#run('setCenterOfMass', center);
  }

  setLinearDamping(damping: Real): void {
    this.#run('setLinearDamping', damping);
  }

  setAngularDamping(damping: Real): void {
    this.#run('setAngularDamping', damping);
  }

  setGravityScale(scale: Real): void {
    this.#run('setGravityScale', scale);
  }

  setLockRotation(locks: AxisLocks): void {
    this.#run('setLockRotation', locks);
  }

  setLockTranslation(locks: AxisLocks): void {
    this.#run('setLockTranslation', locks);
  }

  /** A weld that exists is kept. */
  setMerge(option: MergeOption): void {
    this.#run('setMerge', option);
  }

  setTag(tag: number): void {
    this.#run('setTag', tag);
  }

  /** N, for the next tick, at a point of the world or else at the centre of mass. Only dynamic bodies feel pushes. */
  applyForce(force: Vec3Like, point?: Vec3Like): void {
    this.#run('applyForce', force, point);
  }

  /** N·m, for the next tick. */
  applyTorque(torque: Vec3Like): void {
    this.#run('applyTorque', torque);
  }

  /** N·s, at once, at a point of the world or else at the centre of mass. */
  applyImpulse(impulse: Vec3Like, point?: Vec3Like): void {
    this.#run('applyImpulse', impulse, point);
  }

  /** N·m·s, at once. */
  applyAngularImpulse(angularImpulse: Vec3Like): void {
    this.#run('applyAngularImpulse', angularImpulse);
  }

  addGeometry(options: GeometryOptions): Geometry {
    const { host } = this.#ticket;
    return host.geometryHandles.withId(
      host.run({ op: 'addGeometry', body: this.#ticket.liveId(), options }) as number,
    ) as Geometry;
  }

  /** A dynamic body must keep at least one. */
  removeGeometry(geometry: Geometry): void {
    const { host } = this.#ticket;
    const ticket = host.geometryHandles.ticketOf('geometry', geometry);
    if (this.#engine.bodyOf(ticket.row()) !== this.#ticket.row()) {
      throw new CairnError('invalid-argument', `Geometry ${ticket.id} does not belong to body ${this.id}.`);
    }
    host.run({ op: 'removeGeometry', geometry: ticket.id });
  }

  get #engine(): Engine {
    return this.#ticket.host.core.engine;
  }

  #read(column: number): number {
    return this.#engine.bodies.get(this.#ticket.row(), column) + 0;
  }

  #run(op: string, value: unknown, point?: unknown): void {
    const body = this.#ticket.liveId();
    this.#ticket.host.run(point === undefined ? { op, body, value } : { op, body, value, point });
  }
}
