export { CairnError, type CairnErrorCode } from './errors.js';
export * from './replay/index.js';
export { type Difference, diff, type RawDifference } from './state/diff.js';
export { SIMULATION_REVISION } from './state/versions.js';
export type { Body, ReadonlyBody } from './world/body/body.js';
export type { Geometry, ReadonlyGeometry } from './world/body/geometry.js';
export type { CombineRule } from './world/body/materials.js';
export type {
  AxisLocks,
  BodyOptions,
  BodyType,
  GeometryOptions,
  MaterialOptions,
  MergeOption,
} from './world/body/options.js';
export type { PoseBuffer } from './world/body/read-poses.js';
export type { SplitReason, WorldEvent } from './world/events.js';
export type { Quat, QuatLike, Vec3, Vec3Like } from './world/input.js';
export type { JointType } from './world/joint/definitions.js';
export type { Joint, ReadonlyJoint } from './world/joint/joint.js';
export type {
  JointLimits,
  JointOptions,
  MotorOptions,
  SpringOptions,
  SteeringOptions,
} from './world/joint/types.js';
export type { Level, LevelNode } from './world/level.js';
export { math } from './world/math.js';
export type { Group, MergeSplit } from './world/merge-split.js';
export type { CharacterCollision, CharacterGround, CharacterMove, CharacterOptions } from './world/query/character.js';
export type * from './world/query/types.js';
export type { VehicleControls, VehicleState, WheelContact, WheelOptions, WheelState } from './world/query/vehicle.js';
export type { Random } from './world/random.js';
export type { DebugLines } from './world/shape/debug-lines.js';
export type { ShapeOptions } from './world/shape/options.js';
export { type Checkpoint, type ReadonlyWorld, World } from './world/world.js';
export type { MergeSplitOptions, WorldOptions } from './world/world-options.js';
