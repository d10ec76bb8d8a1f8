// What each type of joint takes and reports. The rest of this folder reads it from here, and names no type.
import type { JointFrames } from '../../engine/constraints/joint/frames.js';
import type { Engine } from '../../engine/engine.js';
import { JOINT, JOINT_TYPE_NAMES } from '../../engine/joint-table.js';
import type { JointRow } from '../../engine/tables.js';
import { dotUnit, length, Vector } from '../../fixed/vector.js';

/** The kinds of joint. Later releases may add kinds. */
export type JointType = 'hinge' | 'slider' | 'ball' | 'lock' | 'distance' | 'wheel';

/** In the order of their stored codes. */
export const JOINT_TYPES: readonly JointType[] = JOINT_TYPE_NAMES;

interface JointDefinition {
  /** Whether each body has an anchor of its own, with `anchorB` and `length`. Otherwise they share one. */
  readonly hasTwoAnchors: boolean;
  /** What is done if no `axis` is given: refuse, aim it at the centre of body B, or take the world's X. */
  readonly defaultAxis: 'none' | 'towardB' | 'x';
  /** Whether it takes `suspensionAxis` and `steering`, and its spring bears a quarter of body A. */
  readonly hasSuspension: boolean;
  /** `range` takes min and max, and `cone` takes cone and twist. */
  readonly limits: 'range' | 'cone' | null;
  readonly motor: {
    /** A linear motor takes `maxForce`, and an angular one `maxTorque`. */
    readonly motion: 'linear' | 'angular';
    readonly takesTarget: boolean;
    /** The direction along or about which it drives, and `Joint.speed` is measured. */
    axis(frames: JointFrames): Vector;
  } | null;
  readonly spring: {
    /** What swings at `hertz`: the bodies' mass, or their inertia about this axis of the joint's frame. */
    readonly inertia: 'mass' | 'x' | 'y';
    readonly takesTarget: boolean;
  } | null;
  /** m or rad: the coordinate that its limits bound. `storedAngle` has the whole turns so far. */
  position(frames: JointFrames, storedAngle: number): number;
}

export const JOINT_DEFINITIONS: Readonly<Record<JointType, JointDefinition>> = {
  hinge: {
    hasTwoAnchors: false,
    defaultAxis: 'none',
    hasSuspension: false,
    limits: 'range',
    motor: { motion: 'angular', takesTarget: true, axis: ({ a }) => a.axes.x },
    spring: { inertia: 'x', takesTarget: true },
    position: (frames, storedAngle) => frames.hingeAngle(storedAngle),
  },
  slider: {
    hasTwoAnchors: false,
    defaultAxis: 'none',
    hasSuspension: false,
    limits: 'range',
    motor: { motion: 'linear', takesTarget: true, axis: ({ a }) => a.axes.x },
    spring: { inertia: 'mass', takesTarget: true },
    position: ({ a, gap }) => dotUnit(gap, a.axes.x),
  },
  ball: {
    hasTwoAnchors: false,
    defaultAxis: 'towardB',
    hasSuspension: false,
    limits: 'cone',
    motor: { motion: 'angular', takesTarget: true, axis: (frames) => frames.twistAxis(new Vector()) },
    spring: { inertia: 'y', takesTarget: false },
    position: (frames) => frames.twistAngle(),
  },
  lock: {
    hasTwoAnchors: false,
    defaultAxis: 'x',
    hasSuspension: false,
    limits: null,
    motor: null,
    spring: null,
    position: () => 0,
  },
  distance: {
    hasTwoAnchors: true,
    defaultAxis: 'x',
    hasSuspension: false,
    limits: 'range',
    motor: { motion: 'linear', takesTarget: true, axis: (frames) => frames.line(new Vector()) },
    spring: { inertia: 'mass', takesTarget: true },
    position: ({ gap }) => length(gap),
  },
  wheel: {
    hasTwoAnchors: false,
    defaultAxis: 'none',
    hasSuspension: true,
    limits: 'range',
    motor: { motion: 'angular', takesTarget: false, axis: ({ b }) => b.axes.x },
    spring: { inertia: 'mass', takesTarget: true },
    position: ({ a, gap }) => dotUnit(gap, a.axes.y),
  },
};

export function jointTypeOf({ joints }: Engine, joint: JointRow): JointType {
  return JOINT_TYPES[joints.get(joint, JOINT.type)];
}
