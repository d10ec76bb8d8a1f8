import { Twist, twistAt } from '../../engine/bodies/motion.js';
import { VELOCITY_BITS } from '../../engine/constants.js';
import { JointFrames } from '../../engine/constraints/joint/frames.js';
import { reactionExponent } from '../../engine/constraints/joint/store.js';
import { JOINT } from '../../engine/joint-table.js';
import type { Real } from '../../fixed/public/types.js';
import { FIXED_ONE, shift, twoTo } from '../../fixed/rounding.js';
import { dotUnit, subtract, Vector } from '../../fixed/vector.js';
import type { Body, ReadonlyBody } from '../body/body.js';
import { Handle, ticketOf } from '../handles.js';
import { toVec3, type Vec3 } from '../input.js';
import type { JointType } from './definitions.js';
import { JOINT_DEFINITIONS, jointTypeOf } from './definitions.js';
import type { JointLimits, MotorOptions, SpringOptions, SteeringOptions } from './types.js';

const frames = new JointFrames();

/** A joint as seen from outside a game's `setup` and `update`. */
export type ReadonlyJoint = Omit<Joint, `set${string}` | 'bodyA' | 'bodyB'> & {
  /** The first body; for a wheel, the chassis. */
  readonly bodyA: ReadonlyBody;
  /** The second body; for a wheel, the wheel. */
  readonly bodyB: ReadonlyBody;
};

/** A link between two bodies. Positions and speeds are those of B against A, by the right-hand rule about the axis. */
export class Joint extends Handle {
  readonly #ticket = ticketOf(this);

  /** Its kind. */
  get type(): JointType {
    return jointTypeOf(this.#ticket.engine, this.#ticket.row());
  }

  /** The first body; for a wheel, the chassis. */
  get bodyA(): Body {
    return this.#ticket.host.bodyHandles.of(this.#ticket.read(JOINT.bodyA));
  }

  /** The second body; for a wheel, the wheel. */
  get bodyB(): Body {
    return this.#ticket.host.bodyHandles.of(this.#ticket.read(JOINT.bodyB));
  }

  /** False after `setEnabled(false)`, and once it has broken. */
  get isEnabled(): boolean {
    return this.#ticket.read(JOINT.isEnabled) !== 0;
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
    return JOINT_DEFINITIONS[this.type].position(this.#frames, this.#ticket.read(JOINT.angle)) / FIXED_ONE + 0;
  }

  /** What its motor drives, in m/s or rad/s: the rate of its position, or a wheel's spin. */
  get speed(): number {
    const { motor, hasTwoAnchors } = JOINT_DEFINITIONS[this.type];
    if (!motor) return 0;
    const { a, b } = this.#frames;
    const [rootA, rootB] = [JOINT.bodyA, JOINT.bodyB].map((column) =>
      this.#ticket.engine.rootOf(this.#ticket.read(column)),
    );
    const twistA = twistAt(new Twist(), this.#ticket.engine, rootA, hasTwoAnchors ? a.anchor : b.anchor);
    const twistB = twistAt(new Twist(), this.#ticket.engine, rootB, b.anchor);
    const speed = dotUnit(subtract(new Vector(), twistB[motor.motion], twistA[motor.motion]), motor.axis(frames));

    return shift(speed, FIXED_ONE * twoTo(-VELOCITY_BITS)) / FIXED_ONE;
  }

  /** rad that a wheel is steered; 0 for other joints. */
  get steeringAngle(): number {
    return JOINT_DEFINITIONS[this.type].hasSuspension ? this.#frames.steeringAngle() / FIXED_ONE + 0 : 0;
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
    this.#ticket.run('setEnabled', isEnabled);
  }

  /** Replaces the motor. `null` takes it away. */
  setMotor(motor: MotorOptions | null): void {
    this.#ticket.run('setMotor', motor);
  }

  /** Replaces the limits. `null` takes them away. */
  setLimits(limits: JointLimits | null): void {
    this.#ticket.run('setLimits', limits);
  }

  /** Replaces the spring. `null` takes it away. */
  setSpring(spring: SpringOptions | null): void {
    this.#ticket.run('setSpring', spring);
  }

  /** Steers a wheel to an angle in rad, or changes the options that are given. null locks it straight ahead. */
  setSteering(steering: Real | SteeringOptions | null): void {
    this.#ticket.run('setSteering', steering);
  }

  get #frames(): JointFrames {
    return frames.setAtRest(this.#ticket.engine, this.#ticket.row());
  }

  #reaction(column: number): number {
    return (
      this.#ticket.read(column) *
      this.#ticket.engine.tickRate *
      twoTo(reactionExponent(this.#ticket.engine, this.#ticket.row(), column))
    );
  }
}
