import type { Real } from '../../fixed/public/types.js';
import type { Body } from '../body/body.js';
import type { Reals, Vec3Like } from '../input.js';
import type { JointType } from './definitions.js';

/** `[min, max]` or `{min, max}`, in m or rad. A side that is left out is open. */
export type Range = Reals | { readonly min?: Real; readonly max?: Real };

/** The range of a joint's position; or, for a ball joint, a cone and a twist. */
export type JointLimits =
  | Range
  | {
      /** rad, from 0 to π: the most that the axis may swing. Default no limit. */
      readonly cone?: Real;
      /** rad: the range of the turn about the axis. Default no limit. */
      readonly twist?: Range;
    };

/** Give `speed`, or `target`, or both: the motor then goes to the target no faster than that speed. */
export interface MotorOptions {
  /** m/s or rad/s. */
  readonly speed?: Real;
  /** m or rad. */
  readonly target?: Real;
  /** N, for a slider or a distance joint. Default no limit. */
  readonly maxForce?: Real;
  /** N·m, for the other joints. Default no limit. */
  readonly maxTorque?: Real;
}

/** The motor that turns a wheel about its suspension axis. */
export interface SteeringOptions extends Omit<MotorOptions, 'maxForce'> {
  /** rad. Default none. */
  readonly limits?: Range;
}

/**
 * The stiffness is that at which the two bodies alone, with their masses when it is set, would swing at `hertz`. For a
 * wheel, it is that at which the chassis would bounce at `hertz` on four such wheels.
 */
export interface SpringOptions {
  /** Hz, from 0.01 to 1000. */
  readonly hertz: Real;
  /** 0 swings on, 1 just does not overshoot. Default 1. */
  readonly dampingRatio?: Real;
  /** m or rad: the position at which it is slack. Default 0, or a distance joint's length. */
  readonly target?: Real;
}

/** Points and axes are in world coordinates, with the bodies as they are now. */
export interface JointOptions {
  /** What body B may do against body A. */
  readonly type: JointType;
  /** The first body; for a wheel, the chassis. */
  readonly bodyA: Body;
  /** The second body; for a wheel, the wheel. */
  readonly bodyB: Body;
  /** m. Default the position of body B; for a distance joint, that of body A. */
  readonly anchor?: Vec3Like;
  /** m: the end of a distance joint on body B. Default the position of body B. */
  readonly anchorB?: Vec3Like;
  /** m: of a distance joint. Default the distance between its anchors. */
  readonly length?: Real;
  /** Needed by a hinge, a slider and a wheel (its axle). A ball joint's cone lies about it; default toward body B. */
  readonly axis?: Vec3Like;
  /** Of a wheel, at a right angle to its axle. Default [0, 1, 0]. */
  readonly suspensionAxis?: Vec3Like;
  /** Lets a wheel turn about its suspension axis. `true` holds it straight ahead until `setSteering`. Default false. */
  readonly steering?: boolean | SteeringOptions;
  /** Bounds on its position; for a wheel, on its suspension. Default none. */
  readonly limits?: JointLimits;
  /** Drives its position; for a wheel, its spin. Default none. */
  readonly motor?: MotorOptions;
  /** Pulls on its position; for a wheel, it is the suspension. Default none. */
  readonly spring?: SpringOptions;
  /** N. A joint that bears more over one tick is disabled, with a `jointBreak` event. Default no limit. */
  readonly breakForce?: Real;
  /** N·m, likewise. Default no limit. */
  readonly breakTorque?: Real;
  /** Whether the two bodies collide with each other. Default false. */
  readonly collide?: boolean;
}
