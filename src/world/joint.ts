import { Twist, twistAt } from '../engine/bodies/motion.js';
import { VELOCITY_BITS } from '../engine/constants.js';
import type { Engine } from '../engine/engine.js';
import { JointFrames } from '../engine/joints/frames.js';
import { reactionExponent } from '../engine/joints/solve-joints.js';
import { BALL, DISTANCE, JOINT, LOCK, SLIDER, WHEEL } from '../engine/joints/table.js';
import { FIXED_ONE, shift, twoTo } from '../fixed/rounding.js';
import type { Real } from '../fixed/types.js';
import { dotUnit, subtract, Vector } from '../fixed/vector.js';
import type { Body, ReadonlyBody } from './body.js';
import type { Ticket } from './handles.js';
import { toVec3, type Vec3 } from './input.js';
import { JOINT_TYPES } from './joint-options.js';
import type { JointLimits, JointType, MotorOptions, SpringOptions, SteeringOptions } from './joint-types.js';

const frames = new JointFrames();

/** A joint as seen from outside a game's `setup` and `update`. */
export type ReadonlyJoint = Omit<Joint, `set${string}` | 'bodyA' | 'bodyB'> & {
  readonly bodyA: ReadonlyBody;
  readonly bodyB: ReadonlyBody;
};

/** A link between two bodies. Positions and speeds are those of B against A, by the right-hand rule about the axis. */
export class Joint {
  /** The same on every peer, and never used again along one timeline. */
  readonly id: number;
  readonly #ticket: Ticket;

  /** @internal */
  constructor(ticket: Ticket) {
    this.id = ticket.id;
    this.#ticket = ticket;
  }

  /** False once it or one of its bodies is removed, or a restore goes back to before it was made. */
  get isValid(): boolean {
    return this.#ticket.find() !== 0;
  }

  get type(): JointType {
    return JOINT_TYPES[this.#read(JOINT.type)];
  }

  get bodyA(): Body {
    return this.#ticket.host.bodyHandles.of(this.#read(JOINT.bodyA));
  }

  get bodyB(): Body {
    return this.#ticket.host.bodyHandles.of(this.#read(JOINT.bodyB));
  }

  /** False after `setEnabled(false)`, and once it has broken. */
  get isEnabled(): boolean {
    return this.#read(JOINT.isEnabled) !== 0;
  }

  /** m, in the world: where body A holds the joint now. */
  get anchorA(): Vec3 {
    return toVec3(this.#frames.a.anchor);
  }

  /** m, in the world: where body B holds it now. */
  get anchorB(): Vec3 {
    return toVec3(this.#frames.b.anchor);
  }

  /**
   * What its limits bound, in m or rad: a hinge's angle with its whole turns, a slider's travel, a ball joint's twist, a
   * distance joint's length, or the travel of a wheel's suspension.
   */
  get position(): number {
    return this.#frames.position(this.#engine, this.#ticket.row()) / FIXED_ONE + 0;
  }

  /** What its motor drives, in m/s or rad/s: the rate of its position, or a wheel's spin. */
  get speed(): number {
    const type = this.#read(JOINT.type);
    const { a, b } = this.#frames;
    const [rootA, rootB] = [JOINT.bodyA, JOINT.bodyB].map((column) => this.#engine.rootOf(this.#read(column)));
    const twistA = twistAt(new Twist(), this.#engine, rootA, type === DISTANCE ? a.anchor : b.anchor);
    const twistB = twistAt(new Twist(), this.#engine, rootB, b.anchor);
    const part = type === SLIDER || type === DISTANCE ? 'linear' : 'angular';
    let axis = (type === WHEEL ? b : a).axes.x;
    if (type === DISTANCE || type === BALL)
      axis = type === BALL ? frames.twistAxis(new Vector()) : frames.line(new Vector());
    const speed = type === LOCK ? 0 : dotUnit(subtract(new Vector(), twistB[part], twistA[part]), axis);
    return shift(speed, FIXED_ONE * twoTo(-VELOCITY_BITS)) / FIXED_ONE;
  }

  /** rad that a wheel is steered; 0 for other joints. */
  get steeringAngle(): number {
    return this.#read(JOINT.type) === WHEEL ? this.#frames.steeringAngle() / FIXED_ONE + 0 : 0;
  }

  /** N: the size of the mean force that it bore in the last tick in which it was awake, motor and spring included. */
  get force(): number {
    return this.#reaction(JOINT.force);
  }

  /** N·m, likewise, about its anchor. */
  get torque(): number {
    return this.#reaction(JOINT.torque);
  }

  /** A joint that is disabled holds nothing, and lets its bodies collide and merge. */
  setEnabled(isEnabled: boolean): void {
    this.#run('setEnabled', isEnabled);
  }

  /** null takes the motor away. */
  setMotor(motor: MotorOptions | null): void {
    this.#run('setMotor', motor);
  }

  /** null takes the limits away. */
  setLimits(limits: JointLimits | null): void {
    this.#run('setLimits', limits);
  }

  /** null takes the spring away. */
  setSpring(spring: SpringOptions | null): void {
    this.#run('setSpring', spring);
  }

  /** Steers a wheel to an angle in rad, or changes the options that are given. null locks it straight ahead. */
  setSteering(steering: Real | SteeringOptions | null): void {
    this.#run('setSteering', steering);
  }

  get #engine(): Engine {
    return this.#ticket.host.core.engine;
  }

  get #frames(): JointFrames {
    return frames.setAtRest(this.#engine, this.#ticket.row());
  }

  #reaction(column: number): number {
    return (
      this.#read(column) * this.#engine.tickRate * twoTo(reactionExponent(this.#engine, this.#ticket.row(), column))
    );
  }

  #read(column: number): number {
    return this.#engine.joints.get(this.#ticket.row(), column) + 0;
  }

  #run(op: string, value: unknown): void {
    this.#ticket.host.run({ op, joint: this.#ticket.liveId(), value });
  }
}
