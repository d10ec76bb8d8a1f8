import { KILOGRAM } from '../../engine/bodies/limits.js';
import { AREA_BITS, ownProperties } from '../../engine/bodies/mass.js';
import { centerOf, hasArrived, isCarried, poseOf, Twist, twistOf, velocityAt } from '../../engine/bodies/motion.js';
import { MASS_BITS } from '../../engine/constants.js';
import { BODY, DYNAMIC } from '../../engine/tables.js';
import { CairnError } from '../../errors.js';
import { Pose } from '../../fixed/pose.js';
import type { Real } from '../../fixed/public/types.js';
import { loadQuaternion, Quaternion } from '../../fixed/quaternion.js';
import { twoTo } from '../../fixed/rounding.js';
import { mapEntries, rotateTensor, type Tensor } from '../../fixed/tensor.js';
import { load, shiftBy, Vector } from '../../fixed/vector.js';
import { Handle, ticketOf } from '../handles.js';
import { type Quat, type QuatLike, type Reals, toQuat, toVec3, type Vec3, type Vec3Like } from '../input.js';
import { readContacts, readPoint } from '../query/conversions.js';
import type { Contact } from '../query/types.js';
import type { Accessors } from './attribute.js';
import type { Geometry, ReadonlyGeometry } from './geometry.js';
import type { AxisLocks, BodyOptionName, BodyType, GeometryOptions, MergeOption } from './options.js';
import { BODY_ATTRIBUTES, BODY_TYPES } from './options.js';

const pose = new Pose();
const twist = new Twist();
const STILL = new Twist();
const turn = new Quaternion();
const result = new Vector();

/** A body as seen from outside a game's `setup` and `update`. */
export type ReadonlyBody = Omit<
  Body,
  `set${string}` | `apply${string}` | `${'add' | 'remove'}Geometry` | 'moveTo' | 'geometries' | 'contacts'
> & {
  /** Its own geometries, in id order. */
  readonly geometries: readonly ReadonlyGeometry[];
  /** Where it touches others. */
  readonly contacts: readonly Contact<ReadonlyBody, ReadonlyGeometry>[];
};

/** A rigid body. All that it says and does is about the body itself, whether it is merged or not. */
export class Body extends Handle {
  readonly #ticket = ticketOf(this);

