// What the scripted drivers share. They see only what a player sees, and give only a player's inputs.
import type { ReadonlyBody } from '../world/body.js';
import type { Vec3, Vec3Like } from '../world/input.js';
import { math } from '../world/math.js';
import type { ReadonlyWorld } from '../world/world.js';
import { clamp } from './parts.js';
import type { Driving, Model, Vehicle } from './vehicle.js';

/** Gives every player's inputs for the next tick. */
export type Driver<State> = (world: ReadonlyWorld, state: State) => Partial<Driving & { lift: number; tilt: number }>[];

/** The drivers wait this long for the rocks to settle. */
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
