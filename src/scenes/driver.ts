// What the scripted drivers share. They see only what a player sees, and give only a player's inputs.
import type { ReadonlyBody } from '../world/body/body.js';
import type { Vec3, Vec3Like } from '../world/input.js';
import { math } from '../world/math.js';
import type { ReadonlyWorld } from '../world/world.js';
import { clamp } from './parts.js';
import type { Driving, Model, Vehicle } from './vehicle.js';

export type Controls = Partial<Driving & { lift: number; tilt: number }>;

/** Gives every player's inputs for the next tick. It may remember what it has done, so make one for each run. */
export type Driver<State> = (world: ReadonlyWorld, state: State) => Controls[];

/** One player's inputs, tick after tick. */
export type Script = Generator<Controls, void>;

/** The tick at which a driver starts unless told otherwise. The rocks have settled by then. */
export const SETTLING_TICKS = 180;

export const PARKED = { brake: true };

export function chassisOf(world: ReadonlyWorld, { chassis }: Vehicle): ReadonlyBody {
  return world.getBody(chassis) as ReadonlyBody;
}

/** A point of the world, in a body's frame. */
export function seenFrom({ position, rotation }: ReadonlyBody, point: Vec3Like): Vec3 {
  return math.rotate(math.invert(rotation), math.subtract(point, position));
}

/** Steers the rear axle along the arc that meets a point ahead or behind (Coulter's pure pursuit). */
export function steerToward(model: Model, chassis: ReadonlyBody, x: number, z: number): number {
  const seen = seenFrom(chassis, [x, chassis.position.y, z]);
  const ahead = seen.x + model.wheelbase / 2;
  return clamp((2 * seen.z * model.turningRadius) / (ahead * ahead + seen.z * seen.z), 1);
}

export function* hold(controls: Controls, ticks: number): Script {
  for (let tick = 0; tick < ticks; tick++) yield controls;
}

/** Adds what the hands do to what the script does. */
export function* meanwhile(script: Script, hands: () => Controls): Script {
  for (const controls of script) yield { ...controls, ...hands() };
}

/** A straight run on the ground, in m. */
export interface Leg {
  /** The axis that the vehicle faces along. */
  readonly along: 'x' | 'z';
  /** Where it keeps on the other axis. */
  readonly lane: number;
  /** Where its middle stops. */
  readonly to: number;
  /** m/s, negative in reverse. */
  readonly speed: number;
  /** m/s², for the stop. Default 1. */
  readonly braking?: number;
}

/** m. */
const LOOK_AHEAD = 4;
/** m/s. */
const [CREEPING_SPEED, STALLED_SPEED] = [0.2, 0.05];
/** m/s: 1 m/s² at 60 ticks a second. */
export const PACE_A_TICK = 1 / 60;
/** A driver gives up a leg after this many ticks with no headway. */
const PATIENCE = 45;

/** Pulls away gently, and ends at the leg's end or when the vehicle stalls. */
export function* driveLeg(model: Model, chassis: ReadonlyBody, { along, lane, to, speed, braking = 1 }: Leg): Script {
  const sign = Math.sign(speed);
  const left = (): number => sign * (to - chassis.position[along]);
  let [pace, stalledTicks] = [Math.max(sign * chassis.velocity[along], 0), 0];
  while (left() > 0 && stalledTicks < PATIENCE) {
    pace = Math.min(pace + PACE_A_TICK, sign * speed, CREEPING_SPEED + math.sqrt(2 * braking * left()));
    stalledTicks = sign * chassis.velocity[along] < STALLED_SPEED ? stalledTicks + 1 : 0;
    const aim = chassis.position[along] - model.wheelbase / 2 + sign * LOOK_AHEAD;
    const steer = along === 'x' ? steerToward(model, chassis, aim, lane) : steerToward(model, chassis, lane, aim);
    yield { throttle: (sign * pace) / model.topSpeed, steer };
  }
}