  /** How it moves. */
  get type(): BodyType {
    return BODY_TYPES[this.#ticket.read(BODY.type)];
  }

  /** m, of the body's origin. */
  get position(): Vec3 {
    const { engine } = this.#ticket;
    const row = this.#ticket.row();
    if (isCarried(engine, row)) return toVec3(poseOf(pose, engine, row).position);
    return toVec3(load(result, engine.bodies.data, row + BODY.position));
  }

  /** From the body's axes to the world's. */
  get rotation(): Quat {
    const { engine } = this.#ticket;
    const row = this.#ticket.row();
    if (isCarried(engine, row)) return toQuat(poseOf(pose, engine, row).rotation);
    return toQuat(loadQuaternion(turn, engine.bodies.data, row + BODY.rotation));
  }

  /** m/s, of the centre of mass. */
  get velocity(): Vec3 {
    return toVec3(shiftBy(result, this.#twist.linear, -12));
  }

  /** rad/s, in world axes. */
  get angularVelocity(): Vec3 {
    return toVec3(shiftBy(result, this.#twist.angular, -12));
  }

  /** kg; 0 unless the body is dynamic. */
  get mass(): number {
    return this.#ticket.read(BODY.type) === DYNAMIC ? this.#ticket.read(BODY.mass) / KILOGRAM : 0;
  }

  /** m, in the world. That of a static or kinematic body is its origin, unless it was given one. */
  get centerOfMass(): Vec3 {
    return toVec3(centerOf(result, this.#ticket.engine, this.#ticket.row()));
  }

  /** kg·m²: nine numbers, about the centre of mass, in world axes. */
  get inertia(): readonly number[] {
    const { mass, gyration } = ownProperties(this.#ticket.engine, this.#ticket.row());
    return toInertia(BigInt(mass), gyration, poseOf(pose, this.#ticket.engine, this.#ticket.row()).rotation);
  }

  /** Its own geometries, in id order. */
  get geometries(): readonly Geometry[] {
    const rows = this.#ticket.engine.geometriesOfBody.sorted(this.#ticket.row());
    return Object.freeze(rows.map((row) => this.#ticket.host.geometryHandles.of(row)));
  }

  /** Where it touches others: from each pair's `contactStart` until they part, asleep or merged too. Sensors are left out. */
  get contacts(): readonly Contact[] {
    return readContacts(this.#ticket.host, this.#ticket.row());
  }

  /** Whether it is dynamic and steps pass it by. A child sleeps with its parent, and a child of the ground is asleep. */
  get isSleeping(): boolean {
    return (
      this.#ticket.read(BODY.type) === DYNAMIC && !this.#ticket.engine.awakeBodies.has(this.#ticket.read(BODY.root))
    );
  }

  /** Whether it is a child in a group. */
  get isMerged(): boolean {
    return this.#ticket.read(BODY.parentId) !== 0;
  }

  /** 1/s. */
  get linearDamping(): number {
    return this.#ticket.attribute(BODY_ATTRIBUTES.linearDamping);
  }

  /** 1/s. */
  get angularDamping(): number {
    return this.#ticket.attribute(BODY_ATTRIBUTES.angularDamping);
  }

  /** The share of gravity that it feels. */
  get gravityScale(): number {
    return this.#ticket.attribute(BODY_ATTRIBUTES.gravityScale);
  }

  /** For X, Y and Z: whether it cannot move along that world axis. */
  get lockTranslation(): readonly boolean[] {
    return this.#ticket.attribute(BODY_ATTRIBUTES.lockTranslation);
  }

  /** For X, Y and Z: whether it cannot turn about that world axis. */
  get lockRotation(): readonly boolean[] {
    return this.#ticket.attribute(BODY_ATTRIBUTES.lockRotation);
  }

  /** What it may merge with. */
  get merge(): MergeOption {
    return this.#ticket.attribute(BODY_ATTRIBUTES.merge);
  }

  /** The caller's integer. */
  get tag(): number {
    return this.#ticket.attribute(BODY_ATTRIBUTES.tag);
  }

  /** The floor under the sub-steps that it takes in a tick. */
  get minSubsteps(): number {
    return this.#ticket.attribute(BODY_ATTRIBUTES.minSubsteps);
  }

  /** Whether it takes part in the world. */
  get isEnabled(): boolean {
    return this.#ticket.read(BODY.isDisabled) === 0;
  }

  /** m/s, of the part of it that is at a point of the world. */
  velocityAt(point: Vec3Like): Vec3 {
    return toVec3(velocityAt(this.#ticket.engine, this.#ticket.row(), readPoint('point', point)));
  }

  /**
   * A disabled body keeps its pose and velocity, but does not move, meets nothing and is seen by no query. Its joints hold
   * nothing meanwhile, and its welds end.
   */
  setEnabled(isEnabled: boolean): void {
    this.#ticket.run('setBodyEnabled', isEnabled);
  }

  /** Sends a kinematic body's origin to a pose. It gets there in the next tick, pushing and carrying, and stops. */
  moveTo(position: Vec3Like, rotation?: QuatLike): void {
    this.#ticket.host.run({ op: 'moveTo', body: this.#ticket.liveId(), position, rotation });
  }

  /** Changes how it moves. A body with a mesh or a height field, or with no geometry, cannot be dynamic. */
  setType(type: BodyType): void {
    this.#ticket.run('setType', type);
  }

  /** m. Teleports the body, with whatever is welded to it. */
  setPosition(position: Vec3Like): void {
    this.#ticket.run('setPosition', position);
  }

  /** Turns the body about its origin at once. */
  setRotation(rotation: QuatLike): void {
    this.#ticket.run('setRotation', rotation);
  }

  /** m/s, up to 400. */
  setVelocity(velocity: Vec3Like): void {
    this.#ticket.run('setVelocity', velocity);
  }

  /** rad/s, up to 8,192, and no faster than takes its rim to 400 m/s. */
  setAngularVelocity(angularVelocity: Vec3Like): void {
    this.#ticket.run('setAngularVelocity', angularVelocity);
  }

  /** kg. From now on the body has this mass, whatever its densities. */
  setMass(mass: Real): void {
    this.#ticket.run('setMass', mass);
  }

  /** m, in the body's frame. */
  setCenterOfMass(center: Vec3Like): void {
    this.#ticket.run('setCenterOfMass', center);
  }

  /** kg·m²: nine numbers, about the centre of mass, in the body's frame. From now on it has this inertia, whatever its mass. */
  setInertia(inertia: Reals): void {
    this.#ticket.run('setInertia', inertia);
  }

  /** 0 to 256. */
  setMinSubsteps(count: number): void {
    this.#ticket.run('setMinSubsteps', count);
  }

  /** 1/s, from 0 to 1000. */
  setLinearDamping(damping: Real): void {
    this.#ticket.run('setLinearDamping', damping);
  }

  /** 1/s, from 0 to 1000. */
  setAngularDamping(damping: Real): void {
    this.#ticket.run('setAngularDamping', damping);
  }

  /** The share of gravity that it feels, from -100 to 100. */
  setGravityScale(scale: Real): void {
    this.#ticket.run('setGravityScale', scale);
  }

  /** The world axes about which it cannot turn. Those left out are freed. */
  setLockRotation(locks: AxisLocks): void {
    this.#ticket.run('setLockRotation', locks);
  }

  /** The world axes along which it cannot move. Those left out are freed. */
  setLockTranslation(locks: AxisLocks): void {
    this.#ticket.run('setLockTranslation', locks);
  }

  /** Changes what it may merge with. A weld that exists is kept. */
  setMerge(option: MergeOption): void {
    this.#ticket.run('setMerge', option);
  }

  /** Any safe integer. It has no effect on the physics. */
  setTag(tag: number): void {
    this.#ticket.run('setTag', tag);
  }

  /** N, for the next tick, at a point of the world or else at the centre of mass. Only dynamic bodies feel pushes. */
  applyForce(force: Vec3Like, point?: Vec3Like): void {
    this.#ticket.run('applyForce', force, point);
  }

  /** N·m, for the next tick. */
  applyTorque(torque: Vec3Like): void {
    this.#ticket.run('applyTorque', torque);
  }

  /** N·s, at once, at a point of the world or else at the centre of mass. */
  applyImpulse(impulse: Vec3Like, point?: Vec3Like): void {
    this.#ticket.run('applyImpulse', impulse, point);
  }

  /** N·m·s, at once. */
  applyAngularImpulse(angularImpulse: Vec3Like): void {
    this.#ticket.run('applyAngularImpulse', angularImpulse);
  }

  /** Adds a geometry, and updates the body's mass properties. */
  addGeometry(options: GeometryOptions): Geometry {
    const { host } = this.#ticket;
    return host.geometryHandles.withId(
      host.run({ op: 'addGeometry', body: this.#ticket.liveId(), options }) as number,
    ) as Geometry;
  }

  /** Takes one of its geometries away. A dynamic body must keep at least one. */
  removeGeometry(geometry: Geometry): void {
    const { host } = this.#ticket;
    const ticket = host.geometryHandles.ticketOf('geometry', geometry);
    if (this.#ticket.engine.bodyOf(ticket.row()) !== this.#ticket.row()) {
      throw new CairnError('invalid-argument', `Geometry ${ticket.id} does not belong to body ${this.id}.`);
    }
    host.run({ op: 'removeGeometry', geometry: ticket.id });
  }

  get #twist(): Twist {
    const { engine } = this.#ticket;
    const row = this.#ticket.row();
    return hasArrived(engine, engine.bodies.link(row, BODY.cluster)) ? STILL : twistOf(twist, engine, row);
  }
}

// The type checker names any option that lacks its getter or its setter.
Body.prototype satisfies Accessors<BodyOptionName>;

/** kg·m², row by row, in world axes. */
export function toInertia(mass: bigint, gyration: Tensor, rotation: Quaternion): readonly number[] {
  const inertia = rotateTensor(
    mapEntries(gyration, (entry) => entry * mass),
    rotation,
  );
  const [xx, yy, zz, xy, xz, yz] = inertia.map((entry) => Number(entry) * twoTo(-MASS_BITS - AREA_BITS));
  return Object.freeze([xx, xy, xz, xy, yy, yz, xz, yz, zz]);
}
