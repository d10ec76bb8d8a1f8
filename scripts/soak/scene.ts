// A scene as plain data, so that a failing one can be cut down, printed and kept as a test.
import type {
  BodyOptions,
  CharacterOptions,
  JointOptions,
  ShapeOptions,
  VehicleControls,
  WheelOptions,
  World,
} from '../../src/index.js';

export type Triple = [x: number, y: number, z: number];

/** Bodies are named by their places in the scene's list. */
export type SceneJoint = Omit<JointOptions, 'bodyA' | 'bodyB'> & { bodyA: number; bodyB: number };

export type Push =
  'applyImpulse' | 'applyAngularImpulse' | 'applyForce' | 'applyTorque' | 'setVelocity' | 'setPosition';

/** Something that is done to a body before a tick. */
export type Action = { tick: number; body: number } & (
  | { call: Push; value: Triple }
  | { call: 'setMass'; value: number }
  | { call: 'setType'; value: 'dynamic' | 'kinematic' | 'static' }
  | { call: 'weld'; parent: number; breakable?: boolean; breakImpulse?: number }
  | { call: 'setEnabled'; value: boolean }
  | { call: 'moveBy'; offset: Triple; rotation?: number[] }
  | { call: 'query'; shape: ShapeOptions; position: Triple; direction: Triple }
  /** These two go on at every later tick. */
  | { call: 'walk'; displacement: Triple; options: CharacterOptions }
  | { call: 'drive'; wheels: WheelOptions[]; controls: VehicleControls }
  | { call: 'split' | 'remove' }
);

export interface Scene {
  ticks: number;
  /** Nothing in it does work but gravity, so its energy is watched. */
  isPassive?: boolean;
  /** Before this tick, one twin is restored from its snapshot, and the other runs ahead and is rolled back. */
  rollbackTick?: number;
  world: NonNullable<ConstructorParameters<typeof World>[0]>;
  /** A body that has been cut out leaves `null`. */
  bodies: (BodyOptions | null)[];
  joints?: SceneJoint[];
  actions?: Action[];
}
