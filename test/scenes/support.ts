import { math, type ReadonlyBody, type ReadonlyWorld, type Vec3Like } from 'cairn-physics';

export const dynamicBodies = (world: ReadonlyWorld) => world.bodies().filter(({ type }) => type === 'dynamic');

export const isAtRest = (world: ReadonlyWorld) => dynamicBodies(world).every(({ isSleeping }) => isSleeping);

export const pointOf = (body: ReadonlyBody, local: Vec3Like) =>
  math.add(body.position, math.rotate(body.rotation, local));

/** J: of motion, spin and height. */
export function energyOf(world: ReadonlyWorld): number {
  return dynamicBodies(world).reduce((sum, { mass, velocity: v, angularVelocity: w, inertia, centerOfMass }) => {
    const spin = [w.x, w.y, w.z];
    const turning = inertia.reduce((total, entry, at) => total + entry * spin[at % 3] * spin[Math.floor(at / 3)], 0);
    return sum + (mass * (v.x ** 2 + v.y ** 2 + v.z ** 2) + turning) / 2 + mass * 9.81 * centerOfMass.y;
  }, 0);
}
